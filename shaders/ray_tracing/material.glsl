// Evaluates the material at a ray hit. One shader cannot bind the textures of every material, so it samples downscaled
// copies, and omits the layers above the base. `src/render/opengl/ray_tracing/materials.rs` defines the data layout.

layout(binding = RAY_MATERIALS_UNIT) uniform usampler2D ray_materials;
layout(binding = RAY_TEXTURES_UNIT) uniform sampler2DArray texture_array;

vec4 fetch_material_row(uint material, uint row) {
    return uintBitsToFloat(texelFetch(ray_materials, get_list_texel(6u * material + row), 0));
}

vec3 unpack_color(uint bits) {
    const uvec3 CHANNEL_MAX = uvec3(31u, 63u, 31u);
    return square(vec3(uvec3(bits, bits >> 5, bits >> 11) & CHANNEL_MAX) / vec3(CHANNEL_MAX));
}

vec3 unpack_normal(uint bits) { return vec3(ivec3(bits << 22, bits << 12, bits << 2) >> 22); }

// `wrap` is 0 to repeat, 1 to mirror and 2 to clamp.
vec2 wrap_uv(vec2 uv, vec2 wrap) {
    vec2 tiled = mix(fract(uv), 1.0 - abs(1.0 - mod(uv, 2.0)), equal(wrap, vec2(1.0)));
    return mix(tiled, saturate(uv), equal(wrap, vec2(2.0)));
}

Surface evaluate_hit_surface(Hit hit, vec3 origin, vec3 direction) {
    uint triangle = hit.triangle == NO_TRIANGLE ? 0u : hit.triangle;
    uvec4 first_row = fetch_triangle_row(triangle, 0u), second_row = fetch_triangle_row(triangle, 1u);
    uvec4 third_row = fetch_triangle_row(triangle, 2u);
    uvec4 attributes = fetch_triangle_row(triangle, 3u);
    vec3 barycentrics = vec3(1.0 - hit.barycentrics.x - hit.barycentrics.y, hit.barycentrics);
    vec3 front_normal = safe_normalize(cross(uintBitsToFloat(second_row.xyz), uintBitsToFloat(third_row.xyz)));
    bool is_back_face = dot(front_normal, direction) > 0.0;
    vec3 normal =
        mat3(unpack_normal(first_row.w), unpack_normal(second_row.w), unpack_normal(third_row.w)) * barycentrics;

    Surface surface;
    surface.position = origin + direction * hit.distance;
    surface.toward_viewer = -direction;
    surface.face_normal = is_back_face ? -front_normal : front_normal;
    surface.normal = normalize(safe_normalize(is_back_face ? -normal : normal) + surface.face_normal * 1e-3);

    uint material = attributes.w & 0xffffu;
    vec3 vertex_color = unpack_color(attributes.w >> 16);
    vec4 base_color = fetch_material_row(material, 0u), emissive = fetch_material_row(material, 1u);
    vec4 factors = fetch_material_row(material, 2u);
    vec4 specular = fetch_material_row(material, 3u), volume = fetch_material_row(material, 4u);
    vec4 sampling = fetch_material_row(material, 5u);
    if (HAS_TEXTURES) {
        mat3x2 uvs = mat3x2(unpackHalf2x16(attributes.x), unpackHalf2x16(attributes.y), unpackHalf2x16(attributes.z));
        vec2 uv = wrap_uv(uvs * barycentrics, sampling.yz);
        base_color *= textureLod(texture_array, vec3(uv, sampling.x), 0.0);
        emissive.rgb *= textureLod(texture_array, vec3(uv, sampling.x + 1.0), 0.0).rgb;
        factors.rgb *= textureLod(texture_array, vec3(uv, sampling.x + 2.0), 0.0).rgb;
    }
    bool is_unlit = sampling.w > 0.0;
    surface.base_color = is_unlit ? vec3(0.0) : base_color.rgb * vertex_color;
    surface.emissive = is_unlit ? base_color.rgb * vertex_color : emissive.rgb;
    surface.opacity = emissive.a >= 0.0 ? step(emissive.a, base_color.a) : base_color.a;
    surface.metallic = factors.r;
    surface.roughness = factors.g;
    surface.transmission = factors.b;
    surface.ior = factors.a;
    surface.specular_color = specular.rgb;
    surface.specular = specular.a;
    // A ray that exits a volume has been inside it since the previous hit.
    surface.absorption = volume.rgb;
    surface.thickness = is_back_face ? hit.distance : 0.0;
    // The base colour of a volume is applied once, on entry.
    if (is_back_face && volume.a > 0.0) surface.base_color = mix(surface.base_color, vec3(1.0), surface.transmission);
    surface.diffuse_transmission_color = vec3(0.0);
    return surface;
}

// Returns the fraction of a ray that continues undeflected, through alpha or transmission.
vec3 get_surface_transmittance(Surface surface, Lobes lobes) {
    return mix(vec3(1.0), lobes.transmission, surface.opacity);
}
