@extends "models/template.glsl"
// Diffuse light quantized to `shading.bands` levels, and a thresholded highlight.

@section "model"
vec3 shade(Surface surface) {
    // The ambient term omits occlusion, which would add gradients to the bands.
    vec3 radiance = own_light(surface) + diffuse_color(surface) * (shading.ambient + environment.ambient);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = beam_at(lights[index], surface.position);
        Reflection reflection = phong_reflection(surface.normal, surface.toward_viewer, beam.toward_light);
        float visibility = step(0.5, lamp_visibility(index, beam, surface));
        // The first band is the unlit one.
        float band = min(ceil(reflection.diffuse * (shading.bands - 1.0)) / (shading.bands - 1.0), 1.0);
        radiance +=
            lamp_light(surface, Reflection(band, step(0.5, reflection.specular)), beam.illuminance * visibility);
    }
    return radiance;
}
@endsection
