//! Bloom: a threshold pass, blurred down a chain of ever smaller levels and summed back up.

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::resample::{blend, blur, resample};
use crate::{
    gl::{Blend, Format, Texture},
    render::opengl::context::RenderContext,
};

/// The chain ends at about this height, so that the bloom spans the same fraction of any image.
const MIN_HEIGHT: u32 = 8;

/// `radius`, from 0 to 1, is the weight of the wider levels against each narrower one.
pub fn render_bloom(context: &mut RenderContext, hdr_color: &Texture, threshold: f32, radius: f32) -> Result<Texture> {
    let halve = |size: &UVec2| (size.y >= 2 * MIN_HEIGHT).then(|| (size + 1) / 2);
    let sizes = std::iter::successors(Some((hdr_color.size() + 3) / 4), halve);
    let levels: Vec<_> = sizes.map(|size| context.acquire_target(Format::RGBA16F, size)).collect::<Result<_>>()?;
    resample(context, "post/bloom_threshold.frag", [hdr_color, &levels[0]], Vec2::splat(threshold), Blend::Replace)?;
    for (index, level) in levels.iter().enumerate() {
        blur(context, &levels[index.saturating_sub(1)], level)?;
    }
    for [narrower, wider] in levels.array_windows().rev() {
        blend(context, wider, narrower, Blend::Lerp(0.9 * radius))?;
    }
    Ok(levels[0].clone())
}
