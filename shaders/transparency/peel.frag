@extends "mesh/mesh.frag"

@section "declarations"
@include "mesh/layers.glsl"
@endsection

@section "main"
    if (is_in_another_layer(surface, is_cut_out || is_solid)) discard;
@endsection
