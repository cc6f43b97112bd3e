// The members of the block that passes from the vertex stage to the fragment stage.
vec3 offset;
CENTROID vec3 normal;
vec4 tangent;
CENTROID vec4 color;
vec2 uv0, uv1, uv2, uv3;
// The scale from mesh units to world units.
float scale;
// The scale from world units to the units of the file.
FLAT float inverse_object_scale;
FLAT int material_index;
