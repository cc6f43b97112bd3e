// The atoms of one copy of a unit, for a vertex shader.

layout(location = INSTANCE_ATTRIBUTE) in mat3x4 world_from_unit_rows;
// In the unit's space. Atoms whose centres are on its positive side are cut away.
layout(location = INSTANCE_ATTRIBUTE + 3) in vec4 clip_plane;
// Replaces every atom's own colour, unless it is zero.
layout(location = INSTANCE_ATTRIBUTE + 4) in float tint;

// One texel per atom: the centre in XYZ, and in W the size (high 8 bits) and the colour (low 24 bits).
layout(binding = ATOMS_UNIT) uniform usampler2D atom_list;

struct Atom {
    // In view space, with +Z forward.
    vec3 center;
    // Zero for one that is hidden.
    float radius;
    uint color;
};

ivec2 get_list_texel(uint index) { return ivec2(index % uint(LIST_WIDTH), index / uint(LIST_WIDTH)); }

vec3 to_forward_view(vec3 world_vector) { return world_vector * mat3(view.world_from_view) * vec3(1.0, 1.0, -1.0); }

Atom load_atom(uint index) {
    uvec4 record = texelFetch(atom_list, get_list_texel(index), 0);
    vec4 center = vec4(uintBitsToFloat(record.xyz), 1.0);
    float radius = dot(clip_plane, center) > 0.0 ? 0.0 : float(record.w >> 24) * molecule.radius_step;
    return Atom(to_forward_view(center * world_from_unit_rows - view.eye), radius, tint == 0.0 ? record.w : uint(tint));
}
