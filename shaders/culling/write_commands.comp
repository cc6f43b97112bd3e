// Writes the draw command that starts at one task, at its rank among those of its batch.
@include "culling/inputs.glsl"

struct DrawCommand { uint index_count, instance_count, first_index, base_vertex, base_instance; };

layout(std430, binding = 5) writeonly buffer Commands { DrawCommand commands[]; };
#if IF_HAS_COMMAND_COUNTS
layout(std430, binding = 6) writeonly buffer CommandCounts { uint command_counts[]; };
#endif

uint find_batch(uint task) {
    uint low = 0u, high = pass.batch_count;
    while (high - low > 1u) {
        uint middle = (low + high) / 2u;
        if (batches[middle].x <= task) low = middle; else high = middle;
    }
    return low;
}

uint count_commands_before(uint task) {
    return masks[task / 32u].first_command + bitCount(masks[task / 32u].command_starts & (1u << task % 32u) - 1u);
}

void main() {
    uint task = get_invocation_index();
    if (task >= pass.task_count) return;
    uint batch = find_batch(task), first_task = batches[batch].x, first_slot = batches[batch].y;
    uint capacity = batches[batch + 1u].y - first_slot, first_command = count_commands_before(first_task);
    uint command_count = min(count_commands_before(batches[batch + 1u].x) - first_command, capacity);
    #if IF_HAS_COMMAND_COUNTS
    if (task == first_task) command_counts[batch] = command_count;
    #else
    // The driver reads every slot, so each task empties its own if that is unused.
    uint slot = task - first_task;
    if (slot >= command_count && slot < capacity) commands[first_slot + slot] = DrawCommand(0u, 0u, 0u, 0u, 0u);
    #endif

    TaskMasks word = masks[task / 32u];
    uint shift = task % 32u, rank = count_commands_before(task) - first_command;
    if ((word.command_starts >> shift & 1u) == 0u || rank >= command_count) return;
    // The clusters of an instance are consecutive in the index buffer.
    uint continuations = (word.drawn & ~word.command_starts) >> shift >> 1;
    uint instance = find_instance(task), first = get_cluster_index(task, instance), last = first + findLSB(~continuations);
    uint index_count = clusters[last].first_index + clusters[last].index_count - clusters[first].first_index;
    commands[first_slot + rank] = DrawCommand(index_count, 1u, clusters[first].first_index, instances[instance].base_vertex, instance);
}
