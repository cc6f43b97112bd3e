// Reconstructs vertex attributes from the visibility buffer, and builds a `Surface` from them.
@include "atoms/visibility.glsl"

@include "atoms/molecule.glsl"

#if SAMPLE_COUNT > 1
layout(binding = ATOMS_UNIT) uniform usampler2DMS visibility_buffer;
uvec4 fetch_visibility() { return texelFetch(visibility_buffer, ivec2(gl_FragCoord.xy), gl_SampleID); }
#else
layout(binding = ATOMS_UNIT) uniform usampler2D visibility_buffer;
uvec4 fetch_visibility() { return texelFetch(visibility_buffer, ivec2(gl_FragCoord.xy), 0); }
#endif

// Whether the sample shows an atom of this molecule.
bool is_atom_visible;

#if IF_HAS_OCCLUSION_VOLUME
// The unoccluded fraction of the full sphere of directions, which is 0.5 just above a flat surface.
layout(binding = OCCLUSION_VOLUME_UNIT) uniform sampler3D occlusion_volume;

float sample_occlusion_volume(vec3 position, vec3 normal) {
    float fraction = textureLod(occlusion_volume,
        vec4(position + normal * molecule.cell_size, 1.0) * molecule.volume_from_world_rows, 0.0).r;
    return pow(clamp(1.7 * fraction, 1e-3, 1.0), 1.5);
}
#else
float sample_occlusion_volume(vec3 position, vec3 normal) { return 1.0; }
#endif

// A diverging ramp from blue to red, in sRGB.
vec3 evaluate_color_ramp(float fraction) {
    const vec3 STOPS[5] =
        {{0.2, 0.3, 0.68}, {0.28, 0.66, 0.78}, {0.94, 0.9, 0.72}, {0.95, 0.6, 0.24}, {0.8, 0.22, 0.2}};
    vec3 color = STOPS[0];
    for (int stop = 1; stop < 5; stop++) color = mix(color, STOPS[stop], saturate(4.0 * fraction - stop + 1.0));
    return color;
}

vec3 get_stored_color(vec3 stored, vec3 position) { return stored; }
vec3 get_ramp_color(vec3 stored, vec3 position) { return evaluate_color_ramp(stored.b); }
vec3 get_distance_color(vec3 stored, vec3 position) {
    return evaluate_color_ramp((distance(position, molecule.center) - molecule.ramp_distances.x)
                               / (molecule.ramp_distances.y - molecule.ramp_distances.x));
}

Surface get_fragment_surface() {
    AtomSample atom_sample = unpack_atom_sample(fetch_visibility());
    is_atom_visible = atom_sample.molecule_id == molecule.id;

    vertex.offset =
        mat3(view.world_from_view) * get_view_position(get_sample_position(), atom_sample.distance);
    vertex.normal = mat3(view.world_from_view) * (atom_sample.normal * vec3(1.0, 1.0, -1.0));
    vertex.tangent = vec4(cross(UP, vertex.normal), 1.0);
    vec3 encoded = ATOM_COLOR(unpackUnorm4x8(atom_sample.color).bgr, view.eye + vertex.offset);
    vertex.color = vec4(mix(encoded / 12.92, pow((encoded + 0.055) / 1.055, vec3(2.4)), step(0.04045, encoded)), 1.0);
    vertex.uv0 = vec2(0.0);
    vertex.scale = vertex.inverse_object_scale = 1.0;
    vertex.material_index = 0;

    Surface surface = evaluate_material();
    surface.face_normal = surface.normal;
    surface.occlusion = sample_occlusion_volume(surface.position, surface.normal);
    return surface;
}
