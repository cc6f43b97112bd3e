@extends "ray_tracing/trace.frag"
// Traces the visibility of the environment and of each light from each pixel's surface.

@section "declarations"
layout(binding = IMPORTANCE_SAMPLES_UNIT) uniform sampler2D importance_samples;
layout(location = 0) out vec4 ibl_visibility;
layout(location = 1) out vec4 light_visibility;

vec3 trace_transmittance(vec3 origin, vec3 direction, float max_distance) {
    vec3 transmittance = vec3(1.0);
    for (int hit_index = 0; hit_index <= MAX_TRANSPARENT_HITS; hit_index++) {
        Hit hit = intersect_scene(origin, direction, max_distance, !HAS_TRANSPARENCY);
        if (hit.triangle == NO_TRIANGLE) break;
        if (!HAS_TRANSPARENCY) return vec3(0.0);
        Surface surface = evaluate_hit_surface(hit, origin, direction);
        transmittance *= get_surface_transmittance(surface, split_into_lobes(surface));
        if (max3(transmittance) < 0.01) break;
        origin = surface.position + direction * RAY_OFFSET;
        max_distance -= hit.distance;
    }
    return transmittance;
}

// Resamples directions that are distributed by the environment's radiance, with the cosine to `normal` as the weight
// (Talbot et al., "Importance Resampling for Global Illumination", 2005). Returns the direction, and its weight in W.
vec4 sample_environment_direction(vec3 normal, vec2 xi) {
    const int CANDIDATE_COUNT = 8;
    vec3 selected = sample_cosine_hemisphere(normal, xi);
    float weight_sum = 0.02, random = xi.y;
    for (int candidate = 0; candidate < CANDIDATE_COUNT; candidate++) {
        int index = int((candidate + xi.x) / CANDIDATE_COUNT * textureSize(importance_samples, 0).x);
        vec3 direction = texelFetch(importance_samples, ivec2(index, 0), 0).xyz;
        direction.xz = rotate(direction.xz, environment.rotation * vec2(1.0, -1.0));
        float weight = saturate(dot(direction, normal)), probability = weight / (weight_sum += weight);
        // The random number is rescaled after each decision, and reused for the next.
        if (random < probability) selected = direction;
        random = random < probability ? random / probability : (random - probability) / (1.0 - probability);
    }
    return vec4(selected, weight_sum);
}
@endsection

@section "main"
    vec2 xi = get_stratified_sample();
    bool has_surface = gbuffer.face_normal != vec3(0.0);
    vec4 ibl_sample = sample_environment_direction(gbuffer.normal, xi);
    ibl_visibility = light_visibility = vec4(1.0);
    // Index -1 is the environment. It shares the loop with the lights, so that BVH traversal is inlined only once.
    for (int index = HAS_TRACED_INDIRECT ? -1 : 0; index < TRACED_LIGHT_COUNT; index++) {
        Light light = lights[max(index, 0)];
        Beam beam = beam_at(light, view.eye + gbuffer.offset);
        vec2 disk_point = get_circle_point(xi.y) * sqrt(xi.x) * beam.angular_radius;
        vec3 direction =
            index < 0 ? ibl_sample.xyz : build_orthonormal_basis(beam.toward_light) * normalize(vec3(disk_point, 1.0));
        float max_distance = index < 0 || light.is_local == 0.0 ? MAX_RAY_DISTANCE : beam.distance * 0.999;
        // A light behind the surface contributes only by transmission, and its ray starts on that side.
        bool is_backlit = index >= 0 && dot(beam.toward_light, gbuffer.normal) < 0.0;
        bool needs_ray = has_surface && (!is_backlit || HAS_TRANSLUCENCY);
        vec3 offset_normal = is_backlit ? -gbuffer.face_normal : gbuffer.face_normal;
        vec3 transmittance = trace_transmittance(get_ray_origin(gbuffer, offset_normal),
            clamp_to_hemisphere(direction, offset_normal), needs_ray ? max_distance : 0.0);
        if (index < 0) ibl_visibility = vec4(transmittance, 1.0) * ibl_sample.w;
        light_visibility =
            mix(light_visibility, vec4(luminance(transmittance)), equal(ivec4(index), ivec4(0, 1, 2, 3)));
    }
@endsection
