// The template of every mesh pass. A shader that extends it computes its outputs from `surface`.
@include "common/math.glsl"
@include "common/view.glsl"

// Atom and deferred passes are full-screen, and reconstruct the vertex attributes at each pixel.
#if defined(IS_ATOMS) || defined(IS_DEFERRED_PASS)
#define CENTROID
#define FLAT
struct Vertex {
#else
#define CENTROID centroid
#define FLAT flat
in Vertex {
#endif
    @include "mesh/vertex.glsl"
} vertex;

@include "material/surface.glsl"
@include "material/inputs.glsl"
#ifdef IS_ATOMS
@include "atoms/surface.glsl"
#elif defined(IS_DEFERRED_PASS)
@include "software_driver/gbuffer.glsl"
#else
Surface get_fragment_surface() { return evaluate_material(); }
#endif

#ifdef IS_TRANSPARENCY_TAIL
@include "transparency/tail.glsl"
#endif

@has "declarations"

void main() {
    Surface surface = get_fragment_surface();
    bool is_cut_out = IS_MASKED && surface.opacity < material.alpha_cutoff;
    #if IF_IS_MASKED && defined(ALPHA_TO_COVERAGE_SAMPLES)
    // The edge of the mask is sharpened to one pixel, and covers that fraction of the samples.
    float edge_width = fwidth(surface.opacity);
    float coverage =
        edge_width > 0.0 ? saturate((surface.opacity - material.alpha_cutoff) / edge_width + 0.5) : float(!is_cut_out);
    gl_SampleMask[0] = (1 << int(coverage * ALPHA_TO_COVERAGE_SAMPLES + 0.5)) - 1;
    is_cut_out = false;
    #endif
    if (IS_POINTS && length(gl_PointCoord - 0.5) > 0.5) is_cut_out = true;
    if (IS_MASKED) surface.opacity = 1.0;
    // Exporters often mark a whole model as blended. Its fully opaque fragments are drawn in the opaque pass.
    bool is_solid = !HAS_TRANSMISSION && surface.opacity > 0.996;
    @has "main"
    #ifdef IS_TRANSPARENCY_TAIL
    color *= estimate_transmittance(surface.opacity);
    #endif
    #ifdef IS_ATOMS
    // Last, since derivatives are undefined after a discard.
    if (!is_atom_visible) discard;
    #endif
}
