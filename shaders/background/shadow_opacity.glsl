// The ground plane's illuminance is summed as two numbers: the part that is not occluded, and the total.

vec2 get_ibl_illuminance(float visibility) { return PI * luminance(diffuse_environment(UP)) * vec2(visibility, 1.0); }

vec2 get_light_illuminance(Beam beam, float visibility) {
    return luminance(beam.illuminance) * saturate(beam.toward_light.y) * vec2(visibility, 1.0);
}

// Returns the occluded fraction.
float compute_shadow_catcher_opacity(vec2 illuminance) {
    return (illuminance.y - illuminance.x) / max(illuminance.y, 1e-6);
}
