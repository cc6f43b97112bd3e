// Draws each atom as a UV sphere. Each latitude band is a triangle strip, with a degenerate vertex at either end.
@include "common/math.glsl"
@include "common/view.glsl"
@include "atoms/molecule.glsl"
@include "atoms/atom.glsl"

out vec3 normal;
flat out uint color;

// A repeated vertex must have exactly the same position, so that its triangles are degenerate.
invariant gl_Position;

void main() {
    const int BAND_VERTICES = 2 * SPHERE_BANDS + 4;
    int band = gl_VertexID / BAND_VERTICES, strip_index = clamp(gl_VertexID % BAND_VERTICES - 1, 0, BAND_VERTICES - 3);
    Atom atom = load_atom(uint(band / SPHERE_BANDS));
    vec2 polar = get_circle_point(0.5 * (band % SPHERE_BANDS + strip_index % 2) / SPHERE_BANDS);
    vec2 radial = get_circle_point(float(strip_index / 2 % SPHERE_BANDS) / SPHERE_BANDS) * polar.y;
    normal = normalize(to_forward_view(vec4(radial.x, polar.x, radial.y, 0.0) * world_from_unit_rows));
    color = atom.color;
    vec3 offset = mat3(view.world_from_view) * ((atom.center + atom.radius * normal) * vec3(1.0, 1.0, -1.0));
    gl_Position = view.clip_from_offset * vec4(offset, 1.0);
}
