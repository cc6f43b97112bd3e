// Returns the interpolated vertex normal, without normal mapping.
vec3 get_mesh_normal(Surface surface) {
    if (!IS_TRIANGLES) return surface.normal;
    return HAS_NORMALS ? safe_normalize(vertex.normal) * (gl_FrontFacing ? 1.0 : -1.0) : surface.face_normal;
}

// A light at the eye, so that debug views show the shape.
float evaluate_headlight(Surface surface) {
    return mix(0.3, 1.0, abs(dot(get_mesh_normal(surface), surface.toward_viewer)));
}
