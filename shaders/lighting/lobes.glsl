// Splits a surface into BSDF lobes. Each layer transmits the energy that it does not reflect, which conserves energy.

// For an IOR of 1.5.
const float CLEARCOAT_F0 = 0.04;

struct Lobes {
    float n_dot_v;
    // Terms for evaluating the lobes under a punctual light.
    vec3 f0;
    float f90;
    vec3 film_fresnel;
    vec3 specular_gain;
    float sheen_gain;

    // The directional albedo of each lobe.
    vec3 diffuse;
    vec3 specular;
    vec3 transmission;
    vec3 diffuse_transmission;
    vec3 sheen;
    float clearcoat;
};

float facing_cosine(vec3 normal, vec3 toward_viewer) { return clamp(dot(normal, toward_viewer), 1e-3, 1.0); }

Lobes split_into_lobes(Surface surface) {
    Lobes lobes;
    lobes.n_dot_v = facing_cosine(surface.normal, surface.toward_viewer);

    lobes.clearcoat = 0.0;
    if (HAS_CLEARCOAT) {
        float cosine = facing_cosine(surface.clearcoat_normal, surface.toward_viewer);
        vec2 lut = sample_brdf_lut(cosine, surface.clearcoat_roughness).xy;
        lobes.clearcoat = surface.clearcoat * (CLEARCOAT_F0 * lut.x + lut.y);
    }
    float throughput = 1.0 - lobes.clearcoat;

    lobes.sheen_gain = throughput;
    float sheen_albedo = HAS_SHEEN ? sample_brdf_lut(lobes.n_dot_v, surface.sheen_roughness).z : 0.0;
    lobes.sheen = throughput * surface.sheen_color * sheen_albedo;
    throughput -= max3(lobes.sheen);

    vec2 lut = sample_brdf_lut(lobes.n_dot_v, surface.roughness).xy;
    float single_albedo = lut.x + lut.y;
    vec3 dielectric_f0 = min(f0_from_ior(surface.ior) * surface.specular_color, 1.0) * surface.specular;
    vec3 dielectric_gain = compute_multiscatter_gain(dielectric_f0, surface.specular, single_albedo);
    vec3 metal_gain = compute_multiscatter_gain(surface.base_color, 1.0, single_albedo);
    vec3 dielectric = (dielectric_f0 * lut.x + surface.specular * lut.y) * dielectric_gain;
    vec3 metal = (surface.base_color * lut.x + lut.y) * metal_gain;
    lobes.f0 = mix(dielectric_f0, surface.base_color, surface.metallic);
    lobes.f90 = mix(surface.specular, 1.0, surface.metallic);
    lobes.specular_gain = throughput * mix(dielectric_gain, metal_gain, surface.metallic);

    lobes.film_fresnel = vec3(0.0);
    if (HAS_IRIDESCENCE) {
        float thickness = surface.iridescence_thickness;
        vec3 dielectric_film =
            evaluate_thin_film_fresnel(dielectric_f0, surface.iridescence_ior, thickness, lobes.n_dot_v);
        vec3 metal_film =
            evaluate_thin_film_fresnel(surface.base_color, surface.iridescence_ior, thickness, lobes.n_dot_v);
        lobes.film_fresnel = mix(dielectric_film, metal_film, surface.metallic);
        dielectric = mix(dielectric, dielectric_film * single_albedo * dielectric_gain, surface.iridescence);
        metal = mix(metal, metal_film * single_albedo * metal_gain, surface.iridescence);
    }
    lobes.specular = throughput * mix(dielectric, metal, surface.metallic);
    throughput *= (1.0 - surface.metallic) * (1.0 - max3(dielectric));

    // The Beer-Lambert law.
    vec3 volume_transmittance = exp(-surface.absorption * surface.thickness);
    float refracted = HAS_TRANSMISSION ? throughput * surface.transmission : 0.0;
    float scattered = HAS_DIFFUSE_TRANSMISSION ? (throughput - refracted) * surface.diffuse_transmission : 0.0;
    lobes.transmission = HAS_TRANSMISSION ? refracted * surface.base_color * volume_transmittance : vec3(0.0);
    lobes.diffuse_transmission = scattered * surface.diffuse_transmission_color * volume_transmittance;
    lobes.diffuse = (throughput - refracted - scattered) * surface.base_color;
    return lobes;
}
