// Ray intersection with the scene's BVH. `src/render/opengl/ray_tracing/bvh.rs` defines the data layout.
@include "common/section.glsl"

layout(std140, binding = RAYS_BLOCK) uniform Rays {
    // Node bounds are quantized to multiples of `cell_size` from this position.
    vec3 grid_origin;
    uint node_count;
    vec3 cell_size;
    uint sample_index;
} rays;

layout(binding = NODES_UNIT) uniform usampler2D nodes;
layout(binding = TRIANGLES_UNIT) uniform usampler2D triangles;

const uint NO_TRIANGLE = ~0u;
const float MAX_RAY_DISTANCE = 1e9;

struct Hit {
    uint triangle;
    float distance;
    // The weights of the second and third vertices.
    vec2 barycentrics;
};

ivec2 get_list_texel(uint index) { return ivec2(index % LIST_WIDTH, index / LIST_WIDTH); }
uvec4 fetch_triangle_row(uint triangle, uint row) {
    return texelFetch(triangles, get_list_texel(4u * triangle + row), 0);
}

// Möller and Trumbore, "Fast, Minimum Storage Ray-Triangle Intersection", 1997.
void intersect_triangle(uint triangle, vec3 origin, vec3 direction, inout Hit hit) {
    vec3 from_vertex = origin - uintBitsToFloat(fetch_triangle_row(triangle, 0u).xyz);
    vec3 first_edge = uintBitsToFloat(fetch_triangle_row(triangle, 1u).xyz);
    vec3 second_edge = uintBitsToFloat(fetch_triangle_row(triangle, 2u).xyz);
    vec3 p = cross(direction, second_edge), q = cross(from_vertex, first_edge);
    vec3 uvt = vec3(dot(from_vertex, p), dot(direction, q), dot(second_edge, q)) / dot(first_edge, p);
    bool is_inside = uvt.x > -1e-5 && uvt.y > -1e-5 && uvt.x + uvt.y < 1.00001;
    if (is_inside && uvt.z > 0.0 && uvt.z < hit.distance) hit = Hit(triangle, uvt.z, uvt.xy);
}

// Stackless traversal: nodes are in depth-first order, and each interior node stores the end index of its subtree
// (Smits, "Efficiency Issues for Ray Tracing", 1998). Leaves are tested in a separate loop, so that the rays of a SIMD
// group test their triangles together.
Hit traverse_bvh(vec3 origin, vec3 direction, float max_distance, bool is_any_hit) {
    vec3 inverse_direction = 1.0 / mix(direction, vec3(1e-12), lessThan(abs(direction), vec3(1e-12)));
    vec3 t_per_cell = rays.cell_size * inverse_direction, t_at_origin = (rays.grid_origin - origin) * inverse_direction;
    Hit hit = Hit(NO_TRIANGLE, max_distance, vec2(0.0));
    // A NaN direction would intersect every box.
    uint node = max_distance > 0.0 && dot(direction, direction) > 0.5 ? 0u : rays.node_count;
    do {
        uint leaf = 0u;
        do {
            uvec4 box = texelFetch(nodes, get_list_texel(min(node, rays.node_count - 1u)), 0);
            vec3 t_low = vec3(ivec3(box.xyz & 0xffffu)) * t_per_cell + t_at_origin;
            vec3 t_high = vec3(ivec3(box.xyz >> 16)) * t_per_cell + t_at_origin;
            float t_entry = max(max3(min(t_low, t_high)), 0.0), t_exit = min(-max3(-max(t_low, t_high)), hit.distance);
            bool is_box_hit = t_entry <= t_exit && node < rays.node_count;
            bool is_leaf = box.w >= 1u << 29;
            leaf = is_box_hit && is_leaf ? box.w : 0u;
            node = is_box_hit || is_leaf ? node + 1u : box.w;
        } while (leaf == 0u && node < rays.node_count);
        // The top three bits are the leaf's triangle count, and the other bits are the index of its first triangle.
        for (; leaf >= 1u << 29; leaf += 1u - (1u << 29)) {
            intersect_triangle(leaf & 0x1fffffffu, origin, direction, hit);
        }
    } while (node < rays.node_count && !(is_any_hit && hit.triangle != NO_TRIANGLE));
    return hit;
}

#ifdef HAS_SECTION
Hit intersect_scene(vec3 origin, vec3 direction, float max_distance, bool is_any_hit) {
    // Clips the ray to the interval from `start` to `end` behind the plane. A parallel ray gets a tiny positive slope.
    float height = dot(section.plane, vec4(origin, 1.0)), slope = dot(section.plane.xyz, direction);
    bool is_descending = slope < -1e-9;
    float plane_distance = -height / (is_descending ? slope : max(slope, 1e-9));
    float start = is_descending ? max(plane_distance, 0.0) : 0.0;
    float end = is_descending ? max_distance : min(max_distance, plane_distance);
    Hit hit = traverse_bvh(origin + direction * start, direction, end - start, is_any_hit);
    hit.distance = hit.triangle == NO_TRIANGLE ? max_distance : start + hit.distance;
    return hit;
}
#else
#define intersect_scene traverse_bvh
#endif
