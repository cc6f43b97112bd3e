//! The sRGB transfer function (IEC 61966-2-1) and luminance.

use std::sync::LazyLock;

use glam::Vec3;

pub fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

pub fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub fn encode_srgb_byte(linear: f32) -> u8 {
    (encode_srgb(linear) * 255.0 + 0.5) as u8
}

/// A lookup table of [`decode_srgb`], scaled to 0–65,535, for loops over vertices and pixels.
pub static LINEAR_FROM_SRGB_BYTE: LazyLock<[u16; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| (decode_srgb(byte as f32 / 255.0) * 65535.0).round() as u16));

/// `color` is linear RGB with ITU-R BT.709 primaries.
pub fn compute_luminance(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn srgb_bytes_round_trip() {
        for (byte, &linear) in LINEAR_FROM_SRGB_BYTE.iter().enumerate() {
            assert_eq!((encode_srgb(f32::from(linear) / 65535.0) * 255.0).round() as usize, byte);
        }
    }

    #[test]
    fn decodes_mid_gray() {
        assert!((decode_srgb(0.5) - 0.214).abs() < 1e-3);
    }
}
