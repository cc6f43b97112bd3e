// Computes the radiance that leaves a `Surface` toward the viewer.
@include "lighting/bsdf.glsl"
@include "lighting/shadow.glsl"
@include "lighting/indirect.glsl"
@include "lighting/transmission.glsl"

// Returns the unoccluded fraction of light `index`.
float lamp_visibility(int index, Beam beam, Surface surface) {
    if (index < TRACED_LIGHT_COUNT) return fetch_traced_light_visibility()[index & 3];
    vec2 rotation = SHADOW_SEARCH_TAPS > 0 ? get_circle_point(get_gradient_noise(gl_FragCoord.xy)) : NO_ROTATION;
    return evaluate_shadow_map(index, beam, surface.position, surface.face_normal, rotation);
}

Beam shadowed_beam(int index, Surface surface) {
    Beam beam = beam_at(lights[index], surface.position);
    beam.illuminance *= lamp_visibility(index, beam, surface);
    return beam;
}

vec3 light_from_lamps(Surface surface, Lobes lobes) {
    vec3 radiance = vec3(0.0);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = shadowed_beam(index, surface);
        radiance += evaluate_bsdf(surface, lobes, beam) * beam.illuminance;
    }
    return radiance;
}

// Bends the normal to approximate an anisotropic reflection (McAuley, "Rendering the World of Far Cry 4", 2015).
vec3 get_anisotropic_normal(Surface surface) {
    if (!HAS_ANISOTROPY) return surface.normal;
    vec3 bitangent = cross(surface.normal, surface.anisotropy_direction);
    vec3 bent_normal = safe_normalize(surface.toward_viewer - bitangent * dot(bitangent, surface.toward_viewer));
    return normalize(mix(bent_normal, surface.normal,
                         square(square(1.0 - surface.anisotropy * (1.0 - surface.roughness)))));
}

vec3 get_specular_radiance(Surface surface, vec3 normal, float roughness, IndirectLighting indirect) {
    vec3 reflection = get_dominant_reflection(surface.toward_viewer, normal, roughness);
    return specular_environment(reflection, roughness) * indirect.specular_visibility + indirect.specular_bounce;
}

vec3 light_from_environment(Surface surface, Lobes lobes) {
    IndirectLighting indirect = get_indirect_lighting(surface, lobes);
    vec3 diffuse_radiance = diffuse_environment(surface.normal) * indirect.diffuse_visibility + indirect.diffuse_bounce;
    vec3 radiance = (lobes.diffuse + lobes.sheen) * diffuse_radiance;
    radiance +=
        lobes.specular * get_specular_radiance(surface, get_anisotropic_normal(surface), surface.roughness, indirect);
    if (HAS_CLEARCOAT) {
        vec3 clearcoat_radiance =
            get_specular_radiance(surface, surface.clearcoat_normal, surface.clearcoat_roughness, indirect);
        radiance += lobes.clearcoat * clearcoat_radiance;
    }
    if (HAS_TRANSMISSION) radiance += lobes.transmission * get_transmitted_radiance(surface);
    if (HAS_DIFFUSE_TRANSMISSION) radiance += lobes.diffuse_transmission * diffuse_environment(-surface.normal);
    return radiance;
}
