@extends "models/template.glsl"
// The highlight peaks where the normal equals the half vector, so it stretches at grazing angles (Blinn, "Models of
// Light Reflection for Computer Synthesized Pictures", 1977).

@section "model"
vec3 shade(Surface surface) {
    vec3 radiance = own_light(surface) + ambient_light(surface);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = shadowed_beam(index, surface);
        vec3 half_vector = safe_normalize(surface.toward_viewer + beam.toward_light);
        float n_dot_l = saturate(dot(surface.normal, beam.toward_light));
        float highlight = pow(max(dot(surface.normal, half_vector), 1e-6), shading.shininess);
        radiance += lamp_light(surface, Reflection(n_dot_l, n_dot_l > 0.0 ? highlight : 0.0), beam.illuminance);
    }
    return radiance;
}
@endsection
