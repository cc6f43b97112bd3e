@extends "models/template.glsl"
// An image of a lit sphere, indexed by the view-space normal (Sloan et al., "The Lit Sphere", 2001). Its lighting
// rotates with the camera.

@section "model"
#if IF_HAS_MATCAP
layout(binding = MATCAP_UNIT) uniform sampler2D matcap;

vec3 lit_sphere(vec3 normal) {
    vec2 uv = 0.5 + normal.xy * vec2(0.495, -0.495);
    #ifdef IS_ATOMS
    // Derivatives are invalid, because adjacent pixels may show another atom or none.
    return textureLod(matcap, uv, 0.0).rgb;
    #else
    return texture(matcap, uv).rgb;
    #endif
}
#else
// The built-in matcap: polished clay with a warm key light, a cool rim light and bounce light from below.
vec3 lit_sphere(vec3 normal) {
    const vec3 KEY = normalize(vec3(-0.5, 0.65, 0.6)), RIM = normalize(vec3(0.8, 0.25, -0.35));
    float key = square(saturate(dot(normal, KEY) * 0.7 + 0.3)), grazing_factor = square(1.0 - normal.z);
    float n_dot_h = max(dot(normal, normalize(KEY + vec3(0.0, 0.0, 1.0))), 1e-6);
    vec3 radiance =
        mix(vec3(0.035, 0.026, 0.028), vec3(0.5, 0.42, 0.35), key) + vec3(0.18, 0.05, 0.02) * key * (1.0 - key);
    radiance += vec3(1.0, 0.93, 0.85) * (0.16 * pow(n_dot_h, 14.0) + 0.5 * pow(n_dot_h, 120.0));
    radiance += vec3(0.3, 0.42, 0.62) * saturate(dot(normal, RIM)) * (0.15 + grazing_factor);
    return radiance + vec3(0.12, 0.08, 0.06) * square(saturate(-normal.y));
}
#endif

vec3 shade(Surface surface) {
    // The basis follows the view ray, not the view axis, so that a sphere shows the whole matcap anywhere on screen.
    vec3 view_direction = surface.toward_viewer;
    vec3 right = safe_normalize(cross(view.world_from_view[1].xyz, view_direction));
    vec3 normal = surface.normal * mat3(right, cross(view_direction, right), view_direction);
    float shadow_strength = 0.0;
    if (LIGHT_COUNT > 0) {
        Beam beam = beam_at(lights[0], surface.position);
        shadow_strength = (1.0 - lamp_visibility(0, beam, surface)) * saturate(dot(surface.normal, beam.toward_light));
    }
    float visibility = mix(0.3, 1.0, openness_of(surface)) * (1.0 - 0.6 * shadow_strength);
    // The matcap sets the brightness, so the material contributes only its hue and texture.
    vec3 tint = diffuse_color(surface) / max(max3(material.base_color), 0.05);
    return own_light(surface) + tint * lit_sphere(normal) * visibility;
}
@endsection
