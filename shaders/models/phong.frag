@extends "models/template.glsl"
// Phong reflection, evaluated per pixel with the interpolated normal.

@section "model"
vec3 shade(Surface surface) { return phong_light(surface); }
@endsection
