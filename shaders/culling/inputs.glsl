// The buffers of one draw set. A task is one cluster of one instance; tasks are numbered in the order of the instances.
@include "common/workgroup.glsl"

struct Instance {
    mat3x4 world_from_mesh_rows;
    vec4 shader_parameters[2];
    // A box that replaces the bounds of every cluster, if the instance is deformed.
    vec3 deformed_center;    uint is_deformed;
    vec3 deformed_half_size; uint base_vertex;
    uint mesh_index;
    // How far the geometry extends beyond its bounds: as a fraction of the image height, and in world units.
    float screen_padding, world_padding;
};

// It is selected where its own group is too coarse to be replaced, and the group that it simplifies is replaced.
struct Cluster {
    // A box and a sphere with one centre.
    vec3 center;    float radius;
    vec3 half_size; uint first_index;
    vec4 group_sphere, source_sphere;
    // `source_error` is negative at full detail.
    float group_error, source_error;
    uint index_count;
};

// A bit for each of 32 tasks.
struct TaskMasks {
    // Those that this phase draws.
    uint drawn;
    // Those that start a command. A command covers a run of drawn clusters of one instance.
    uint command_starts;
    // Those that passed the last occlusion test.
    uint visible;
    // The number of commands that start before these tasks.
    uint first_command;
};

layout(std140, binding = PASS_BLOCK) uniform Pass {
    uint task_count, instance_count, batch_count;
    // In pixels.
    float lod_tolerance;
} pass;
layout(std430, binding = 0) readonly buffer Instances { Instance instances[]; };
// The first task and the first cluster of each instance.
layout(std430, binding = 1) readonly buffer InstanceTasks { uvec2 instance_tasks[]; };
layout(std430, binding = 2) readonly buffer Clusters { Cluster clusters[]; };
// The first task and the first command slot of each batch, and of one past the last.
layout(std430, binding = 3) readonly buffer Batches { uvec2 batches[]; };
layout(std430, binding = 4) buffer Masks { TaskMasks masks[]; };

uint find_instance(uint task) {
    uint low = 0u, high = pass.instance_count;
    while (high - low > 1u) {
        uint middle = (low + high) / 2u;
        if (instance_tasks[middle].x <= task) low = middle; else high = middle;
    }
    return low;
}

uint get_cluster_index(uint task, uint instance) { return instance_tasks[instance].y + task - instance_tasks[instance].x; }
