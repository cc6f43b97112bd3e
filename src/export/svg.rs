//! Writes line drawings as SVG.

use std::{fmt::Write, path::Path};

use glam::{UVec2, Vec2};

use crate::scene::compute_line_scale;

pub const SVG_EXTENSION: &str = "svg";

/// Some readers reject an attribute of many megabytes.
const MAX_SEGMENTS_PER_PATH: usize = 1000;

pub fn is_svg_path(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(SVG_EXTENSION))
}

/// Draws black lines on white, or on nothing if `transparent`. `segments` are in pixels from the lower left corner.
pub fn encode_svg(segments: &[[Vec2; 2]], UVec2 { x: width, y: height }: UVec2, transparent: bool) -> String {
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n"
    );
    if !transparent {
        _ = writeln!(svg, r#"<rect width="{width}" height="{height}" fill="white"/>"#);
    }
    let stroke_width = compute_line_scale(height);
    _ = writeln!(svg, r#"<g fill="none" stroke="black" stroke-width="{stroke_width}" stroke-linecap="round">"#);
    for path in segments.chunks(MAX_SEGMENTS_PER_PATH) {
        svg += "<path d=\"";
        for [from, to] in path {
            _ = write!(svg, "M{:.3} {:.3}L{:.3} {:.3}", from.x, height as f32 - from.y, to.x, height as f32 - to.y);
        }
        svg += "\"/>\n";
    }
    svg + "</g>\n</svg>\n"
}
