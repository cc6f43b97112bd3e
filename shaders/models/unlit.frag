@extends "models/template.glsl"
// The base colour and emission, without lighting.

@section "model"
vec3 shade(Surface surface) { return own_light(surface) + diffuse_color(surface); }
@endsection
