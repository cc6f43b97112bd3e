// An 8 by 8 checker, labelled from A1 at the image's top left, which reveals UV stretching, seams and mirroring.

// Glyphs of 3 by 5 bits, with one octal digit per row.
const int LETTERS[8] = {025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755};
const int DIGITS[8] = {026227, 061247, 061216, 055711, 074616, 034757, 071222, 075757};

bool is_in_glyph(int glyph, ivec2 glyph_texel) {
    bool is_inside = all(greaterThanEqual(glyph_texel, ivec2(0))) && all(lessThan(glyph_texel, ivec2(3, 5)));
    return is_inside && (glyph >> (14 - 3 * glyph_texel.y - glyph_texel.x) & 1) == 1;
}

vec3 evaluate_uv_checker(vec2 uv) {
    float uv_footprint = max(length(dFdx(uv)), length(dFdy(uv)));
    ivec2 cell = ivec2(fract(uv) * 8.0) & 7, glyph_texel = ivec2(fract(uv * 8.0) * 15.0);
    vec3 hue = 0.5 + 0.5 * cos(TAU * (cell.x / 8.0 - vec3(0.0, 1.0, 2.0) / 3.0));
    vec3 dark = 0.04 + 0.3 * hue, light = 0.5 + 0.4 * hue;
    bool is_light = (cell.x + cell.y) % 2 == 0;
    bool is_label = is_in_glyph(LETTERS[cell.x], glyph_texel - ivec2(4, 5))
        || is_in_glyph(DIGITS[cell.y], glyph_texel - ivec2(8, 5));
    // The labels, and then the cells, fade out before they alias.
    float label_opacity = is_label ? 1.0 - smoothstep(1.0, 2.0, 120.0 * uv_footprint) : 0.0;
    vec3 color = is_light ? mix(light, vec3(0.01), label_opacity) : mix(dark, vec3(1.0), label_opacity);
    // A mesh without texture coordinates has zero derivatives.
    return uv_footprint == 0.0 ? vec3(0.2) : mix(color, vec3(0.45), smoothstep(0.4, 1.0, 8.0 * uv_footprint));
}
