// The per-pixel properties of a single-layer material, packed into one `uvec4`. A zero texel means no surface.
@include "common/octahedral.glsl"

uvec4 pack_surface(Surface surface) {
    return uvec4(floatBitsToUint(gl_FragCoord.z), packSnorm2x16(encode_octahedral(surface.normal)),
                 packUnorm4x8(vec4(sqrt(max(surface.base_color, 0.0)), surface.metallic)),
                 packUnorm2x16(vec2(surface.roughness, surface.occlusion)));
}

#ifdef IS_DEFERRED_PASS
layout(binding = DEFERRED_UNIT) uniform usampler2D gbuffer_texture;

// The other properties come from the bound material.
Surface get_fragment_surface() {
    uvec4 texel = texelFetch(gbuffer_texture, ivec2(gl_FragCoord.xy), 0);
    float distance = get_view_distance(uintBitsToFloat(texel.x));
    vertex.offset = mat3(view.world_from_view) * get_view_position(gl_FragCoord.xy, distance);
    vertex.uv0 = vec2(0.0);
    vertex.scale = vertex.inverse_object_scale = 1.0;

    Surface surface = evaluate_material();
    vec4 color_and_metallic = unpackUnorm4x8(texel.z);
    vec2 roughness_and_occlusion = unpackUnorm2x16(texel.w);
    surface.normal = decode_octahedral(unpackSnorm2x16(texel.y));
    // At a depth discontinuity, derivatives do not give the face normal.
    bool is_depth_edge = !(fwidth(distance) < 12.0 * view.slope_from_pixel.y * get_slope_scale(distance));
    if (is_depth_edge) surface.face_normal = surface.normal;
    surface.base_color = square(color_and_metallic.rgb);
    surface.metallic = color_and_metallic.a;
    surface.roughness = roughness_and_occlusion.x;
    surface.occlusion = roughness_and_occlusion.y;
    if (texel == uvec4(0)) discard;
    return surface;
}
#endif
