// A fragment's contribution to the moments of the tail: its optical depth, times its distance to the powers 0, 1 and 2.

// Measured from the last peeled layer, which keeps the variance precise.
float get_tail_distance(float previous_depth) {
    return get_view_distance(gl_FragCoord.z) - get_view_distance(previous_depth);
}

vec3 compute_moments(float opacity, float distance) {
    return -log(1.0 - min(opacity, 0.9999)) * vec3(1.0, distance, distance * distance);
}
