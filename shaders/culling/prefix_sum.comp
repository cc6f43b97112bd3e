// One workgroup counts the commands that start before each word of tasks. Each invocation takes a run of words.
@include "culling/inputs.glsl"

shared uint run_totals[WORKGROUP_SIZE];

void main() {
    uint word_count = pass.task_count / 32u + 1u, run_length = (word_count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
    uint first_word = gl_LocalInvocationIndex * run_length, end_word = min(first_word + run_length, word_count);
    uint count = 0u;
    for (uint word = first_word; word < end_word; word++) count += bitCount(masks[word].command_starts);
    run_totals[gl_LocalInvocationIndex] = count;
    barrier();

    count = 0u;
    for (uint run = 0u; run < gl_LocalInvocationIndex; run++) count += run_totals[run];
    for (uint word = first_word; word < end_word; word++) {
        masks[word].first_command = count;
        count += bitCount(masks[word].command_starts);
    }
}
