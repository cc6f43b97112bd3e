@include "common/math.glsl"
@include "common/view.glsl"
@include "lighting/environment.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass {
    vec3 toward_sun;
    float roughness;
    vec3 sun_illuminance;
} pass;
layout(binding = SOURCE_UNIT) uniform samplerCube sky_map;
layout(location = 0) out vec4 color;

void main() {
    vec3 ray = mat3(view.world_from_view) * vec3(get_view_slope(gl_FragCoord.xy), -1.0);
    vec3 radiance;
    if (IS_BLURRED) {
        // The prefiltered map excludes the sun, so it is added as a lobe of the same width as the blur.
        float width = 2.0 * square(pass.roughness) + 0.01;
        vec3 sun_offset = normalize(ray) - pass.toward_sun;
        radiance = specular_environment(ray, pass.roughness) - environment.ambient
                 + pass.sun_illuminance * square(width / (dot(sun_offset, sun_offset) + square(width))) / PI;
    } else {
        radiance = textureLod(sky_map, rotate_to_environment_space(ray), 0.0).rgb * environment.intensity;
    }
    color = vec4(min(radiance, BRIGHTEST), 1.0);
}
