// Octahedral encoding of a unit vector as a point in [-1, 1]².

vec2 encode_octahedral(vec3 direction) {
    vec3 point = direction / max(dot(abs(direction), vec3(1.0)), 1e-9);
    return point.z >= 0.0 ? point.xy : (1.0 - abs(point.yx)) * (step(0.0, point.xy) * 2.0 - 1.0);
}

vec3 decode_octahedral(vec2 point) {
    float height = 1.0 - abs(point.x) - abs(point.y);
    return normalize(vec3(point - max(-height, 0.0) * (step(0.0, point) * 2.0 - 1.0), height));
}
