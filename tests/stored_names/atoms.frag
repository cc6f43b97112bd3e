@extends "models/template.glsl"

@section "model"
#ifndef IS_ATOMS
#error IS_ATOMS is not defined for a molecule.
#endif
vec3 shade(Surface surface) { return surface.base_color; }
@endsection
