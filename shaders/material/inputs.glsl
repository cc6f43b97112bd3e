// Builds a `Surface` from the vertex attributes and the material.
//
// The program defines each `*_MAP` as a swizzle of `taps`, or as a constant if the texture slot is empty, so a material
// samples only the textures that it has.

@include "material/record.glsl"

vec4 taps[TAP_COUNT + 1];

#if MAP_COUNT > 0
layout(binding = FIRST_MATERIAL_UNIT) uniform sampler2DArray maps[MAP_COUNT];
#endif

#ifdef TRANSFORM_UVS
in vec2 transformed_uvs[TAP_COUNT];
#endif

vec4 sample_map(sampler2DArray map, int tap, vec2 uv) {
    return texture(map, vec3(uv, get_tap_rows(tap)[0].w), log2(view.filter_width));
}

vec3 reconstruct_z(vec2 xy) { return vec3(xy, sqrt(max(1.0 - dot(xy, xy), 0.0))); }

vec3 compute_face_normal() {
    if (!IS_TRIANGLES) return toward_viewer(vertex.offset);
    // In screen space the cross product always points at the viewer.
    return safe_normalize(cross(safe_normalize(dFdx(vertex.offset)), safe_normalize(dFdy(vertex.offset))));
}

vec3 get_point_sprite_normal() {
    vec2 disk_position = (gl_PointCoord - 0.5) * vec2(2.0, -2.0);
    return mat3(view.world_from_view) * normalize(reconstruct_z(disk_position));
}

// Without vertex tangents, the tangent is derived from the screen-space derivatives of `uv`.
mat3 build_tangent_frame(vec3 normal, vec2 uv, float face_sign) {
    if (HAS_TANGENTS) {
        vec3 tangent = safe_normalize(vertex.tangent.xyz);
        return mat3(tangent * face_sign, cross(normal, tangent) * sign(vertex.tangent.w), normal);
    }
    vec2 uv_dx = dFdx(uv), uv_dy = dFdy(uv);
    float handedness = sign(uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x);
    vec3 dp_du = (dFdx(vertex.offset) * uv_dy.y - dFdy(vertex.offset) * uv_dx.y) * handedness;
    vec3 tangent = safe_normalize(dp_du - normal * dot(normal, dp_du));
    // V increases toward the bottom of an image, but the green channel of a normal map points toward the top.
    return mat3(tangent * face_sign, cross(tangent, normal) * handedness * face_sign, normal);
}

vec3 apply_normal_map(mat3 frame, vec3 map_normal, float scale) {
    return normalize(frame * vec3(map_normal.xy * scale, max(map_normal.z, 1e-3)));
}

// Increases `roughness` by the variance of `normal` within the pixel (Tokuyoshi and Kaplanyan, "Improved Geometric
// Specular Antialiasing", 2019).
float antialias_roughness(float roughness, vec3 normal) {
    // Much smaller than in the paper, because the long tails of GGX would visibly blur a small mirror.
    float pixel_variance = square(view.filter_width) / 20.0;
    float variance = pixel_variance * (dot(dFdx(normal), dFdx(normal)) + dot(dFdy(normal), dFdy(normal)));
    return sqrt(sqrt(saturate(square(square(roughness)) + min(variance, 0.18))));
}

void antialias_highlights(inout Surface surface) {
    if (HAS_NORMALS && IS_TRIANGLES) {
        vec3 normal = safe_normalize(vertex.normal);
        surface.roughness = antialias_roughness(surface.roughness, normal);
        surface.clearcoat_roughness = antialias_roughness(surface.clearcoat_roughness, normal);
    }
}

Surface evaluate_material() {
    load_material();
    READ_TAPS

    Surface surface;
    surface.position = view.eye + vertex.offset;
    surface.toward_viewer = toward_viewer(vertex.offset);
    surface.face_normal = compute_face_normal();

    float face_sign = gl_FrontFacing ? 1.0 : -1.0;
    vec3 normal = HAS_NORMALS ? safe_normalize(vertex.normal) * face_sign : surface.face_normal;
    if (IS_POINTS && !HAS_NORMALS) normal = get_point_sprite_normal();
    if (!IS_TRIANGLES) normal = faceforward(normal, -surface.toward_viewer, normal);
    mat3 frame = build_tangent_frame(normal, TANGENT_UV, face_sign);
    surface.normal = HAS_NORMAL_MAP ? apply_normal_map(frame, NORMAL_MAP, material.normal_scale) : normal;

    vec4 vertex_color = HAS_COLORS ? vertex.color : vec4(1.0);
    surface.base_color = material.base_color * BASE_COLOR_MAP * vertex_color.rgb;
    surface.opacity = IS_MASKED || IS_BLENDED ? material.opacity * OPACITY_MAP * vertex_color.a : 1.0;
    surface.metallic = material.metallic * METALLIC_MAP;
    surface.roughness = material.roughness * ROUGHNESS_MAP;
    surface.occlusion = mix(1.0, OCCLUSION_MAP, material.occlusion_strength);
    surface.emissive = material.emissive * EMISSIVE_MAP;
    surface.ior = material.ior;
    surface.specular = material.specular * SPECULAR_MAP;
    surface.specular_color = material.specular_color * SPECULAR_COLOR_MAP;

    surface.clearcoat = material.clearcoat * CLEARCOAT_MAP;
    surface.clearcoat_roughness = material.clearcoat_roughness * CLEARCOAT_ROUGHNESS_MAP;
    surface.clearcoat_normal = apply_normal_map(frame, CLEARCOAT_NORMAL_MAP, material.clearcoat_normal_scale);
    surface.sheen_color = material.sheen_color * SHEEN_COLOR_MAP;
    surface.sheen_roughness = material.sheen_roughness * SHEEN_ROUGHNESS_MAP;
    surface.transmission = material.transmission * TRANSMISSION_MAP;
    surface.thickness = material.thickness * THICKNESS_MAP * vertex.scale;
    surface.absorption = material.absorption * vertex.inverse_object_scale;
    surface.dispersion = material.dispersion;
    surface.iridescence = material.iridescence * IRIDESCENCE_MAP;
    surface.iridescence_ior = material.iridescence_ior;
    surface.iridescence_thickness =
        mix(material.iridescence_thickness.x, material.iridescence_thickness.y, IRIDESCENCE_THICKNESS_MAP);
    surface.diffuse_transmission = material.diffuse_transmission * DIFFUSE_TRANSMISSION_MAP;
    surface.diffuse_transmission_color = material.diffuse_transmission_color * DIFFUSE_TRANSMISSION_COLOR_MAP;

    vec3 anisotropy_texel = HAS_ANISOTROPY_MAP ? ANISOTROPY_MAP : vec3(1.0, 0.0, 1.0);
    vec3 direction = frame * vec3(rotate(anisotropy_texel.xy, material.anisotropy_rotation), 0.0);
    surface.anisotropy = material.anisotropy * (anisotropy_texel.z * 0.5 + 0.5);
    surface.anisotropy_direction = safe_normalize(direction - surface.normal * dot(surface.normal, direction));
    return surface;
}
