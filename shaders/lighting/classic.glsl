// The parameters and the reflection terms that the classic shading models share.

layout(std140, binding = SHADING_BLOCK) uniform Shading { float ambient, diffuse, specular, shininess, bands; } shading;

// The diffuse and specular factors for one light.
struct Reflection {
    float diffuse;
    float specular;
};

// Phong, "Illumination for Computer Generated Pictures", 1975.
Reflection phong_reflection(vec3 normal, vec3 toward_viewer, vec3 toward_light) {
    float n_dot_l = dot(normal, toward_light);
    float highlight = pow(max(dot(reflect(-toward_light, normal), toward_viewer), 1e-6), shading.shininess);
    return n_dot_l > 0.0 ? Reflection(n_dot_l, highlight) : Reflection(0.0, 0.0);
}
