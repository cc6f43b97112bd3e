// Intersects the pixel's ray with the sphere of an atom or the cylinder of a bond.
@include "common/view.glsl"
@include "atoms/molecule.glsl"
@include "atoms/visibility.glsl"

flat in vec4 start_and_radius;
flat in vec3 end;
flat in uvec2 colors;

layout(location = 0) out uvec4 atom_sample;
// Never nearer than the quad, which lets a GPU keep its early depth test.
layout(depth_less) out float gl_FragDepth;

void main() {
    vec3 start = start_and_radius.xyz;
    float radius = start_and_radius.w;
    vec2 slope = get_view_slope(get_sample_position());
    vec3 ray = vec3(view.orthographic_distance > 0.0 ? vec2(0.0) : slope, 1.0);
    // From the centre to the ray's point at the same depth. Small terms avoid cancellation in the discriminant.
    vec3 center_offset = vec3(slope * get_slope_scale(start.z) - start.xy, 0.0);

    // Without the components along `axis`, the cylinder's equation is the same as the sphere's.
    vec3 axis = IS_BOND ? normalize(end - start) : vec3(0.0);
    vec3 radial_ray = ray - axis * dot(ray, axis), radial_offset = center_offset - axis * dot(center_offset, axis);
    float a = max(dot(radial_ray, radial_ray), 1e-12), b = dot(radial_offset, radial_ray);
    float discriminant = b * b - a * (dot(radial_offset, radial_offset) - radius * radius);
    float t = -(b + sqrt(max(discriminant, 0.0))) / a, hit_distance = start.z + t;
    float axis_fraction = IS_BOND ? dot(center_offset + t * ray, axis) / distance(start, end) : 0.0;

    vec3 normal = (radial_offset + t * radial_ray) / radius;
    atom_sample =
        pack_atom_sample(AtomSample(hit_distance, normal, molecule.id, axis_fraction < 0.5 ? colors.x : colors.y));
    float depth = get_depth_at(hit_distance);
    gl_FragDepth = min(depth, gl_FragCoord.z);
    if (discriminant < 0.0 || axis_fraction < 0.0 || axis_fraction > 1.0 || depth <= 0.0 || depth > 1.0) discard;
}
