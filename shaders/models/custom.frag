@extends "models/template.glsl"
// The default until a shader directory is selected: warm where a surface faces the brightest light, and cool where it
// faces away (Gooch et al., "A Non-Photorealistic Lighting Model for Automatic Technical Illustration", 1998).

@section "model"
vec3 shade(Surface surface) {
    Beam beam = beam_at(lights[0], surface.position);
    vec3 toward_light = LIGHT_COUNT > 0 ? beam.toward_light : UP;
    float visibility = LIGHT_COUNT > 0 ? lamp_visibility(0, beam, surface) : 1.0;
    float n_dot_l = dot(surface.normal, toward_light);
    vec3 cool = vec3(0.01, 0.03, 0.2) + 0.15 * surface.base_color;
    vec3 warm = vec3(0.4, 0.26, 0.02) + 0.6 * surface.base_color;
    float highlight = phong_reflection(surface.normal, surface.toward_viewer, toward_light).specular;
    return mix(cool, warm, square(0.5 + 0.5 * min(n_dot_l, n_dot_l * visibility)))
        + 0.5 * shading.specular * highlight * visibility;
}
@endsection
