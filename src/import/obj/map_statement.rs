//! A texture map statement of an MTL file: options followed by a file name.

use glam::{Affine2, Vec2};

use super::syntax::parse_file_name;
use crate::{
    import::{
        ImportContext,
        text::{self, LineTokens},
    },
    scene::{ColorChannel, TextureMap, TextureSampler, WrapMode},
};

pub struct MapStatement {
    pub file_name: String,
    /// `-bm`, for a bump map.
    pub bump_scale: f32,
    scale: Vec2,
    offset: Vec2,
    /// `-mm`: the value of black, and the difference between white and black.
    base_and_gain: [f32; 2],
    channel: Option<ColorChannel>,
    wrap: WrapMode,
}

impl MapStatement {
    /// Returns `None` if the statement has no file name.
    pub fn parse_statement(mut tokens: LineTokens) -> Option<Self> {
        let mut map = Self {
            file_name: String::new(),
            bump_scale: 1.0,
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            base_and_gain: [0.0, 1.0],
            channel: None,
            wrap: WrapMode::Repeat,
        };
        while map.parse_option(&mut tokens) {}
        // 3ds Max puts options after the name.
        let trailing_offset = memchr::memmem::find(tokens.0, b" -bm ").unwrap_or(tokens.0.len());
        map.parse_option(&mut LineTokens(&tokens.0[trailing_offset..]));
        map.file_name = parse_file_name(LineTokens(&tokens.0[..trailing_offset]));
        (!matches!(map.file_name.as_str(), "" | ".")).then_some(map)
    }

    /// Consumes one option from `tokens`. Returns `false` if the next token is not an option.
    fn parse_option(&mut self, tokens: &mut LineTokens) -> bool {
        let mut remainder = *tokens;
        match &remainder.next().unwrap_or_default().to_ascii_lowercase()[..] {
            b"-s" => self.scale = Vec2::from_slice(&take_numbers(&mut remainder, [1.0; 3])),
            b"-o" => self.offset = Vec2::from_slice(&take_numbers(&mut remainder, [0.0; 3])),
            b"-t" => _ = take_numbers(&mut remainder, [0.0; 3]),
            b"-mm" => self.base_and_gain = take_numbers(&mut remainder, [0.0, 1.0]),
            b"-bm" => [self.bump_scale] = take_numbers(&mut remainder, [1.0]),
            b"-clamp" => self.wrap = if remainder.next() == Some(b"on") { WrapMode::Clamp } else { WrapMode::Repeat },
            b"-imfchan" => {
                self.channel = match remainder.next() {
                    Some(b"r") => Some(ColorChannel::Red),
                    Some(b"g" | b"l") => Some(ColorChannel::Green),
                    Some(b"b") => Some(ColorChannel::Blue),
                    Some(b"m") => Some(ColorChannel::Alpha),
                    _ => None,
                }
            }
            b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-texres" | b"-type" | b"-colorspace" => {
                _ = remainder.next()
            }
            _ => return false,
        }
        *tokens = remainder;
        true
    }

    /// `channel` applies unless the statement has `-imfchan`.
    pub fn create_map(&self, channel: ColorChannel, context: &mut ImportContext) -> TextureMap {
        // Exporters write a scale of zero for "no scale". The offset is flipped, because V points down in a mesh.
        let scale = Vec2::select(self.scale.cmpeq(Vec2::ZERO), Vec2::ONE, self.scale);
        let offset = Vec2::new(self.offset.x, 1.0 - scale.y - self.offset.y);
        let [base, gain] = self.base_and_gain;
        TextureMap {
            range: [base, base + gain],
            uv_transform: Affine2::from_scale_angle_translation(scale, 0.0, offset),
            sampler: TextureSampler { wrap: [self.wrap; 2], ..TextureSampler::default() },
            ..TextureMap::new(context.request_image(&self.file_name), self.channel.unwrap_or(channel))
        }
    }
}

/// Consumes up to `N` numbers. Missing ones are taken from `defaults`.
fn take_numbers<const N: usize>(tokens: &mut LineTokens, defaults: [f32; N]) -> [f32; N] {
    defaults.map(|default| {
        let mut remainder = *tokens;
        let number = remainder.next().and_then(text::parse_number).filter(|number| number.is_finite());
        number.inspect(|_| *tokens = remainder).map_or(default, |number| number as f32)
    })
}
