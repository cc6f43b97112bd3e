// The atom or bond at a sample, packed into one `uvec4`. A zero texel means no atom.
// Before shading, atoms are in a view space with +Z forward.
struct AtomSample {
    float distance;
    vec3 normal;
    // Starts at 1.
    uint molecule_id;
    // 0xrrggbb.
    uint color;
};

uvec4 pack_atom_sample(AtomSample atom_sample) {
    uint z_and_id = packSnorm2x16(vec2(atom_sample.normal.z, 0.0)) | atom_sample.molecule_id << 16;
    return uvec4(floatBitsToUint(atom_sample.distance), packSnorm2x16(atom_sample.normal.xy), z_and_id,
                 atom_sample.color);
}

AtomSample unpack_atom_sample(uvec4 texel) {
    return AtomSample(uintBitsToFloat(texel.x), vec3(unpackSnorm2x16(texel.y), unpackSnorm2x16(texel.z).x),
                      texel.z >> 16, texel.w);
}

// In pixels. With MSAA atoms are intersected and shaded for each sample, since their edges are not those of triangles.
vec2 get_sample_position() {
    #if SAMPLE_COUNT > 1
    return floor(gl_FragCoord.xy) + gl_SamplePosition;
    #else
    return gl_FragCoord.xy;
    #endif
}
