// The template of the passes that trace rays from each pixel's surface.
const bool HAS_CLEARCOAT = false, HAS_SHEEN = false, HAS_IRIDESCENCE = false, HAS_ANISOTROPY = false;
const bool HAS_DIFFUSE_TRANSMISSION = false, HAS_TRANSMISSION = HAS_TRANSPARENCY;

@include "common/math.glsl"
@include "common/view.glsl"
@include "material/surface.glsl"
@include "lighting/bsdf.glsl"
@include "ray_tracing/gbuffer.glsl"
@include "ray_tracing/intersect.glsl"
@include "ray_tracing/material.glsl"

// The maximum number of transparent or transmissive surfaces that a ray passes through.
const int MAX_TRANSPARENT_HITS = HAS_TRANSPARENCY ? 8 : 0;
// The distance in world units between a surface and the origin of a ray that leaves it.
const float RAY_OFFSET = 1e-4;

// The first two dimensions of Sobol's sequence, in which every aligned run of 2^n points is stratified
// (Kollig and Keller, "Efficient Multidimensional Sampling", 2002).
vec2 get_sobol_sample(uint index) {
    uvec2 bits = uvec2(bitfieldReverse(index), 0u);
    uint column = 1u << 31;
    for (int bit = 0; bit < 16; bit++, column ^= column >> 1) bits.y ^= column * (index >> bit & 1u);
    // XOR scrambling preserves the stratification, and moves the points off the boundaries of the strata.
    return vec2((bits ^ uvec2(0x68bc21ebu, 0x02e5be93u)) >> 8) / 16777216.0;
}

// Each sample distributes sixteen consecutive points over every 4 by 4 block of pixels, which the denoiser averages.
// The permutation changes with the sample, so that the first 2, 4, 8 and 16 points of one pixel are stratified too.
vec2 get_stratified_sample() {
    uint rank = uint(16.0 * get_bayer_noise(ivec2(gl_FragCoord.xy + view.tile_origin)));
    uvec4 permutation = (uvec4(rays.sample_index) >> uvec4(0, 1, 2, 3) & 1u) * uvec4(3, 1, 12, 4);
    return get_sobol_sample(16u * rays.sample_index
                            + (rank ^ permutation.x ^ permutation.y ^ permutation.z ^ permutation.w));
}

vec3 sample_cosine_hemisphere(vec3 normal, vec2 xi) {
    return build_orthonormal_basis(normal) * vec3(get_circle_point(xi.y) * sqrt(xi.x), sqrt(1.0 - xi.x));
}

// A shading normal can direct a ray into its own triangle. Such a ray is clamped to a grazing angle.
vec3 clamp_to_hemisphere(vec3 direction, vec3 face_normal) {
    return normalize(direction + face_normal * max(0.01 - dot(direction, face_normal), 0.0));
}

// Offsets the origin along `offset_normal` by more than the error of the rasterized depth.
vec3 get_ray_origin(GBufferSample gbuffer, vec3 offset_normal) {
    return view.eye + gbuffer.offset + offset_normal * (RAY_OFFSET + (0.1 + LOD_TOLERANCE) * gbuffer.pixel_size);
}

@has "declarations"

void main() {
    GBufferSample gbuffer = fetch_gbuffer(ivec2(gl_FragCoord.xy));
    @has "main"
}
