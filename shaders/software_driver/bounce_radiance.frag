@extends "mesh/mesh.frag"
// The approximate radiance of the part of the G-buffer that the CPU has rasterized.

@section "declarations"
@include "mesh/bounce_radiance.glsl"

layout(location = 0) out vec4 bounce_radiance;
@endsection

@section "main"
    surface.face_normal = surface.normal;
    bounce_radiance = estimate_bounce_radiance(surface);
@endsection
