// Returns the roughness of an isotropic lobe with the same solid angle as the anisotropic one.
float get_isotropic_roughness(Surface surface) {
    float alpha = square(surface.roughness), major_alpha = mix(alpha, 1.0, square(surface.anisotropy));
    return HAS_ANISOTROPY ? sqrt(sqrt(max(alpha, 0.01) * major_alpha)) : surface.roughness;
}

// Returns the weight of the diffuse rays in the specular estimate. At 1, no specular ray is traced.
// Dielectrics reach 1 at a lower roughness, because their reflection is weak.
float get_diffuse_reuse_weight(Surface surface) {
    return smoothstep(0.3, FULLY_ROUGH_THRESHOLD, get_isotropic_roughness(surface) * mix(1.5, 1.0, surface.metallic));
}
