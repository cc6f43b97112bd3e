@extends "mesh/mesh.frag"

@section "declarations"
@include "debug/checker.glsl"
@include "debug/mesh_normal.glsl"
@include "mesh/layers.glsl"

layout(location = 0) out vec4 color;

vec3 encode_direction(vec3 direction) { return direction * 0.5 + 0.5; }

vec3 get_base_color_channel(Surface surface) { return surface.base_color; }
vec3 get_normal_channel(Surface surface) { return encode_direction(surface.normal); }
vec3 get_roughness_channel(Surface surface) { return vec3(surface.roughness); }
vec3 get_metallic_channel(Surface surface) { return vec3(surface.metallic); }
vec3 get_occlusion_channel(Surface surface) { return vec3(surface.occlusion); }
vec3 get_emissive_channel(Surface surface) { return surface.emissive; }
vec3 get_opacity_channel(Surface surface) { return vec3(surface.opacity); }
vec3 get_vertex_color_channel(Surface surface) { return HAS_COLORS ? vertex.color.rgb : vec3(1.0); }
vec3 get_uv_channel(Surface surface) { return vec3(fract(CHANNEL_UV), 0.0); }
vec3 get_uv_checker_channel(Surface surface) { return evaluate_uv_checker(CHANNEL_UV) * evaluate_headlight(surface); }
// The vertex positions are already in UV space.
vec3 get_uv_layout_channel(Surface surface) { return surface.base_color; }
vec3 get_mesh_normal_channel(Surface surface) { return encode_direction(get_mesh_normal(surface)); }
vec3 get_tangent_channel(Surface surface) {
    return encode_direction(build_tangent_frame(get_mesh_normal(surface), TANGENT_UV, 1.0)[0]);
}
vec3 get_specular_channel(Surface surface) { return vec3(surface.specular); }
vec3 get_specular_color_channel(Surface surface) { return surface.specular_color; }
vec3 get_ior_channel(Surface surface) { return vec3(saturate((surface.ior - 1.0) / 2.0)); }
vec3 get_clearcoat_channel(Surface surface) { return vec3(surface.clearcoat); }
vec3 get_clearcoat_roughness_channel(Surface surface) { return vec3(surface.clearcoat_roughness); }
vec3 get_clearcoat_normal_channel(Surface surface) { return encode_direction(surface.clearcoat_normal); }
vec3 get_sheen_color_channel(Surface surface) { return surface.sheen_color; }
vec3 get_sheen_roughness_channel(Surface surface) { return vec3(surface.sheen_roughness); }
vec3 get_transmission_channel(Surface surface) { return vec3(surface.transmission); }
vec3 get_thickness_channel(Surface surface) { return vec3(surface.thickness / 2.0); }
vec3 get_attenuation_channel(Surface surface) { return exp(-surface.absorption * surface.thickness); }
vec3 get_dispersion_channel(Surface surface) { return vec3(surface.dispersion); }
vec3 get_diffuse_transmission_channel(Surface surface) { return vec3(surface.diffuse_transmission); }
vec3 get_diffuse_transmission_color_channel(Surface surface) { return surface.diffuse_transmission_color; }
vec3 get_iridescence_channel(Surface surface) { return vec3(surface.iridescence); }
vec3 get_iridescence_thickness_channel(Surface surface) {
    return vec3(HAS_IRIDESCENCE ? surface.iridescence_thickness / 1200.0 : 0.0);
}
vec3 get_anisotropy_channel(Surface surface) { return vec3(surface.anisotropy); }
vec3 get_anisotropy_direction_channel(Surface surface) {
    return HAS_ANISOTROPY ? encode_direction(surface.anisotropy_direction) : vec3(0.0);
}
@endsection

@section "main"
    color = vec4(CHANNEL(surface), 1.0) * (IS_CHANNEL_BLENDED ? surface.opacity : 1.0);
    if (is_in_another_layer(surface, is_cut_out || is_solid)) discard;
@endsection
