layout(local_size_x = WORKGROUP_SIZE) in;

// A large dispatch is split into rows of workgroups, so the index may exceed the item count.
uint get_invocation_index() {
    return gl_GlobalInvocationID.y * gl_NumWorkGroups.x * WORKGROUP_SIZE + gl_GlobalInvocationID.x;
}
