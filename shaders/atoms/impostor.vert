// Six vertices form the screen-space bounding quad of an atom or a bond, at its nearest depth.
@include "common/view.glsl"
@include "atoms/molecule.glsl"
@include "atoms/atom.glsl"

// Two bonds per texel.
layout(binding = BONDS_UNIT) uniform usampler2D bonds;

flat out vec4 start_and_radius;
flat out vec3 end;
flat out uvec2 colors;

const vec4 EMPTY_BOUNDS = vec4(1e9, 1e9, -1e9, -1e9);

// Returns the minimum and maximum slopes of a sphere's silhouette.
vec4 project_sphere(vec3 center, float radius) {
    if (view.orthographic_distance > 0.0) {
        return vec4(center.xy - radius, center.xy + radius) / view.orthographic_distance;
    }
    // The tangents from the eye (Mara and McGuire, "2D Polyhedral Bounds of a Clipped, Perspective-Projected 3D Sphere", 2013).
    float denominator = center.z * center.z - radius * radius;
    vec2 extent = radius * sqrt(center.xy * center.xy + denominator);
    return vec4(center.xy * center.z - extent, center.xy * center.z + extent) / denominator;
}

// A sphere that crosses the eye plane has an unbounded projection, so it covers the viewport unless a frustum plane
// culls it.
vec4 bound_near_sphere(vec3 center, float radius) {
    vec4 frustum = get_frustum_slopes();
    vec4 plane_distances = (center.xyxy - frustum * center.z) * inversesqrt(1.0 + frustum * frustum);
    return any(greaterThan(vec4(-plane_distances.xy, plane_distances.zw), vec4(radius))) ? EMPTY_BOUNDS : frustum;
}

void main() {
    uint item = uint(gl_VertexID) / 6u;
    #if IF_IS_BOND
    uvec4 bond_pair = texelFetch(bonds, get_list_texel(item / 2u), 0);
    uvec2 atoms = item % 2u == 0u ? bond_pair.xy : bond_pair.zw;
    Atom first = load_atom(atoms.x), second = load_atom(atoms.y);
    #else
    Atom first = load_atom(item), second = first;
    #endif
    float radius = IS_BOND ? molecule.bond_radius : first.radius;
    start_and_radius = vec4(first.center, radius);
    end = second.center;
    colors = uvec2(first.color, second.color);

    float near = get_view_distance(1.0), nearest = min(first.center.z, second.center.z) - radius;
    vec4 first_bounds = project_sphere(first.center, radius), second_bounds = project_sphere(second.center, radius);
    vec4 slopes = vec4(min(first_bounds.xy, second_bounds.xy), max(first_bounds.zw, second_bounds.zw));
    if (view.orthographic_distance == 0.0 && nearest < 0.01 * radius) {
        slopes = bound_near_sphere((first.center + second.center) / 2.0,
                                   radius + distance(first.center, second.center) / 2.0);
    }
    bool is_behind = max(first.center.z, second.center.z) + radius < near;
    bool is_visible = min(first.radius, second.radius) > 0.0 && !is_behind && slopes.x < slopes.z;

    // The corners 0, 1, 2 and 3, 2, 1, a bit for each axis.
    int corner = 3 - abs(gl_VertexID % 6 - 3);
    vec4 frustum = get_frustum_slopes();
    vec2 slope = mix(slopes.xy, slopes.zw, bvec2(corner & 1, corner & 2));
    vec2 uv = clamp((slope - frustum.xy) / (frustum.zw - frustum.xy), 0.0, 1.0);
    gl_Position =
        is_visible ? vec4(2.0 * uv - 1.0, min(get_depth_at(max(nearest, near)), 1.0), 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
