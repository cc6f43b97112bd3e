// Bakes the fraction of the ground plane's illuminance that the model occludes.
@include "common/math.glsl"
@include "lighting/environment.glsl"
@include "lighting/lights.glsl"
@include "lighting/shadow.glsl"
@include "background/ground_rect.glsl"
@include "background/shadow_opacity.glsl"

layout(location = 0) out vec4 opacity;
// The depth of the model from below and from above, over the same rectangle and `ground.scale` high.
layout(binding = SOURCE_UNIT) uniform sampler2DArray height_maps;

// The model is assumed to fill the space between its two height maps. Each slice has 24 sectors of equal illuminance
// (Therrien et al., "Screen Space Indirect Lighting with Visibility Bitmask", 2023).
float compute_ibl_visibility(vec2 position, vec2 noise) {
    const int SECTOR_COUNT = 24, STEP_COUNT = 10;
    int occluded_count = 0;
    for (int slice = 0; slice < GROUND_SLICE_COUNT; slice++) {
        vec2 direction = get_circle_point((slice + noise.x) / GROUND_SLICE_COUNT);
        int mask = 0;
        float inner_radius = 0.0;
        for (int step_index = 0; step_index < STEP_COUNT; step_index++) {
            float outer_radius = 0.6 * ground.scale * square((step_index + noise.y) / STEP_COUNT);
            vec2 uv =
                (position + direction * outer_radius - ground.min_corner) / (ground.max_corner - ground.min_corner);
            float bottom = 1.0 - textureLod(height_maps, vec3(uv, 0.0), 0.0).r;
            float top = textureLod(height_maps, vec3(uv.x, 1.0 - uv.y, 1.0), 0.0).r;
            vec2 heights = vec2(bottom, top) * ground.scale;
            vec2 distances = vec2(outer_radius, (inner_radius + outer_radius) / 2.0);
            vec2 sines_squared = heights * heights / (heights * heights + distances * distances + 1e-9);
            ivec2 sectors = ivec2(SECTOR_COUNT * sines_squared + noise.x);
            mask |= top > 0.0 ? max((1 << sectors.y) - (1 << sectors.x), 0) : 0;
            inner_radius = outer_radius;
        }
        occluded_count += bitCount(mask);
    }
    return 1.0 - float(occluded_count) / (SECTOR_COUNT * GROUND_SLICE_COUNT);
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    vec2 noise = vec2(get_bayer_noise(texel), get_bayer_noise(texel.yx + ivec2(1, 2)));
    vec2 ground_xz = mix(ground.min_corner, ground.max_corner, gl_FragCoord.xy / GROUND_SIZE);
    vec3 position = vec3(ground_xz.x, ground.height, ground_xz.y);

    vec2 illuminance = get_ibl_illuminance(HAS_OCCLUSION ? compute_ibl_visibility(ground_xz, noise) : 1.0);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = beam_at(lights[index], position);
        illuminance +=
            get_light_illuminance(beam, evaluate_shadow_map(index, beam, position, UP, get_circle_point(noise.x)));
    }
    opacity = vec4(compute_shadow_catcher_opacity(illuminance));
}
