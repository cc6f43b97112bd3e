// A shadow catcher: the ground plane is invisible, and only darkens the background.
@include "common/math.glsl"
@include "lighting/environment.glsl"
@include "lighting/lights.glsl"
@include "lighting/shadow.glsl"
@include "ray_tracing/results.glsl"
@include "background/ground_rect.glsl"
@include "background/shadow_opacity.glsl"

in vec2 uv;
layout(binding = SOURCE_UNIT) uniform sampler2D baked_shadow;
layout(binding = FIRST_GBUFFER_UNIT) uniform sampler2D shading_gbuffer;
layout(location = 0) out vec4 color;

float compute_traced_opacity() {
    vec2 ground_xz = mix(ground.min_corner, ground.max_corner, uv);
    vec3 position = vec3(ground_xz.x, ground.height, ground_xz.y);
    vec2 illuminance = get_ibl_illuminance(HAS_TRACED_INDIRECT ? luminance(fetch_traced_ibl_visibility()) : 1.0);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = beam_at(lights[index], position);
        float visibility = index < TRACED_LIGHT_COUNT ? fetch_traced_light_visibility()[index & 3]
            : evaluate_shadow_map(index, beam, position, UP, NO_ROTATION);
        illuminance += get_light_illuminance(beam, visibility);
    }
    // Where the model extends below the ground plane, the rays started from the model instead.
    bool is_ground = texelFetch(shading_gbuffer, ivec2(gl_FragCoord.xy), 0).a < 0.0;
    return is_ground ? compute_shadow_catcher_opacity(illuminance) : 0.0;
}

void main() {
    bool is_traced = HAS_TRACED_INDIRECT || TRACED_LIGHT_COUNT > 0;
    float opacity = is_traced ? compute_traced_opacity() : textureLod(baked_shadow, uv, 0.0).r;
    vec2 edge_fade = smoothstep(0.0, 0.15, 0.5 - abs(uv - 0.5));
    color = vec4(0.0, 0.0, 0.0, saturate(opacity) * ground.strength * edge_fade.x * edge_fade.y);
}
