// Selects the level of detail of one task, and tests it against the frustum and the depth pyramid.
@include "common/view.glsl"
@include "culling/inputs.glsl"

#define FRUSTUM_PHASE 0
#define EARLY_PHASE 1
#define LATE_PHASE 2
#define VISIBLE_PHASE 3

// Bounds are moved nearer by this fraction, so that rounding never lets a flat surface occlude itself.
const float DEPTH_BIAS = 1e-3;
const uint WORD_COUNT = WORKGROUP_SIZE / 32;

shared uint passed_words[WORD_COUNT], instance_start_words[WORD_COUNT];

#if PHASE == LATE_PHASE
layout(binding = SOURCE_UNIT) uniform sampler2D depth_pyramid;

// Reads the finest level at which the rectangle spans at most four texels a side.
bool is_occluded(vec2 min_pixel, vec2 max_pixel, float depth) {
    ivec2 first = ivec2(clamp(min_pixel, vec2(0.0), view.size - 1.0)), last = ivec2(clamp(max_pixel, vec2(0.0), view.size - 1.0));
    int span = max(last.x - first.x, last.y - first.y);
    int level = min(max(findMSB(max(span - 1, 0) / 3), 0), textureQueryLevels(depth_pyramid) - 1);
    first >>= level + 1;
    last >>= level + 1;
    float farthest = 1.0;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) farthest = min(farthest, texelFetch(depth_pyramid, ivec2(x, y), level).r);
    }
    return farthest > depth;
}
#else
bool is_occluded(vec2 min_pixel, vec2 max_pixel, float depth) { return false; }
#endif

// The largest error, in the mesh's units, that is within the tolerance anywhere in `sphere`.
float compute_max_error(vec4 sphere, mat4x3 view_from_mesh, float max_scale) {
    float distance = length(view_from_mesh * vec4(sphere.xyz, 1.0)) - sphere.w * max_scale;
    float pixel_size = min(view.slope_from_pixel.x, view.slope_from_pixel.y) * get_slope_scale(distance);
    return max(pass.lod_tolerance * pixel_size / max_scale, 0.0);
}

// `center` and `half_size` are a box in view space.
bool is_box_visible(vec3 center, vec3 half_size, float pixel_padding) {
    vec3 low = center - half_size, high = center + half_size;
    float near = get_view_distance(1.0), nearest = -high.z - DEPTH_BIAS * (1.0 + abs(high.z));
    if (-low.z < near) return false;
    vec2 scales = vec2(get_slope_scale(max(-high.z, near)), get_slope_scale(-low.z));
    vec4 slopes = vec4(min(low.xy / scales.x, low.xy / scales.y), max(high.xy / scales.x, high.xy / scales.y));
    vec4 pixels = (slopes - view.slope_from_pixel.zwzw) / view.slope_from_pixel.xyxy + pixel_padding * vec4(-1.0, -1.0, 1.0, 1.0);
    if (any(lessThan(pixels.zw, vec2(0.0))) || any(greaterThan(pixels.xy, view.size))) return false;
    return !is_occluded(pixels.xy, pixels.zw, get_depth_at(max(nearest, near)));
}

bool test_task(Instance instance, Cluster cluster) {
    mat4x3 view_from_mesh = transpose(instance.world_from_mesh_rows);
    view_from_mesh[3] -= view.eye;
    view_from_mesh = transpose(mat3(view.world_from_view)) * view_from_mesh;
    // Gershgorin's bound on the largest eigenvalue, which is exact unless the instance is sheared.
    mat3 axes = mat3(view_from_mesh), gram_matrix = transpose(axes) * axes;
    vec3 row_sums = abs(gram_matrix[0]) + abs(gram_matrix[1]) + abs(gram_matrix[2]);
    float max_scale = sqrt(max(row_sums.x, max(row_sums.y, row_sums.z)));

    if (instance.is_deformed != 0u) {
        cluster.center = instance.deformed_center;
        cluster.half_size = instance.deformed_half_size;
        cluster.radius = length(cluster.half_size);
        cluster.group_sphere = cluster.source_sphere = vec4(cluster.center, cluster.radius);
    }
    // A group is tested by its own clusters and by those that replace it, and both must get the same answer.
    precise float group_limit = compute_max_error(cluster.group_sphere, view_from_mesh, max_scale);
    precise float source_limit = compute_max_error(cluster.source_sphere, view_from_mesh, max_scale);
    if (cluster.group_error < group_limit || !(cluster.source_error < source_limit)) return false;

    vec3 half_size = mat3(abs(axes[0]), abs(axes[1]), abs(axes[2])) * cluster.half_size;
    half_size = min(half_size, cluster.radius * max_scale) + instance.world_padding;
    return is_box_visible(view_from_mesh * vec4(cluster.center, 1.0), half_size, 1.0 + instance.screen_padding * view.image_size.y);
}

void main() {
    uint task = get_invocation_index(), local_word = gl_LocalInvocationIndex / 32u, bit = 1u << task % 32u;
    if (bit == 1u) passed_words[local_word] = instance_start_words[local_word] = 0u;
    barrier();
    if (task < pass.task_count) {
        uint instance = find_instance(task);
        bool passes = PHASE == FRUSTUM_PHASE || PHASE == LATE_PHASE || (masks[task / 32u].visible & bit) != 0u;
        if (passes && PHASE != VISIBLE_PHASE) passes = test_task(instances[instance], clusters[get_cluster_index(task, instance)]);
        if (passes) atomicOr(passed_words[local_word], bit);
        if (task == instance_tasks[instance].x) atomicOr(instance_start_words[local_word], bit);
    }
    barrier();
    if (bit != 1u || task > pass.task_count) return;

    uint word = task / 32u, drawn = passed_words[local_word];
    if (PHASE == LATE_PHASE) {
        masks[word].visible = drawn;
        drawn &= ~masks[word].drawn;
    }
    masks[word].drawn = drawn;
    masks[word].command_starts = drawn & (~(drawn << 1) | instance_start_words[local_word]);
}
