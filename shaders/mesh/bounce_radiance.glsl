@include "lighting/environment.glsl"

// Returns the approximate diffuse radiance of `surface`, which SSAO gathers as bounce light.
vec4 estimate_bounce_radiance(Surface surface) {
    vec3 normal = HAS_NORMALS ? safe_normalize(vertex.normal) * (gl_FrontFacing ? 1.0 : -1.0) : surface.face_normal;
    vec3 radiance =
        IS_UNLIT ? surface.base_color : surface.base_color * evaluate_ambient_cube(normal) + surface.emissive;
    // The clamp prevents fireflies, since SSAO takes few samples.
    return vec4(min(radiance, 30.0), 1.0);
}
