@extends "mesh/mesh.frag"

@section "main"
    // Writes only depth, including that of transparent surfaces, so that they are outlined too.
    if (is_cut_out) discard;
@endsection
