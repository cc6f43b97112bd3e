//! Converts YUV planes to RGB, as ITU-T H.273 defines them.

use anyhow::{Result, bail};
use glam::{Mat3, UVec2, Vec3};
use re_rav1d::{
    PixelLayout, PlanarImageComponent,
    pixel::{MatrixCoefficients, YUVRange},
};

use super::frame::TiledFrame;

pub struct YuvConverter {
    /// One for a monochrome frame, and otherwise three.
    planes: Vec<PlaneReader>,
    rgb_from_planes: Mat3,
}

impl YuvConverter {
    /// `nclx` is the body of the `colr` property. It takes precedence, as encoders may leave the AV1 header
    /// unspecified.
    pub fn new(frame: &TiledFrame, nclx: Option<&[u8]>) -> Result<Self> {
        use PlanarImageComponent::{U, V, Y};
        let picture = frame.first_tile();
        let (matrix, range) =
            nclx.and_then(parse_nclx).unwrap_or_else(|| (picture.matrix_coefficients(), picture.color_range()));
        if picture.pixel_layout() == PixelLayout::I400 {
            let rgb_from_planes = Mat3::from_cols(Vec3::ONE, Vec3::ZERO, Vec3::ZERO);
            return Ok(Self { planes: vec![PlaneReader::new(frame, Y, range, false)], rgb_from_planes });
        }
        let rgb_from_planes = match matrix {
            MatrixCoefficients::Identity => Mat3::from_cols(Vec3::Y, Vec3::Z, Vec3::X),
            MatrixCoefficients::YCgCo => {
                Mat3::from_cols(Vec3::ONE, Vec3::new(-1.0, 1.0, -1.0), Vec3::new(1.0, 0.0, -1.0))
            }
            MatrixCoefficients::BT709 => compute_rgb_from_ycbcr(0.2126, 0.0722),
            MatrixCoefficients::BT2020NonConstantLuminance => compute_rgb_from_ycbcr(0.2627, 0.0593),
            MatrixCoefficients::BT470BG | MatrixCoefficients::ST170M | MatrixCoefficients::Unspecified => {
                compute_rgb_from_ycbcr(0.299, 0.114)
            }
            other => bail!("unsupported matrix coefficients {other:?}"),
        };
        let is_chroma = |component| component != Y && matrix != MatrixCoefficients::Identity;
        let planes = [Y, U, V].map(|component| PlaneReader::new(frame, component, range, is_chroma(component)));
        Ok(Self { planes: planes.into(), rgb_from_planes })
    }

    pub fn read_color(&self, position: UVec2) -> Vec3 {
        let read_plane = |index: usize| self.planes.get(index).map_or(0.0, |plane| plane.read_value(position));
        self.rgb_from_planes * Vec3::from([0, 1, 2].map(read_plane))
    }
}

fn parse_nclx(nclx: &[u8]) -> Option<(MatrixCoefficients, YUVRange)> {
    // The primaries and the transfer function come first, as 16-bit codes.
    let [_, _, _, _, high, low, flags] = *nclx.first_chunk()?;
    let matrix = match u16::from_be_bytes([high, low]) {
        0 => MatrixCoefficients::Identity,
        1 => MatrixCoefficients::BT709,
        5 | 6 => MatrixCoefficients::BT470BG,
        8 => MatrixCoefficients::YCgCo,
        9 => MatrixCoefficients::BT2020NonConstantLuminance,
        _ => return None,
    };
    Some((matrix, if flags & 0x80 != 0 { YUVRange::Full } else { YUVRange::Limited }))
}

/// The arguments are the weights of red and blue in luma.
fn compute_rgb_from_ycbcr(red_weight: f32, blue_weight: f32) -> Mat3 {
    let luma = Vec3::new(red_weight, 1.0 - red_weight - blue_weight, blue_weight);
    let [blue_difference, red_difference] = [Vec3::Z, Vec3::X].map(|axis| (axis - luma) / (2.0 - 2.0 * luma.dot(axis)));
    Mat3::from_cols(luma, blue_difference, red_difference).transpose().inverse()
}

pub struct PlaneReader {
    samples: Vec<u8>,
    is_high_bit_depth: bool,
    size: UVec2,

    subsampling_shift: UVec2,
    /// The code value that represents 0, and the range of code values that represents 0 to 1.
    offset: f32,
    extent: f32,
}

impl PlaneReader {
    pub fn new(frame: &TiledFrame, component: PlanarImageComponent, range: YUVRange, is_chroma: bool) -> Self {
        let (bit_depth, (samples, size)) = (frame.first_tile().bit_depth(), frame.stitch_plane(component));
        let depth_scale = (1 << (bit_depth - 8)) as f32;
        let (offset, extent) = match range {
            YUVRange::Full => (if is_chroma { 128.0 } else { 0.0 }, 256.0 * depth_scale - 1.0),
            YUVRange::Limited if is_chroma => (128.0, 224.0 * depth_scale),
            YUVRange::Limited => (16.0, 219.0 * depth_scale),
        };
        Self {
            samples,
            is_high_bit_depth: bit_depth > 8,
            size,
            subsampling_shift: frame.get_subsampling_shift(component),
            offset: offset * depth_scale,
            extent,
        }
    }

    /// `position` is in full-resolution pixels. A subsampled plane is interpolated bilinearly.
    pub fn read_value(&self, position: UVec2) -> f32 {
        let near = position >> self.subsampling_shift;
        let code = if self.subsampling_shift == UVec2::ZERO {
            self.read_code(near.x, near.y)
        } else {
            let far = (near + 2 * (position & self.subsampling_shift))
                .saturating_sub(self.subsampling_shift)
                .min(self.size - 1);
            let read_row = |y| 0.75 * self.read_code(near.x, y) + 0.25 * self.read_code(far.x, y);
            0.75 * read_row(near.y) + 0.25 * read_row(far.y)
        };
        (code - self.offset) / self.extent
    }

    fn read_code(&self, x: u32, y: u32) -> f32 {
        let index = y as usize * self.size.x as usize + x as usize;
        if self.is_high_bit_depth {
            u16::from_ne_bytes(self.samples.as_chunks().0[index]).into()
        } else {
            self.samples[index].into()
        }
    }
}
