// Converts HDR colour to display colour: bloom, exposure, tone mapping, sRGB encoding, background and dithering.
@include "common/math.glsl"
@include "common/view.glsl"
@include "post/tone_operators.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass {
    // Encoded, and premultiplied.
    vec4 background_bottom, background_top;
    float exposure, bloom_strength, dither;
} pass;
layout(binding = SOURCE_UNIT) uniform sampler2D source;
layout(location = 0) out vec4 color;

#if IF_HAS_BLOOM
layout(binding = SECOND_SOURCE_UNIT) uniform sampler2D bloom_map;
vec3 sample_bloom(vec2 uv) { return textureLod(bloom_map, uv, 0.0).rgb * pass.bloom_strength; }
#else
vec3 sample_bloom(vec2 uv) { return vec3(0.0); }
#endif

// A minimax fit to the sRGB transfer function, with an error below 2e-5, because `pow` is slow on a software driver.
vec3 srgb_from_linear(vec3 linear) {
    vec3 root = sqrt(linear);
    vec3 encoded = (((4.3521044 * root + 10.5914275) * root + 1.3450414) * root - 0.0471453)
                / ((6.0543268 * root + 9.1868109) * root + 1.0);
    return mix(encoded, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

void main() {
    vec2 pixel = gl_FragCoord.xy + view.tile_origin, uv = pixel / view.image_size;
    vec4 scene = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    vec3 bloom = sample_bloom(uv);
    vec3 display_color = saturate(TONE_MAP((scene.rgb / max(scene.a, 1e-4) + bloom) * pass.exposure));
    if (ENCODES_SRGB) display_color = srgb_from_linear(display_color);

    // The background colour is not tone mapped, so bloom is added to it in display space.
    vec4 background = mix(pass.background_bottom, pass.background_top, uv.y);
    background.rgb += (background.a - background.rgb) * (1.0 - 1.0 / (1.0 + 2.0 * bloom * pass.exposure));
    color = mix(background, vec4(display_color, 1.0), saturate(scene.a));
    color.rgb += (get_gradient_noise(pixel) - 0.5) * pass.dither * color.a;
}
