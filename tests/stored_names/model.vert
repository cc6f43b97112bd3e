@extends "mesh/mesh.vert"

@section "declarations"
@include "common/math.glsl"
@include "lighting/lights.glsl"
@include "lighting/classic.glsl"

out float light_values[LIGHT_COUNT];
@endsection

@section "main"
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = beam_at(lights[index], view.eye + vertex.offset);
        light_values[index] = phong_reflection(vertex.normal, toward_viewer(vertex.offset), beam.toward_light).diffuse;
    }
@endsection
