#ifdef HAS_SECTION
// A world position is clipped if its dot product with `plane` is positive.
layout(std140, binding = SECTION_BLOCK) uniform Section { vec4 plane; } section;
#endif
