@extends "models/template.glsl"
// The glTF 2.0 material model, with punctual lights and image-based lighting.

@section "model"
vec3 shade(Surface surface) {
    Lobes lobes = split_into_lobes(surface);
    vec3 emitted = surface.emissive * (1.0 - lobes.clearcoat);
    return emitted + light_from_lamps(surface, lobes) + light_from_environment(surface, lobes);
}
@endsection
