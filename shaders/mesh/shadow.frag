@extends "mesh/mesh.frag"

@section "main"
    // A transparent surface is dithered, and shadow filtering averages the pattern to a partial shadow.
    float transmission = HAS_TRANSMISSION ? surface.transmission * (1.0 - surface.metallic) : 0.0;
    float coverage = surface.opacity * (1.0 - transmission * 0.8 * luminance(surface.base_color));
    bool is_dithered_out =
        (IS_BLENDED || HAS_TRANSMISSION) && coverage < get_bayer_noise(ivec2(gl_FragCoord.xy) & 1) + 0.1;
    if (is_cut_out || is_dithered_out) discard;
@endsection
