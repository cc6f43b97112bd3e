@extends "mesh/mesh.frag"
// Writes the input of `outline.frag`: the distance, normal and triangle ID at each pixel. A zero texel means no
// surface.

@section "declarations"
@include "debug/mesh_normal.glsl"

#ifndef IS_ATOMS
flat in uint vertex_hash;
#endif
layout(location = 0) out uvec4 gbuffer;
@endsection

@section "main"
    float distance = dot(vertex.offset, -view.world_from_view[2].xyz);
    vec3 normal = get_mesh_normal(surface);
    uint triangle = 0u;
    #ifdef IS_ATOMS
    // Atoms a few pixels wide would be covered in crease lines, so their normals are flattened. The shortened normal
    // also scales down depth differences, so that only those between larger structures are outlined.
    float pixel_size = view.slope_from_pixel.y * get_slope_scale(distance) * max(view.image_size.y / 1000.0, 1.0);
    normal = mix(0.3 * surface.toward_viewer, normal, smoothstep(3.0, 9.0, molecule.max_atom_radius / pixel_size));
    #else
    if (!IS_TRIANGLES) discard;
    #if IF_HAS_WIREFRAME
    triangle = vertex_hash + uint(gl_PrimitiveID);
    #endif
    #endif
    gbuffer =
        uvec4(floatBitsToUint(distance), packSnorm4x8(vec4(normal * mat3(view.world_from_view), 0.0)), triangle, 1u);
    if (is_cut_out || is_solid == IS_TRANSPARENT_PASS || surface.opacity < 0.2) discard;
@endsection
