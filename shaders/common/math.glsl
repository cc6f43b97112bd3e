const float PI = 3.14159265;
const float TAU = 2.0 * PI;
const vec3 UP = vec3(0.0, 1.0, 0.0);
const vec2 NO_ROTATION = vec2(1.0, 0.0);
// At or above this roughness, the specular lobe is wide enough to reuse the rays of the diffuse lobe.
const float FULLY_ROUGH_THRESHOLD = 0.65;
// The maximum radiance: just below the largest half float.
const float BRIGHTEST = 60000.0;

float saturate(float x) { return clamp(x, 0.0, 1.0); }
vec2 saturate(vec2 x) { return clamp(x, 0.0, 1.0); }
vec3 saturate(vec3 x) { return clamp(x, 0.0, 1.0); }

float square(float x) { return x * x; }
vec3 square(vec3 x) { return x * x; }
float pow5(float x) { return square(square(x)) * x; }
float max3(vec3 v) { return max(v.x, max(v.y, v.z)); }
float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }

// Returns zero for a zero vector, where `normalize` returns NaN.
vec3 safe_normalize(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }

// The Z axis of the basis is `normal` (Duff et al., "Building an Orthonormal Basis, Revisited", 2017).
mat3 build_orthonormal_basis(vec3 normal) {
    float z_sign = normal.z >= 0.0 ? 1.0 : -1.0;
    vec2 scaled = -normal.xy / (z_sign + normal.z);
    return mat3(vec3(1.0, 0.0, 0.0) + z_sign * vec3(normal.x * scaled, -normal.x),
                vec3(0.0, z_sign, 0.0) + vec3(normal.y * scaled, -normal.y), normal);
}

vec2 get_circle_point(float turns) { return vec2(cos(TAU * turns), sin(TAU * turns)); }
vec2 rotate(vec2 v, vec2 cos_sin) { return vec2(v.x * cos_sin.x - v.y * cos_sin.y, v.x * cos_sin.y + v.y * cos_sin.x); }

// Evenly distributed points in the unit disk (Vogel, "A Better Way to Construct the Sunflower Head", 1979).
vec2 sample_vogel_disk(int index, int count) {
    return get_circle_point(0.381966 * index) * sqrt((index + 0.5) / count);
}

// Interleaved gradient noise (Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare", 2014).
float get_gradient_noise(vec2 pixel) { return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))); }

// Sixteen evenly spaced values in every 4 by 4 block, so that a blur of that size removes the pattern.
float get_bayer_noise(ivec2 pixel) {
    int xor_bits = pixel.x ^ pixel.y;
    return (((xor_bits & 1) << 3 | (pixel.y & 1) << 2 | (xor_bits & 2) | (pixel.y & 2) >> 1) + 0.5) / 16.0;
}
