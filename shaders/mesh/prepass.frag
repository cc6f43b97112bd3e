@extends "mesh/mesh.frag"
// Writes the depth of opaque fragments and, where SSAO follows, their approximate radiance.

@section "declarations"
#if IF_HAS_BOUNCE_RADIANCE
@include "mesh/bounce_radiance.glsl"

layout(location = 0) out vec4 bounce_radiance;
#endif
@endsection

@section "main"
    #if IF_HAS_BOUNCE_RADIANCE
    bounce_radiance = estimate_bounce_radiance(surface);
    #endif
    if (is_cut_out || !is_solid) discard;
@endsection
