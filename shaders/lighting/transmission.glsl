// Screen-space transmission: the colour rendered so far, blurred by roughness, composited over the environment.

#if IF_HAS_TRANSMISSION
layout(binding = TRANSMISSION_UNIT) uniform sampler2D transmission_texture;

vec3 sample_refraction(Surface surface, float ior) {
    // A thin-walled surface does not change the direction of the ray.
    vec3 ray = -surface.toward_viewer;
    if (surface.thickness > 0.0) ray = refract(ray, surface.normal, 1.0 / ior);
    vec4 exit_clip = view.clip_from_offset * vec4(surface.position - view.eye + ray * surface.thickness, 1.0);
    float roughness = get_transmission_roughness(surface);
    // The lobe is about alpha radians wide. The background is assumed to be 10% farther away than the surface.
    float blur_pixels = square(roughness) * 0.1 / view.slope_from_pixel.y;
    vec4 background = textureLod(transmission_texture, exit_clip.xy / max(exit_clip.w, 1e-6) * 0.5 + 0.5,
                                 log2(max(blur_pixels, 1.0)));
    return background.rgb + (1.0 - background.a) * specular_environment(ray, roughness);
}

vec3 get_transmitted_radiance(Surface surface) {
    vec3 radiance = sample_refraction(surface, surface.ior);
    if (HAS_DISPERSION) {
        // From the Abbe number, as in KHR_materials_dispersion.
        float ior_spread = (surface.ior - 1.0) * surface.dispersion / 40.0;
        radiance.r = sample_refraction(surface, max(surface.ior - ior_spread, 1.0)).r;
        radiance.b = sample_refraction(surface, surface.ior + ior_spread).b;
    }
    return radiance;
}
#else
vec3 get_transmitted_radiance(Surface surface) { return vec3(0.0); }
#endif
