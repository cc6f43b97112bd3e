// A shading point: all geometry and material inputs of lighting. Directions are unit vectors in world space.
struct Surface {
    vec3 position;
    vec3 toward_viewer;
    // The geometric normal of the triangle, facing the viewer.
    vec3 face_normal;
    vec3 normal;

    vec3 base_color;
    float opacity;
    float metallic;
    float roughness;
    float occlusion;
    vec3 emissive;
    float ior;
    float specular;
    vec3 specular_color;

    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;
    vec3 sheen_color;
    float sheen_roughness;
    float transmission;
    // In world units.
    float thickness;
    // The absorption coefficient, per world unit.
    vec3 absorption;
    float dispersion;
    float iridescence;
    float iridescence_ior;
    // In nanometres.
    float iridescence_thickness;
    float anisotropy;
    // The direction in which highlights are stretched.
    vec3 anisotropy_direction;
    float diffuse_transmission;
    vec3 diffuse_transmission_color;
};
