@extends "ray_tracing/trace.frag"
// Traces one path to estimate the bounce light in the diffuse or the specular lobe of each pixel's surface.

@section "declarations"
@include "lighting/shadow.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass { bool is_specular; int max_bounces; } pass;
layout(location = 0) out vec4 result;

// The clamp that suppresses fireflies.
const float MAX_PATH_RADIANCE = 40.0;

// Decorrelated between pixels (Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020), and low-discrepancy over
// samples (Roberts' R3 sequence).
vec3 get_random_sample(int segment) {
    uvec3 v = uvec3(gl_FragCoord.xy + view.tile_origin, segment) * 1664525u + 1013904223u;
    for (int round_index = 0; round_index < 2; round_index++) {
        v.x += v.y * v.z;
        v.y += v.z * v.x;
        v.z += v.x * v.y;
        v ^= v >> 16;
    }
    return fract(vec3(v >> 8) / 16777216.0 + vec3(0.8191725, 0.6710436, 0.5497005) * rays.sample_index);
}

// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
vec3 sample_ggx_reflection(vec3 normal, vec3 toward_viewer, float roughness, vec2 xi) {
    mat3 frame = build_orthonormal_basis(normal);
    vec3 stretch = vec3(vec2(max(square(roughness), 1e-3)), 1.0), view_direction = toward_viewer * frame;
    view_direction = normalize(vec3(view_direction.xy, max(view_direction.z, 1e-3)) * stretch);
    float height = 1.0 - xi.x * (1.0 + view_direction.z);
    vec3 half_vector = vec3(get_circle_point(xi.y) * sqrt(saturate(1.0 - square(height))), height) + view_direction;
    vec3 reflected = reflect(-toward_viewer, frame * safe_normalize(half_vector * stretch));
    // A direction below the surface is mirrored, to approximate a second microfacet reflection.
    return dot(reflected, normal) < 0.0 ? reflect(reflected, normal) : reflected;
}

vec3 sample_lobe(bool is_glossy, vec3 normal, vec3 toward_viewer, float roughness, vec2 xi) {
    return is_glossy ? sample_ggx_reflection(normal, toward_viewer, roughness, xi)
                     : sample_cosine_hemisphere(normal, xi);
}

vec3 evaluate_direct_lighting(Surface surface, Lobes lobes) {
    vec3 radiance = vec3(0.0);
    for (int index = 0; index < LIGHT_COUNT; index++) {
        Beam beam = beam_at(lights[index], surface.position);
        float visibility = evaluate_shadow_map(index, beam, surface.position, surface.face_normal, NO_ROTATION);
        radiance += evaluate_bsdf(surface, lobes, beam) * beam.illuminance * visibility;
    }
    return radiance;
}

struct Path {
    vec3 origin, direction;
    // The fraction of the radiance along the ray that reaches the pixel's surface.
    vec3 throughput;
    // The contribution if the ray misses: the last surface is treated as unoccluded, and lit by the noise-free
    // prefiltered environment. It is zero for the pixel's own surface, which the shading pass lights.
    vec3 miss_radiance;
    int bounce_count;
};

// Samples transmission, specular or diffuse reflection, with probabilities proportional to their albedos.
void extend_path(inout Path path, Surface surface, Lobes lobes, vec3 random) {
    vec3 transmittance = HAS_TRANSPARENCY ? get_surface_transmittance(surface, lobes) : vec3(0.0);
    vec3 probabilities = vec3(max3(transmittance), surface.opacity * vec2(max3(lobes.specular), max3(lobes.diffuse)));
    probabilities /= probabilities.x + probabilities.y + probabilities.z + 1e-9;
    if (random.z < probabilities.x) {
        path.throughput *= transmittance / probabilities.x;
        path.miss_radiance *= transmittance / probabilities.x;
        path.origin = surface.position + path.direction * RAY_OFFSET;
        return;
    }
    bool is_glossy = random.z < probabilities.x + probabilities.y;
    vec3 normal = surface.normal;
    vec3 reflection = get_dominant_reflection(surface.toward_viewer, normal, surface.roughness);
    vec3 ibl_radiance = lobes.specular * specular_environment(reflection, surface.roughness)
                      + lobes.diffuse * diffuse_environment(normal);
    path.miss_radiance = path.throughput * surface.opacity * ibl_radiance / max(1.0 - probabilities.x, 1e-6);
    path.throughput *=
        surface.opacity * (is_glossy ? lobes.specular / probabilities.y : lobes.diffuse / max(probabilities.z, 1e-6));
    vec3 direction = sample_lobe(is_glossy, normal, surface.toward_viewer, surface.roughness, random.xy);
    path.direction = clamp_to_hemisphere(direction, surface.face_normal);
    path.origin = surface.position + surface.face_normal * RAY_OFFSET;
    path.bounce_count++;
}
@endsection

@section "main"
    vec3 view_direction = toward_viewer(gbuffer.offset);
    vec3 direction =
        sample_lobe(pass.is_specular, gbuffer.normal, view_direction, gbuffer.roughness, get_stratified_sample());
    direction = clamp_to_hemisphere(direction, gbuffer.face_normal);
    Path path = Path(get_ray_origin(gbuffer, gbuffer.face_normal), direction, vec3(1.0), vec3(0.0), 0);
    // On llvmpipe, pixels that failed the depth test still run in their SIMD lanes, so their rays get zero length.
    bool is_model = gbuffer.face_normal != vec3(0.0) && gbuffer.roughness >= 0.0;
    float max_distance =
        is_model && !(pass.is_specular && gbuffer.roughness > FULLY_ROUGH_THRESHOLD) ? MAX_RAY_DISTANCE : 0.0;

    result = vec4(0.0);
    for (int segment = 0; segment < pass.max_bounces + MAX_TRANSPARENT_HITS && path.bounce_count < pass.max_bounces;
         segment++) {
        Hit hit = intersect_scene(path.origin, path.direction, max_distance, false);
        if (hit.triangle == NO_TRIANGLE) {
            result.a = path.bounce_count == 0 ? luminance(path.throughput) : 0.0;
            break;
        }
        Surface surface = evaluate_hit_surface(hit, path.origin, path.direction);
        // A sharp highlight in a reflection is much smaller than a pixel, and would only add variance (Kaplanyan and
        // Dachsbacher, "Path Space Regularization for Holistic and Robust Light Transport", 2013).
        surface.roughness =
            max(surface.roughness, pass.is_specular ? max(gbuffer.roughness, 0.3) : FULLY_ROUGH_THRESHOLD);
        Lobes lobes = split_into_lobes(surface);
        result.rgb += path.throughput * surface.opacity * (surface.emissive + evaluate_direct_lighting(surface, lobes));
        extend_path(path, surface, lobes, get_random_sample(segment));
    }
    // A path that reaches the bounce limit is treated as a miss, so that high-albedo cavities keep their energy and
    // closed rooms are not black.
    vec3 radiance = max(result.rgb + path.miss_radiance, 0.0);
    result.rgb = radiance / max(max3(radiance) / (MAX_PATH_RADIANCE * max(environment.intensity, 1.0)), 1.0);
@endsection
