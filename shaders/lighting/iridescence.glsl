// The Fresnel term under a thin film (Belcour and Barla, "A Practical Extension to Microfacet Theory for the
// Modeling of Varying Iridescence", 2017), with the simplifications of KHR_materials_iridescence.

// Returns the RGB response to an optical `path_difference` in nanometres. The constants are the paper's Gaussian fit to
// the Fourier transform of the CIE colour matching functions, in micrometres.
vec3 evaluate_spectral_sensitivity(float path_difference, vec3 phase_shift) {
    const vec4 AMPLITUDE = vec4(5.4856, 4.4201, 5.2481, 0.9747) / 1068.5;
    const vec4 FREQUENCY = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    const vec4 VARIANCE = vec4(4.3278, 9.3046, 6.6121, 4.5282) * 1e-3;
    const mat3 RGB_FROM_XYZ = mat3(3.2404542, -0.9692660, 0.0556434,
                                   -1.5371385, 1.8760108, -0.2040259,
                                   -0.4985314, 0.0415560, 1.0572252);
    float phase = TAU * path_difference * 1e-3;
    vec4 gaussians = 1e3 * AMPLITUDE * sqrt(TAU * VARIANCE) * exp(-square(phase) * VARIANCE);
    vec4 xyz_terms = gaussians * cos(FREQUENCY * phase + phase_shift.xyzx);
    return RGB_FROM_XYZ * vec3(xyz_terms.x + xyz_terms.w, xyz_terms.yz);
}

vec3 evaluate_thin_film_fresnel(vec3 base_f0, float film_ior, float thickness, float n_dot_v) {
    // A film of zero thickness must have no effect.
    film_ior = mix(1.0, film_ior, smoothstep(0.0, 30.0, thickness));
    float inner_cosine = sqrt(max(1.0 - (1.0 - square(n_dot_v)) / square(film_ior), 0.0));
    vec3 amplitude = sqrt(min(base_f0, 0.9999));
    vec3 base_ior = (1.0 + amplitude) / (1.0 - amplitude);

    vec3 top_reflectance = schlick_fresnel(vec3(f0_from_ior(film_ior)), 1.0, n_dot_v);
    vec3 base_reflectance = schlick_fresnel(square((base_ior - film_ior) / (base_ior + film_ior)), 1.0, inner_cosine);
    vec3 round_trip = clamp(top_reflectance * base_reflectance, 0.0, 0.9999);
    vec3 internal_reflectance = square(1.0 - top_reflectance) * base_reflectance / (1.0 - round_trip);

    float path_difference = 2.0 * film_ior * thickness * inner_cosine;
    vec3 phase_shift = PI * (1.0 + step(base_ior, vec3(film_ior)));
    vec3 fresnel = top_reflectance + internal_reflectance;
    vec3 weight = internal_reflectance - (1.0 - top_reflectance);
    for (int order = 1; order <= 2; order++) {
        weight *= sqrt(round_trip);
        fresnel += 2.0 * weight * evaluate_spectral_sensitivity(order * path_difference, order * phase_shift);
    }
    return saturate(fresnel);
}
