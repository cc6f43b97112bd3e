#if defined(IS_ATOMS) || defined(IS_DEFERRED_PASS)
@include "common/fullscreen.vert"
#else
@include "common/octahedral.glsl"
@include "common/view.glsl"
@include "common/section.glsl"

layout(location = POSITION_ATTRIBUTE) in vec3 position;
layout(location = NORMAL_ATTRIBUTE) in vec2 encoded_normal;
layout(location = TANGENT_ATTRIBUTE) in vec4 tangent;
layout(location = COLOR_ATTRIBUTE) in vec4 sqrt_color;
layout(location = FIRST_UV_ATTRIBUTE) in vec2 uv0;
layout(location = FIRST_UV_ATTRIBUTE + 1) in vec2 uv1;
layout(location = FIRST_UV_ATTRIBUTE + 2) in vec2 uv2;
layout(location = FIRST_UV_ATTRIBUTE + 3) in vec2 uv3;
layout(location = INSTANCE_ATTRIBUTE) in mat3x4 world_from_mesh_rows;
// The material index, the inverse of the object's scale, and the point size as a fraction of the image height.
layout(location = INSTANCE_ATTRIBUTE + 3) in vec3 instance_parameters;

// MSAA would otherwise extrapolate past the edge of a small triangle.
#define CENTROID centroid
#define FLAT flat
out Vertex {
    @include "mesh/vertex.glsl"
} vertex;

#ifdef TRANSFORM_UVS
@include "material/record.glsl"

out vec2 transformed_uvs[TAP_COUNT];

void transform_uv(int tap, vec2 uv) { transformed_uvs[tap] = vec3(uv, 1.0) * mat2x3(get_tap_rows(tap)); }
#endif

// Shading passes test for equality with the depth of the prepass.
invariant gl_Position;

@has "declarations"

void main() {
    vec3 world_position = vec4(position, 1.0) * world_from_mesh_rows;
    vertex.offset = world_position - view.eye;
    gl_Position = view.clip_from_offset * vec4(vertex.offset, 1.0);
    #ifdef HAS_SECTION
    gl_ClipDistance[0] = -dot(section.plane, vec4(world_position, 1.0));
    #endif
    #if IF_IS_POINTS
    gl_PointSize = max(2.0, view.image_size.y * instance_parameters.z);
    #endif

    mat3 axes = transpose(mat3(world_from_mesh_rows));
    vertex.scale = (length(axes[0]) + length(axes[1]) + length(axes[2])) / 3.0;
    axes /= vertex.scale;
    // The cofactor matrix transforms normals as the inverse transpose does, and also exists for a singular transform.
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    float handedness = dot(axes[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    vertex.normal = cofactors * decode_octahedral(encoded_normal) * handedness;
    vertex.tangent = vec4(axes * tangent.xyz, tangent.w * handedness);
    vertex.color = sqrt_color * sqrt_color;
    vertex.material_index = int(instance_parameters.x);
    vertex.inverse_object_scale = instance_parameters.y;
    vertex.uv0 = uv0;
    vertex.uv1 = uv1;
    vertex.uv2 = uv2;
    vertex.uv3 = uv3;
    @has "main"
    #ifdef TRANSFORM_UVS
    TRANSFORM_UVS
    #endif
}
#endif
