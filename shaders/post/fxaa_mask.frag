// Writes depth at the pixels that need antialiasing, so that the depth test limits the expensive FXAA pass to them.
@include "post/fxaa_luma.glsl"

void main() {
    if (compute_contrast(fetch_luma(0, 0),
                         vec4(fetch_luma(-1, 0), fetch_luma(0, -1), fetch_luma(1, 0), fetch_luma(0, 1))) < 0.1) discard;
}
