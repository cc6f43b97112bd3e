layout(std140, binding = PASS_BLOCK) uniform Molecule {
    mat3x4 volume_from_world_rows;
    vec3 center;
    // The molecule's nonzero ID in the visibility buffer.
    uint id;
    // From the centre to the two ends of the colour ramp.
    vec2 ramp_distances;
    // The side of a cell of the ambient occlusion volume.
    float cell_size;
    float max_atom_radius;
    // The radius for each unit of an atom's size.
    float radius_step;
    float bond_radius;
} molecule;
