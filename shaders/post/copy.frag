@extends "post/resample.frag"

@section "main"
    color = sample_source(vec2(0.0));
@endsection
