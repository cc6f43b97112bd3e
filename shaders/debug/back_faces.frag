@extends "mesh/mesh.frag"

@section "declarations"
@include "debug/mesh_normal.glsl"

layout(location = 0) out vec4 color;
@endsection

@section "main"
    color = vec4(vec3(0.8, 0.02, 0.03) * evaluate_headlight(surface), 1.0);
    if (gl_FrontFacing || is_cut_out) discard;
@endsection
