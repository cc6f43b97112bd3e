@extends "post/resample.frag"

@section "main"
    // Downsamples by four and keeps the radiance above the threshold. The soft limit keeps a firefly from flickering.
    const float MAX_EXCESS = 40.0;
    float threshold = pass.parameter.x;
    color = vec4(0.0);
    for (int corner = 0; corner < 4; corner++) {
        vec3 radiance = sample_source(vec2(corner & 1, corner >> 1) * 0.5 - 0.25).rgb;
        float brightness = max(max3(radiance), 1e-6), excess = max(brightness - threshold, 0.0);
        color.rgb += radiance / brightness * excess / (1.0 + excess / (MAX_EXCESS * max(threshold, 1.0))) / 4.0;
    }
@endsection
