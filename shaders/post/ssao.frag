// Ground-truth ambient occlusion at half resolution (Jimenez et al., "Practical Real-Time Strategies for Accurate
// Indirect Occlusion", 2016). Each half slice has a bitmask of occluded sectors instead of one horizon, so thin objects
// cause no halo, and the occluder of a sector also contributes its radiance (Therrien et al., "Screen Space Indirect
// Lighting with Visibility Bitmask", 2023).
@include "common/math.glsl"
@include "common/view.glsl"
@include "lighting/sky_shadows.glsl"

layout(std140, binding = PASS_BLOCK) uniform Pass { float radius; } pass;
layout(binding = SOURCE_UNIT) uniform sampler2D depth_map;
layout(binding = SECOND_SOURCE_UNIT) uniform sampler2D bounce_radiance_map;
layout(location = 0) out vec2 visibility_and_distance;
// The bounce light from nearby surfaces, and in alpha the fraction of the hemisphere that they occlude.
layout(location = 1) out vec4 bounce;

const int SECTOR_COUNT = 30;
// The assumed thickness of an occluder, as a fraction of the radius.
const float THICKNESS = 0.3;

vec3 fetch_view_position(ivec2 pixel) {
    pixel = clamp(pixel, ivec2(0), ivec2(view.size) - 1);
    return get_view_position(vec2(pixel) + 0.5, min(get_view_distance(texelFetch(depth_map, pixel, 0).r), BRIGHTEST));
}

// Differences toward the neighbour along `axis` that is closer in depth, and so more likely on the same surface.
vec3 estimate_tangent(ivec2 axis, ivec2 pixel, vec3 center) {
    vec3 forward = fetch_view_position(pixel + axis) - center, backward = center - fetch_view_position(pixel - axis);
    bool is_at_border = any(greaterThanEqual(pixel + axis, ivec2(view.size)));
    bool use_forward = !is_at_border && (abs(forward.z) < abs(backward.z) || backward == vec3(0.0));
    return safe_normalize(use_forward ? forward : backward);
}

// Integrates the cosine-weighted arc from the view direction to the horizon at `cosine`.
// `slice_normal` is the normal projected into the slice, as the cosine and sine of its angle to the view direction.
float integrate_arc(float cosine, vec2 slice_normal) {
    vec2 horizon = vec2(cosine, sqrt(max(1.0 - square(cosine), 0.0)));
    float angle = acos(min(cosine, 1.0));
    return (slice_normal.x + 2.0 * angle * slice_normal.y - dot(rotate(horizon, horizon), slice_normal)) / 4.0;
}

void main() {
    ivec2 pixel = 2 * ivec2(gl_FragCoord.xy);
    vec3 center = fetch_view_position(pixel);
    vec3 tangent_x = estimate_tangent(ivec2(1, 0), pixel, center);
    vec3 tangent_y = estimate_tangent(ivec2(0, 1), pixel, center);
    vec3 normal = safe_normalize(cross(tangent_x, tangent_y));
    vec3 view_direction = view.orthographic_distance > 0.0 ? vec3(0.0, 0.0, 1.0) : normalize(-center);
    float pixel_size = view.slope_from_pixel.y * get_slope_scale(-center.z);
    float pixel_radius = min(pass.radius / pixel_size, view.image_size.y / 3.0);
    vec2 noise = vec2(get_bayer_noise(pixel / 2), get_bayer_noise(pixel.yx / 2 + ivec2(1, 2)));

    float occluded_weight = 0.0, total_weight = 1e-6;
    bounce = vec4(0.0);
    for (int half_slice = 0; half_slice < 2 * SSAO_SLICE_COUNT; half_slice++) {
        vec2 direction = rotate(get_circle_point(0.5 * half_slice / SSAO_SLICE_COUNT),
                                get_circle_point(0.5 * noise.x / SSAO_SLICE_COUNT));
        vec3 slice_tangent =
            normalize(vec3(direction, 0.0) - view_direction * dot(vec3(direction, 0.0), view_direction));
        // The projected normal is not normalized, because its length weights the slice.
        vec2 slice_normal = vec2(max(dot(normal, view_direction), 1e-3), dot(normal, slice_tangent));
        float min_cosine = -slice_normal.y / length(slice_normal);
        float sector_weight = max(integrate_arc(min_cosine, slice_normal), 1e-6) / SECTOR_COUNT;
        int mask = 0;
        for (int step_index = 0; step_index < SSAO_STEP_COUNT; step_index++) {
            ivec2 tap_pixel = pixel
                + ivec2(round(direction * (1.5 + pixel_radius * square((step_index + noise.y) / SSAO_STEP_COUNT))));
            vec3 front = fetch_view_position(tap_pixel) - center;
            vec3 back = front - view_direction * THICKNESS * pixel_radius * pixel_size;
            // Pixel centres lie slightly off the slice, so the angle bias keeps coplanar samples from occluding.
            bool is_occluder =
                dot(front, normal) > 0.07 * length(front) && length(front) < 2.0 * pixel_radius * pixel_size;
            vec2 cosines = max(vec2(dot(safe_normalize(front), view_direction),
                                    dot(safe_normalize(back), view_direction)), min_cosine);
            vec2 arcs = vec2(integrate_arc(cosines.x, slice_normal), integrate_arc(cosines.y, slice_normal));
            ivec2 edges = clamp(ivec2(arcs / sector_weight + 0.5), 0, SECTOR_COUNT);
            int new_sectors = is_occluder ? max((1 << edges.y) - (1 << edges.x), 0) & ~mask : 0;
            mask |= new_sectors;
            bounce += texelFetch(bounce_radiance_map, clamp(tap_pixel, ivec2(0), ivec2(view.size) - 1), 0)
                * bitCount(new_sectors) * sector_weight;
        }
        occluded_weight += bitCount(mask) * sector_weight;
        total_weight += SECTOR_COUNT * sector_weight;
    }
    bounce /= total_weight;
    mat3 world_from_view = mat3(view.world_from_view);
    float sky_visibility = sample_sky_shadows(view.eye + world_from_view * center, world_from_view * normal);
    // Both estimates include the nearest occluders, so their product would count those twice.
    visibility_and_distance = vec2(min(saturate(1.0 - occluded_weight / total_weight), sky_visibility), -center.z);
}
