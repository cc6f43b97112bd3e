@extends "mesh/mesh.frag"
// Uses the names and paths that a copy of the released `models/template.glsl` needs.

@section "declarations"
@include "lighting/pbr.glsl"
@include "lighting/classic.glsl"
@include "lighting/classic_surface.glsl"
@include "mesh/layers.glsl"

layout(location = 0) out vec4 color;
@endsection

@section "main"
    antialias_highlights(surface);
    color = vec4(IS_UNLIT || IS_POINTS || HAS_COLORS ? BRIGHTEST : 0.0);
    if (is_in_another_layer(surface, is_cut_out || is_solid)) discard;
@endsection
