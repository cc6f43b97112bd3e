// The constants of the material that is being drawn.

struct Material {
    vec3 base_color;                 float opacity;
    vec3 emissive;                   float alpha_cutoff;
    vec3 specular_color;             float specular;
    vec3 sheen_color;                float sheen_roughness;
    vec3 absorption;                 float thickness;
    vec3 diffuse_transmission_color; float diffuse_transmission;
    float metallic, roughness, normal_scale, occlusion_strength;
    float ior, clearcoat, clearcoat_roughness, clearcoat_normal_scale;
    float transmission, dispersion, iridescence, iridescence_ior;
    vec2 iridescence_thickness;
    vec2 anisotropy_rotation;
    float anisotropy;
};

// Each tap has the two rows of its UV transform. Their last component is its layer in the array texture.
#if IF_HAS_MATERIAL_BUFFER
struct MaterialRecord {
    Material factors;
    mat2x4 tap_rows[MAX_TAPS];
    vec4 padding[5];
};
layout(std430, binding = MATERIALS_BUFFER) readonly buffer Materials { MaterialRecord material_records[]; };

Material material;
void load_material() { material = material_records[vertex.material_index].factors; }
mat2x4 get_tap_rows(int tap) { return material_records[vertex.material_index].tap_rows[tap]; }
#else
layout(std140, binding = MATERIAL_BLOCK) uniform MaterialRecord {
    Material material;
    mat2x4 tap_rows[MAX_TAPS];
};

void load_material() {}
mat2x4 get_tap_rows(int tap) { return tap_rows[tap]; }
#endif
