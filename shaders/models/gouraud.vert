@extends "mesh/mesh.vert"

@section "declarations"
@include "common/math.glsl"
@include "lighting/lights.glsl"
@include "lighting/classic.glsl"

// For each of the brightest lights: the diffuse and specular fractions of its intensity on the front, then on the back.
out vec4 vertex_reflections[MAX_VERTEX_LIGHTS];
@endsection

@section "main"
    vec3 front_normal = safe_normalize(vertex.normal), view_direction = toward_viewer(vertex.offset);
    for (int index = 0; index < min(LIGHT_COUNT, MAX_VERTEX_LIGHTS); index++) {
        Beam beam = beam_at(lights[index], view.eye + vertex.offset);
        Reflection front = phong_reflection(front_normal, view_direction, beam.toward_light);
        Reflection back = phong_reflection(-front_normal, view_direction, beam.toward_light);
        float attenuation = max3(beam.illuminance) / max3(lights[index].intensity);
        vertex_reflections[index] = vec4(front.diffuse, front.specular, back.diffuse, back.specular) * attenuation;
    }
@endsection
