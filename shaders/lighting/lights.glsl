// Directional, point and spot lights as in KHR_lights_punctual, extended with a radius and a falloff exponent.

struct Light {
    // For a directional light, the direction toward it.
    vec3 position;
    float is_local;
    vec3 intensity;
    float falloff;
    vec3 spot_axis;
    // In world units, or in radians for a directional light.
    float radius;
    float spot_scale, spot_offset, inverse_range;
    // The size of a shadow map texel at unit distance from the light, or at any distance if it is directional.
    float shadow_texel;
    float first_shadow_layer, has_shadow_cube, shadow_depth_range;
};

// The first `SHADOWED_LIGHT_COUNT` cast shadows.
layout(std140, binding = LIGHTS_BLOCK) uniform Lights {
    // The values of `LIGHT_COUNT` and `SHADOWED_LIGHT_COUNT`, unless those are compile-time constants.
    int active_light_count, shadowed_light_count;
    Light lights[MAX_LIGHTS];
    mat4 shadow_from_world[MAX_SHADOW_LAYERS];
};

// The incident light from one source at one position, without shadows.
struct Beam {
    vec3 toward_light;
    vec3 illuminance;
    // 1 for a directional light.
    float distance;
    float angular_radius;
};

Beam beam_at(Light light, vec3 position) {
    vec3 offset = light.position - position * light.is_local;
    float distance = max(length(offset), 1e-4);
    vec3 direction = offset / distance;
    float range_attenuation = saturate(1.0 - square(square(distance * light.inverse_range)));
    float cone_attenuation = square(saturate(dot(light.spot_axis, -direction) * light.spot_scale + light.spot_offset));
    vec3 illuminance = light.intensity * pow(distance, -light.falloff) * range_attenuation * cone_attenuation;
    return Beam(direction, illuminance, distance, min(light.radius / distance, 1.0));
}
