// Image-based lighting from the prefiltered environment map.

layout(std140, binding = ENVIRONMENT_BLOCK) uniform Environment {
    // The uniform ambient radiance that the viewer's light contributes.
    vec3 ambient;
    float intensity;
    vec2 rotation;
    // The values of `diffuse_environment` for +X, +Y and +Z, and for -X, -Y and -Z.
    mat3 positive_axes, negative_axes;
} environment;

layout(binding = DIFFUSE_UNIT) uniform samplerCube diffuse_map;
layout(binding = SPECULAR_UNIT) uniform samplerCube specular_map;
layout(binding = BRDF_UNIT) uniform sampler2D brdf_lut;

// The fragments of the transparency tail are many, and the layers in front attenuate each, so they sample no map.
#ifdef IS_TRANSPARENCY_TAIL
const bool IS_IBL_APPROXIMATE = true;
#else
const bool IS_IBL_APPROXIMATE = false;
#endif

vec3 rotate_to_environment_space(vec3 direction) {
    vec2 rotated = rotate(direction.xz, environment.rotation);
    return vec3(rotated.x, direction.y, rotated.y);
}

// Approximates `diffuse_environment` without a texture (McTaggart, "Half-Life 2 / Valve Source Shading", 2004).
vec3 evaluate_ambient_cube(vec3 normal) {
    return environment.positive_axes * square(max(normal, 0.0)) + environment.negative_axes * square(min(normal, 0.0));
}

// Returns the radiance of a white Lambertian surface.
vec3 diffuse_environment(vec3 normal) {
    if (IS_IBL_APPROXIMATE) return evaluate_ambient_cube(normal);
    return textureLod(diffuse_map, rotate_to_environment_space(normal), 0.0).rgb * environment.intensity
        + environment.ambient;
}

float get_specular_mip_level(float roughness) { return 5.0 * pow(max(roughness, 1e-6), 2.0 / 3.0); }

vec3 specular_environment(vec3 direction, float roughness) {
    if (IS_IBL_APPROXIMATE) return evaluate_ambient_cube(direction);
    vec3 prefiltered =
        textureLod(specular_map, rotate_to_environment_space(direction), get_specular_mip_level(roughness)).rgb;
    return prefiltered * environment.intensity + environment.ambient;
}

// Returns the factors of f0 and f90 in the specular albedo, and the sheen albedo.
vec3 sample_brdf_lut(float n_dot_v, float roughness) {
    vec2 size = vec2(textureSize(brdf_lut, 0));
    vec3 factors = textureLod(brdf_lut, (vec2(n_dot_v, roughness) * (size - 1.0) + 0.5) / size, 0.0).rgb;
    // Schlick's weight, which is exact for a mirror, fades with roughness.
    float f90_weight = pow5(1.0 - n_dot_v) * (1.0 - roughness);
    return IS_IBL_APPROXIMATE ? vec3(1.0 - f90_weight, f90_weight, factors.z) : factors;
}

// The peak of a rough lobe shifts from the mirror direction toward the normal (Lagarde and de Rousiers, "Moving
// Frostbite to Physically Based Rendering", 2014).
vec3 get_dominant_reflection(vec3 toward_viewer, vec3 normal, float roughness) {
    float alpha = square(roughness);
    return normalize(mix(normal, reflect(-toward_viewer, normal), (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha)));
}
