// Depth maps of the whole scene from a few directions, which change with each accumulated sample.
#if IF_HAS_SKY_OCCLUSION
layout(std140, binding = SKY_OCCLUSION_BLOCK) uniform SkyOcclusion {
    mat4 map_from_world[SKY_OCCLUSION_MAP_COUNT];
    vec4 directions[SKY_OCCLUSION_MAP_COUNT];
    float texel_size;
} sky_maps;

layout(binding = SKY_OCCLUSION_UNIT) uniform sampler2DArray sky_depths;

// Returns one sample of the sky visibility of `surface`. `estimate`, the visibility in an interactive frame,
// approximates bounce light in closed cavities and occlusion below the resolution of the maps.
float sample_sky_visibility(Surface surface, float estimate) {
    vec4 biased_position = vec4(surface.position + surface.face_normal * sky_maps.texel_size, 1.0);
    float visible_weight = 0.0, total_weight = 0.0;
    for (int index = 0; index < SKY_OCCLUSION_MAP_COUNT; index++) {
        vec3 clip = (sky_maps.map_from_world[index] * biased_position).xyz;
        float cosine = saturate(dot(surface.normal, sky_maps.directions[index].xyz));
        visible_weight += cosine * step(textureLod(sky_depths, vec3(clip.xy * 0.5 + 0.5, index), 0.0).r, clip.z);
        total_weight += cosine;
    }
    return mix(0.4 * estimate, mix(estimate, 1.0, 0.7), visible_weight / total_weight);
}
#else
float sample_sky_visibility(Surface surface, float estimate) { return estimate; }
#endif
