layout(binding = SOURCE_UNIT) uniform sampler2D impostors;
layout(binding = SECOND_SOURCE_UNIT) uniform sampler2D triangles;
layout(location = 0) out vec4 color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    color = vec4(abs(texelFetch(impostors, pixel, 0).rgb - texelFetch(triangles, pixel, 0).rgb), 1.0);
}
