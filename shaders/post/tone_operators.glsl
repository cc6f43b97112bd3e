// Each operator maps linear HDR colour to linear display colour.

vec3 tone_map_none(vec3 color) { return color; }

// Reinhard et al., "Photographic Tone Reproduction for Digital Images", 2002.
vec3 tone_map_reinhard(vec3 color) { return color / (1.0 + color); }

// Stephen Hill's fit to the ACES reference and output transforms, brightened as three.js does.
vec3 tone_map_aces(vec3 color) {
    const mat3 INPUT_MATRIX = mat3(0.59719, 0.07600, 0.02840,
                                   0.35458, 0.90834, 0.13383,
                                   0.04823, 0.01566, 0.83777);
    const mat3 OUTPUT_MATRIX = mat3(1.60475, -0.10208, -0.00327,
                                    -0.53108, 1.10813, -0.07276,
                                    -0.07367, -0.00605, 1.07602);
    vec3 x = INPUT_MATRIX * color / 0.6;
    return OUTPUT_MATRIX * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.4329510) + 0.238081));
}

// The Khronos PBR Neutral specification.
vec3 tone_map_neutral(vec3 color) {
    const float FRESNEL = 0.04, KNEE = 0.8 - FRESNEL, DESATURATION = 0.15;
    float min_channel = min(min(color.r, color.g), min(color.b, 2.0 * FRESNEL));
    color -= min_channel - square(min_channel) / (4.0 * FRESNEL);
    float peak = max(max3(color), KNEE);
    float new_peak = 1.0 - square(1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(new_peak), color * new_peak / peak, 1.0 / (DESATURATION * (peak - new_peak) + 1.0));
}

// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its contrast curve.
vec3 tone_map_agx(vec3 color) {
    const mat3 INSET = mat3(0.8424791, 0.0423282, 0.0423757,
                            0.0784336, 0.8784686, 0.0784336,
                            0.0792237, 0.0791661, 0.8791430);
    const float MIN_EV = -12.47393, EV_RANGE = 16.5;
    vec3 x = saturate((log2(max(INSET * color, 1e-10)) - MIN_EV) / EV_RANGE);
    vec3 curved = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    return pow(max(inverse(INSET) * curved, 1e-6), vec3(2.2));
}
