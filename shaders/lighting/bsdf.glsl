// Evaluates the BSDF for one punctual light.
@include "lighting/brdf.glsl"
@include "lighting/iridescence.glsl"
@include "lighting/environment.glsl"
@include "lighting/lights.glsl"
@include "lighting/lobes.glsl"

// An IOR of 1 does not refract, so it does not blur either.
float get_transmission_roughness(Surface surface) {
    return surface.roughness * sqrt(saturate(2.0 * surface.ior - 2.0));
}

// Widens GGX alpha by the light's angular radius. The lower bound keeps a highlight on a mirror from aliasing.
float alpha_under(Beam beam, float roughness) {
    return min(length(vec3(square(roughness), beam.angular_radius / 2.0, 0.002)), 1.0);
}

// Returns the product of the distribution term, the visibility term and n·l.
float evaluate_microfacet_lobe(vec3 normal, vec3 toward_viewer, vec3 toward_light, float alpha) {
    float n_dot_l = saturate(dot(normal, toward_light));
    float distribution = evaluate_ggx_distribution(normal, safe_normalize(toward_viewer + toward_light), alpha);
    return min(distribution, 1e6)
        * evaluate_smith_visibility(facing_cosine(normal, toward_viewer), n_dot_l, alpha) * n_dot_l;
}

float evaluate_anisotropic_lobe(Surface surface, vec3 toward_light, float alpha) {
    vec3 tangent = surface.anisotropy_direction;
    mat3 tangent_basis = mat3(tangent, cross(surface.normal, tangent), surface.normal);
    vec3 view_direction = surface.toward_viewer * tangent_basis, light_direction = toward_light * tangent_basis;
    vec2 alphas = vec2(mix(alpha, 1.0, square(surface.anisotropy)), alpha);
    float distribution =
        evaluate_anisotropic_ggx_distribution(safe_normalize(view_direction + light_direction), alphas);
    return distribution * evaluate_anisotropic_smith_visibility(view_direction, light_direction, alphas)
        * saturate(light_direction.z);
}

// Returns the BSDF multiplied by n·l.
vec3 evaluate_bsdf(Surface surface, Lobes lobes, Beam beam) {
    vec3 view_direction = surface.toward_viewer, light_direction = beam.toward_light;
    vec3 half_vector = safe_normalize(view_direction + light_direction);
    float signed_cosine = dot(surface.normal, light_direction), n_dot_l = saturate(signed_cosine);

    float alpha = alpha_under(beam, surface.roughness);
    float lobe = HAS_ANISOTROPY ? evaluate_anisotropic_lobe(surface, light_direction, alpha)
                                : evaluate_microfacet_lobe(surface.normal, view_direction, light_direction, alpha);
    vec3 fresnel = schlick_fresnel(lobes.f0, lobes.f90, dot(view_direction, half_vector));
    if (HAS_IRIDESCENCE) fresnel = mix(fresnel, lobes.film_fresnel, surface.iridescence);
    vec3 bsdf = lobes.diffuse * n_dot_l / PI + fresnel * lobes.specular_gain * lobe;

    if (HAS_SHEEN) {
        float distribution =
            evaluate_charlie_distribution(dot(surface.normal, half_vector), square(surface.sheen_roughness));
        float visibility = evaluate_sheen_visibility(lobes.n_dot_v, n_dot_l);
        bsdf += lobes.sheen_gain * surface.sheen_color * distribution * visibility * n_dot_l;
    }
    if (HAS_CLEARCOAT) {
        float clearcoat_alpha = alpha_under(beam, surface.clearcoat_roughness);
        float clearcoat_lobe =
            evaluate_microfacet_lobe(surface.clearcoat_normal, view_direction, light_direction, clearcoat_alpha);
        bsdf += surface.clearcoat * schlick_fresnel(vec3(CLEARCOAT_F0), 1.0, dot(view_direction, half_vector))
            * clearcoat_lobe;
    }
    if (HAS_TRANSMISSION) {
        // Thin-walled transmission is the reflection lobe, evaluated for the light mirrored through the surface.
        float transmission_alpha = alpha_under(beam, get_transmission_roughness(surface));
        vec3 mirrored = reflect(light_direction, surface.normal);
        bsdf +=
            lobes.transmission * evaluate_microfacet_lobe(surface.normal, view_direction, mirrored, transmission_alpha);
    }
    if (HAS_DIFFUSE_TRANSMISSION) bsdf += lobes.diffuse_transmission * saturate(-signed_cosine) / PI;
    return bsdf;
}
