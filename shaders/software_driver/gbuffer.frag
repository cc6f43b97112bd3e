@extends "mesh/mesh.frag"
// The depth prepass of a dense scene, which also writes the G-buffer for deferred shading.

@section "declarations"
@include "software_driver/gbuffer.glsl"
@include "mesh/bounce_radiance.glsl"

layout(location = 0) out uvec4 packed_surface;
layout(location = 1) out vec4 bounce_radiance;
@endsection

@section "main"
    antialias_highlights(surface);
    packed_surface = IS_DEFERRED ? pack_surface(surface) : uvec4(0);
    bounce_radiance = HAS_BOUNCE_RADIANCE ? estimate_bounce_radiance(surface) : vec4(0.0);
    if (is_cut_out || !is_solid) discard;
@endsection
