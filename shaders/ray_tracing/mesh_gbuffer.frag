@extends "mesh/mesh.frag"
// The depth prepass of an accumulated frame, which also writes the G-buffer from which rays start.

@section "declarations"
@include "ray_tracing/lobe_width.glsl"

layout(location = 0) out vec4 shading_gbuffer;
layout(location = 1) out vec4 geometry_gbuffer;
@endsection

@section "main"
    shading_gbuffer =
        vec4(surface.normal, get_diffuse_reuse_weight(surface) < 1.0 ? get_isotropic_roughness(surface) : 1.0);
    geometry_gbuffer = vec4(surface.face_normal, get_view_distance(gl_FragCoord.z));
    if (is_cut_out || !is_solid) discard;
@endsection
