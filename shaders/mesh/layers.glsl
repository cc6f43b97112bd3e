// Depth peeling (Everitt, "Interactive Order-Independent Transparency", 2001): a layer is the nearest transparent
// fragment behind the previous layer.

layout(binding = PREVIOUS_LAYER_UNIT) uniform sampler2D previous_layer;

// For the first layer, `previous_layer` is a single texel with the depth of the near plane.
float fetch_previous_depth() {
    return texelFetch(previous_layer, min(ivec2(gl_FragCoord.xy), textureSize(previous_layer, 0) - 1), 0).r;
}

// In the opaque pass the depth test alone decides.
bool is_in_another_layer(Surface surface, bool is_not_transparent) {
    if (!IS_PEELING) return false;
    return is_not_transparent || surface.opacity < 0.002 || gl_FragCoord.z >= fetch_previous_depth() * 0.999999;
}
