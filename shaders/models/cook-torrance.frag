@extends "models/template.glsl"
// The Beckmann distribution with V-cavity masking, using the material's roughness and metalness (Cook and Torrance, "A
// Reflectance Model for Computer Graphics", 1982).

@section "model"
float beckmann_distribution(float n_dot_h, float slope) {
    float cos_squared = square(n_dot_h);
    return exp((cos_squared - 1.0) / (cos_squared * square(slope))) / (PI * square(slope * cos_squared));
}

float groove_visibility(float n_dot_v, float n_dot_l, float n_dot_h, float v_dot_h) {
    return min(1.0, 2.0 * n_dot_h * min(n_dot_v, n_dot_l) / v_dot_h);
}

vec3 shade(Surface surface) {
    vec3 f0 = mix(vec3(f0_from_ior(surface.ior)), surface.base_color, surface.metallic);
    float n_dot_v = facing_cosine(surface.normal, surface.toward_viewer);
    vec3 radiance = own_light(surface) + ambient_light(surface);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = shadowed_beam(index, surface);
        vec3 half_vector = safe_normalize(surface.toward_viewer + beam.toward_light);
        float n_dot_l = saturate(dot(surface.normal, beam.toward_light));
        float n_dot_h = facing_cosine(surface.normal, half_vector);
        float v_dot_h = facing_cosine(half_vector, surface.toward_viewer);
        vec3 specular = schlick_fresnel(f0, 1.0, v_dot_h) * groove_visibility(n_dot_v, n_dot_l, n_dot_h, v_dot_h)
                        * beckmann_distribution(n_dot_h, alpha_under(beam, surface.roughness)) / (4.0 * n_dot_v);
        vec3 diffuse = diffuse_color(surface) * (1.0 - surface.metallic) * n_dot_l / PI;
        radiance += (shading.diffuse * diffuse + shading.specular * specular) * beam.illuminance;
    }
    return radiance;
}
@endsection
