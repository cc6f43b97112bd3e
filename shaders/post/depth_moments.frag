// Writes the mean and mean square of each depth layer, with a tent filter whose radius is two output texels.
// The output maps are stacked vertically in the render target.
layout(binding = SOURCE_UNIT) uniform sampler2DArray depths;
layout(location = 0) out vec2 moments;

void main() {
    const float RADIUS = 2.0;
    const int TAPS_PER_AXIS = 12;
    float layer = floor(gl_FragCoord.y / MAP_SIZE);
    vec2 center = gl_FragCoord.xy - vec2(0.0, layer * MAP_SIZE);
    vec3 sum = vec3(0.0);
    for (int row = 0; row < TAPS_PER_AXIS; row++) {
        for (int column = 0; column < TAPS_PER_AXIS; column++) {
            vec2 offset = (vec2(column, row) + 0.5) / TAPS_PER_AXIS * 2.0 - 1.0, tent = 1.0 - abs(offset);
            float depth = textureLod(depths, vec3((center + offset * RADIUS) / MAP_SIZE, layer), 0.0).r;
            sum += vec3(depth, depth * depth, 1.0) * tent.x * tent.y;
        }
    }
    moments = sum.xy / sum.z;
}
