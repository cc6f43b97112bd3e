// Percentage-closer soft shadows (Fernando, 2005). Taps lie in the plane of the receiving triangle, so a filter of any
// width causes no self-shadowing and needs no depth bias that would detach the shadow.

// The penumbra stops widening at this distance between blocker and receiver.
const float MAX_BLOCKER_DISTANCE = 2.0;
// Used when the blocker search is disabled or finds no blocker.
const float DEFAULT_BLOCKER_DISTANCE = 0.12;

#if IF_HAS_SHADOW_MAPS
layout(binding = SHADOW_UNIT) uniform sampler2DArrayShadow shadow_map;
layout(binding = SHADOW_DEPTH_UNIT) uniform sampler2DArray shadow_depths;

// In the order of OpenGL's cube faces.
float get_cube_face(vec3 direction) {
    vec3 magnitude = abs(direction), faces = vec3(0.0, 2.0, 4.0) + step(direction, vec3(0.0));
    return magnitude.x >= max3(magnitude) ? faces.x : magnitude.y >= magnitude.z ? faces.y : faces.z;
}

// Beyond the far plane and behind the light, the depth is clamped to the clear value.
vec3 get_shadow_coordinates(vec4 clip) {
    return vec3(clip.xy / max(clip.w, 1e-6) * 0.5 + 0.5, max(clip.z / clip.w, 0.0));
}

// Returns the unoccluded fraction of light `index` at `position`. `rotation` is the kernel's cosine and sine.
float evaluate_shadow_map(int index, Beam beam, vec3 position, vec3 face_normal, vec2 rotation) {
    if (index >= SHADOWED_LIGHT_COUNT) return 1.0;
    Light light = lights[index];
    float face = light.has_shadow_cube * get_cube_face(-beam.toward_light);
    float layer = HAS_SHADOW_CUBES ? light.first_shadow_layer + face : index;
    mat4 clip_from_world = shadow_from_world[int(layer)];
    float texel_size = light.shadow_texel * beam.distance;
    mat3 receiver_basis =
        build_orthonormal_basis(dot(face_normal, beam.toward_light) < 0.0 ? -face_normal : face_normal);
    vec4 center = clip_from_world * vec4(position + receiver_basis[2] * 1.5 * texel_size, 1.0);
    #ifdef IS_TRANSPARENCY_TAIL
    // The layers in front attenuate these fragments, so one bilinear tap is enough.
    vec3 center_coordinates = get_shadow_coordinates(center);
    return texture(shadow_map, vec4(center_coordinates.xy, layer, center_coordinates.z));
    #endif
    // Offsetting outer taps along the normal prevents self-shadowing on concave surfaces.
    mat3x4 clip_from_kernel =
        mat3x4(clip_from_world) * mat3(receiver_basis[0], receiver_basis[1], receiver_basis[2] * 0.15);

    float weight_sum = 1e-3, distance_sum = DEFAULT_BLOCKER_DISTANCE * weight_sum;
    for (int tap = 0; tap < SHADOW_SEARCH_TAPS; tap++) {
        // Taps are denser near the centre, where blockers contribute most.
        vec2 point = rotate(sample_vogel_disk(tap, SHADOW_SEARCH_TAPS), rotation);
        float search_radius = length(point) * beam.angular_radius * MAX_BLOCKER_DISTANCE;
        vec4 clip = center + clip_from_kernel * vec3(point, length(point)) * search_radius;
        vec3 coordinates = get_shadow_coordinates(clip);
        float stored_depth = textureLod(shadow_depths, vec3(coordinates.xy, layer), 0.0).r;
        float distance_per_depth = mix(light.shadow_depth_range, clip.w / max(stored_depth, 1e-6), light.is_local);
        float blocker_distance = (stored_depth - clip.z / clip.w) * distance_per_depth;
        float weight = stored_depth > coordinates.z ? 1.0 / (1.0 + tap) : 0.0;
        distance_sum += weight * min(blocker_distance, MAX_BLOCKER_DISTANCE);
        weight_sum += weight;
    }

    float penumbra_radius = max(distance_sum / weight_sum * beam.angular_radius, texel_size);
    float visibility = 0.0;
    for (int tap = 0; tap < SHADOW_FILTER_TAPS; tap++) {
        vec2 point = rotate(sample_vogel_disk(tap, SHADOW_FILTER_TAPS), rotation);
        vec3 coordinates =
            get_shadow_coordinates(center + clip_from_kernel * vec3(point, length(point)) * penumbra_radius);
        visibility += texture(shadow_map, vec4(coordinates.xy, layer, coordinates.z));
    }
    return visibility / SHADOW_FILTER_TAPS;
}
#else
float evaluate_shadow_map(int index, Beam beam, vec3 position, vec3 face_normal, vec2 rotation) { return 1.0; }
#endif
