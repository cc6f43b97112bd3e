// The terms of the glTF 2.0 material model (its appendix B), one function each. `alpha` is roughness squared.

// Trowbridge and Reitz 1975, named GGX by Walter et al. 2007. The cross product keeps 1 - cos² precise on mirrors.
float evaluate_ggx_distribution(vec3 normal, vec3 half_vector, float alpha) {
    vec3 sine = cross(normal, half_vector);
    return square(alpha / (dot(sine, sine) + square(dot(normal, half_vector) * alpha))) / PI;
}

// Height-correlated, and divided by 4 cos cos (Heitz, "Understanding the Masking-Shadowing Function", 2014).
float evaluate_smith_visibility(float n_dot_v, float n_dot_l, float alpha) {
    float view_term = n_dot_l * sqrt(mix(square(n_dot_v), 1.0, square(alpha)));
    float light_term = n_dot_v * sqrt(mix(square(n_dot_l), 1.0, square(alpha)));
    return 0.5 / max(view_term + light_term, 1e-6);
}

// Burley, "Physically-Based Shading at Disney", 2012. Vectors are in tangent space, with X as the anisotropy direction.
float evaluate_anisotropic_ggx_distribution(vec3 half_vector, vec2 alpha) {
    vec3 stretched = vec3(half_vector.xy / alpha, half_vector.z);
    return 1.0 / (PI * alpha.x * alpha.y * square(max(dot(stretched, stretched), 1e-6)));
}

// Heitz 2014, as above.
float evaluate_anisotropic_smith_visibility(vec3 view_direction, vec3 light_direction, vec2 alpha) {
    vec3 stretch = vec3(alpha, 1.0);
    return 0.5 / max(abs(light_direction.z) * length(view_direction * stretch)
                     + abs(view_direction.z) * length(light_direction * stretch), 1e-6);
}

// Schlick, "An Inexpensive BRDF Model for Physically-based Rendering", 1994.
vec3 schlick_fresnel(vec3 f0, float f90, float cosine) { return mix(f0, vec3(f90), pow5(1.0 - saturate(cosine))); }

float f0_from_ior(float ior) { return square((ior - 1.0) / (ior + 1.0)); }

// Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017.
float evaluate_charlie_distribution(float n_dot_h, float alpha) {
    float exponent = 1.0 / max(alpha, 0.005);
    return (2.0 + exponent) * pow(max(1.0 - square(n_dot_h), 1e-6), exponent / 2.0) / TAU;
}

// Neubelt and Pettineo, "Crafting a Next-Gen Material Pipeline for The Order: 1886", 2013.
float evaluate_sheen_visibility(float n_dot_v, float n_dot_l) { return 0.25 / (n_dot_l + n_dot_v - n_dot_l * n_dot_v); }

// Returns the energy compensation for multiple scattering between microfacets, given the single-scattering albedo
// (Fdez-Agüera, "A Multiple-Scattering Microfacet Model for Real-Time Image-based Lighting", 2019).
vec3 compute_multiscatter_gain(vec3 f0, float f90, float single_albedo) {
    vec3 mean_fresnel = mix(f0, vec3(f90), 1.0 / 21.0);
    return 1.0 / (1.0 - mean_fresnel * (1.0 - single_albedo));
}
