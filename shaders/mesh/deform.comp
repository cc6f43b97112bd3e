// Morphing, then linear blend skinning (glTF 2.0, sections 3.7.2.2 and 3.7.3), for one vertex of one instance.
@include "common/octahedral.glsl"
@include "common/workgroup.glsl"

// Offsets into `source`.
struct Job {
    uint positions, normals, tangents, influences;
    uint influence_set_count, base_vertex, vertex_count;
    uint first_joint_row, joint_count, first_morph_target, morph_target_count;
};

layout(std140, binding = PASS_BLOCK) uniform Pass { uint job_count, vertex_count; } pass;
layout(std430, binding = 0) readonly buffer Source { uint source[]; };
// In the order of their base vertices.
layout(std430, binding = 1) readonly buffer Jobs { Job jobs[]; };
// Rows of joint matrices; and for each active morph target, its three offsets and its weight.
layout(std430, binding = 2) readonly buffer Parameters { uvec4 parameters[]; };
layout(std430, binding = 3) writeonly buffer Positions { float positions[]; };
layout(std430, binding = 4) writeonly buffer Normals { uint normals[]; };
layout(std430, binding = 5) writeonly buffer Tangents { vec4 tangents[]; };

const uint ABSENT = ~0u;
// Four 16-bit joint indices, then four weights.
const uint INFLUENCE_WORDS = 6u;

Job find_job(uint vertex) {
    uint low = 0u, high = pass.job_count;
    while (high - low > 1u) {
        uint middle = (low + high) / 2u;
        if (jobs[middle].base_vertex <= vertex) low = middle; else high = middle;
    }
    return jobs[low];
}

vec3 load_vec3(uint offset, uint index) {
    if (offset == ABSENT) return vec3(0.0);
    return uintBitsToFloat(uvec3(source[offset + index], source[offset + index + 1u], source[offset + index + 2u]));
}

mat3x4 load_joint_rows(Job job, uint joint) {
    uint row = job.first_joint_row + 3u * joint;
    return mat3x4(uintBitsToFloat(parameters[row]), uintBitsToFloat(parameters[row + 1u]), uintBitsToFloat(parameters[row + 2u]));
}

// Divides by the total weight, which files do not always bring to one.
mat3x4 blend_joint_rows(Job job, uint vertex) {
    mat3x4 sum = mat3x4(0.0);
    float total_weight = 0.0;
    for (uint set = 0u; set < job.influence_set_count; set++) {
        uint offset = job.influences + INFLUENCE_WORDS * (set * job.vertex_count + vertex);
        for (uint slot = 0u; slot < 4u; slot++) {
            uint joint = bitfieldExtract(source[offset + slot / 2u], 16 * int(slot % 2u), 16);
            float weight = uintBitsToFloat(source[offset + 2u + slot]);
            if (weight > 0.0 && joint < job.joint_count) {
                sum += load_joint_rows(job, joint) * weight;
                total_weight += weight;
            }
        }
    }
    return total_weight > 0.0 ? sum / total_weight : load_joint_rows(job, job.joint_count);
}

vec3 normalize_or(vec3 vector, vec3 fallback) {
    float largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    return largest > 0.0 ? normalize(vector / largest) : fallback;
}

void main() {
    uint index = get_invocation_index();
    if (index >= pass.vertex_count) return;
    Job job = find_job(index);
    uint vertex = index - job.base_vertex;

    vec3 position = load_vec3(job.positions, 3u * vertex);
    vec3 bind_normal = load_vec3(job.normals, 3u * vertex), normal = bind_normal;
    vec3 bind_tangent = load_vec3(job.tangents, 4u * vertex), tangent = bind_tangent;
    for (uint target = 0u; target < job.morph_target_count; target++) {
        uvec4 offsets = parameters[job.first_morph_target + target];
        float weight = uintBitsToFloat(offsets.w);
        position += weight * load_vec3(offsets.x, 3u * vertex);
        normal += weight * load_vec3(offsets.y, 3u * vertex);
        tangent += weight * load_vec3(offsets.z, 4u * vertex);
    }
    normal = normalize_or(normal, bind_normal);
    tangent = normalize_or(tangent, bind_tangent);

    if (job.influence_set_count > 0u) {
        mat3x4 rows = blend_joint_rows(job, vertex);
        mat3 axes = transpose(mat3(rows));
        mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
        position = vec4(position, 1.0) * rows;
        normal = normalize_or(cofactors * normal, normal);
        tangent = normalize_or(axes * tangent, tangent);
    }

    for (uint axis = 0u; axis < 3u; axis++) positions[3u * index + axis] = position[axis];
    if (HAS_NORMALS) normals[index] = packSnorm2x16(encode_octahedral(normal));
    if (HAS_TANGENTS) tangents[index] = vec4(tangent, uintBitsToFloat(source[job.tangents + 4u * vertex + 3u]));
}
