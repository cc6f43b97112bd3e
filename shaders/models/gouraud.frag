@extends "models/template.glsl"
// Phong's reflection, evaluated at the vertices by `gouraud.vert` and interpolated across each triangle
// (Gouraud, "Continuous Shading of Curved Surfaces", 1971). Textures and shadows still vary by the pixel.

@section "model"
#ifdef IS_ATOMS
// A sphere has no vertices.
vec3 shade(Surface surface) { return phong_light(surface); }
#else
in vec4 vertex_reflections[MAX_VERTEX_LIGHTS];

vec3 shade(Surface surface) {
    if (!HAS_NORMALS || !IS_TRIANGLES) return phong_light(surface);
    vec3 radiance = own_light(surface) + ambient_light(surface);
    for (int index = 0; index < min(LIGHT_COUNT, MAX_VERTEX_LIGHTS); index++) {
        vec2 interpolated = gl_FrontFacing ? vertex_reflections[index].xy : vertex_reflections[index].zw;
        float visibility = lamp_visibility(index, beam_at(lights[index], surface.position), surface);
        radiance +=
            lamp_light(surface, Reflection(interpolated.x, interpolated.y), lights[index].intensity * visibility);
    }
    for (int index = MAX_VERTEX_LIGHTS; index < LIGHT_COUNT; index++) {
        Beam beam = shadowed_beam(index, surface);
        radiance += lamp_light(surface, phong_reflection(surface.normal, surface.toward_viewer, beam.toward_light),
                               beam.illuminance);
    }
    return radiance;
}
#endif
@endsection
