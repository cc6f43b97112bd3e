@include "common/view.glsl"
@include "atoms/molecule.glsl"
@include "atoms/visibility.glsl"

in vec3 normal;
flat in uint color;

layout(location = 0) out uvec4 atom_sample;

void main() {
    atom_sample =
        pack_atom_sample(AtomSample(get_view_distance(gl_FragCoord.z), normalize(normal), molecule.id, color));
}
