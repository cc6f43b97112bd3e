// Outgoing radiance under the classic shading models. A white `Surface` facing an illuminance of π has a radiance of 1.

// Returns the ambient visibility, from 0 (fully occluded) to 1 (unoccluded).
float openness_of(Surface surface) {
    if (HAS_TRACED_INDIRECT) return min(surface.occlusion, luminance(fetch_traced_ibl_visibility()));
    vec4 bounce;
    return sample_sky_visibility(surface, min(surface.occlusion, upsample_ssao(surface.position, bounce)));
}

// Returns the base colour without its transmitted fraction.
vec3 diffuse_color(Surface surface) {
    return surface.base_color * (HAS_TRANSMISSION ? 1.0 - surface.transmission : 1.0);
}

// Returns the emitted and transmitted radiance.
vec3 own_light(Surface surface) {
    return surface.emissive + (surface.base_color - diffuse_color(surface)) * get_transmitted_radiance(surface);
}

vec3 ambient_light(Surface surface) {
    return diffuse_color(surface) * (shading.ambient + environment.ambient) * openness_of(surface);
}

vec3 lamp_light(Surface surface, Reflection reflection, vec3 illuminance) {
    vec3 diffuse = shading.diffuse * reflection.diffuse * diffuse_color(surface);
    return (diffuse + shading.specular * reflection.specular) * illuminance / PI;
}

vec3 phong_light(Surface surface) {
    vec3 radiance = own_light(surface) + ambient_light(surface);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = shadowed_beam(index, surface);
        radiance += lamp_light(surface, phong_reflection(surface.normal, surface.toward_viewer, beam.toward_light),
                               beam.illuminance);
    }
    return radiance;
}
