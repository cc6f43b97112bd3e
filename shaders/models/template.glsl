@extends "mesh/mesh.frag"
// The template of every shading model. A model defines `vec3 shade(Surface surface)`, which returns outgoing radiance.

@section "declarations"
@include "lighting/pbr.glsl"
@include "lighting/classic.glsl"
@include "lighting/classic_surface.glsl"
@include "mesh/layers.glsl"

layout(location = 0) out vec4 color;

@has "model"
@endsection

@section "main"
    antialias_highlights(surface);
    // The vertex colours of a scan include its lighting, but an uncoloured point cloud needs lighting to show its
    // shape.
    bool is_lit = !IS_UNLIT && (IS_TRIANGLES || HAS_NORMALS || IS_POINTS && !HAS_COLORS);
    vec3 radiance = is_lit ? shade(surface) : surface.base_color + (IS_UNLIT ? vec3(0.0) : surface.emissive);
    color = vec4(clamp(radiance, 0.0, BRIGHTEST), 1.0) * surface.opacity;
    if (is_in_another_layer(surface, is_cut_out || is_solid)) discard;
@endsection
