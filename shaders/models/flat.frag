@extends "models/template.glsl"
// Phong reflection with each triangle's face normal.

@section "model"
vec3 shade(Surface surface) {
    surface.normal = surface.face_normal;
    return phong_light(surface);
}
@endsection
