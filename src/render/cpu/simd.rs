//! Arithmetic on eight pixels at a time. On baseline x86-64, each operation is two SSE2 operations.

use std::ops::{Add, Mul, Sub};

use glam::{Mat3, Mat4, Vec3, Vec4};
use wide::f32x8;

pub const LANE_COUNT: usize = 8;
pub const LANE_INDICES: f32x8 = f32x8::from_array([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);

/// Eight vectors or colours, as a structure of arrays.
#[derive(Clone, Copy)]
pub struct Vec3x8(pub [f32x8; 3]);

#[inline(always)]
pub fn splat(value: f32) -> f32x8 {
    f32x8::splat(value)
}

/// Clamps to [0, 1], and maps NaN to 0.
#[inline(always)]
pub fn saturate(value: f32x8) -> f32x8 {
    value.simd_gt(f32x8::ZERO).select(value.fast_min(f32x8::ONE), f32x8::ZERO)
}

/// Requires a `base` from 0 to slightly above 1, or a small `exponent`. The result is at least about 1e-26.
#[inline(always)]
pub fn fast_pow(base: f32x8, exponent: f32x8) -> f32x8 {
    (base.fast_max(splat(1e-6)).ln() * exponent).fast_max(splat(-60.0)).exp()
}

impl Vec3x8 {
    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self([splat(vector.x), splat(vector.y), splat(vector.z)])
    }

    /// Transposes eight vectors into their xyz and their w components.
    #[inline(always)]
    pub fn deinterleave(vectors: &[Vec4; LANE_COUNT]) -> (Self, f32x8) {
        let [low, high]: [Mat4; 2] = bytemuck::cast(*vectors);
        let (low, high) = (low.transpose(), high.transpose());
        let join = |low: Vec4, high: Vec4| bytemuck::cast([low, high]);
        let (x, y, z) = (join(low.x_axis, high.x_axis), join(low.y_axis, high.y_axis), join(low.z_axis, high.z_axis));
        (Self([x, y, z]), join(low.w_axis, high.w_axis))
    }

    /// The inverse of [`Self::deinterleave`].
    #[inline(always)]
    pub fn interleave(self, w: f32x8) -> [Vec4; LANE_COUNT] {
        let [x, y, z, w]: [[Vec4; 2]; 4] = bytemuck::cast([self.0[0], self.0[1], self.0[2], w]);
        let transpose = |half: usize| Mat4::from_cols(x[half], y[half], z[half], w[half]).transpose();
        bytemuck::cast([transpose(0), transpose(1)])
    }

    #[inline(always)]
    pub fn map(self, operation: impl Fn(f32x8) -> f32x8) -> Self {
        Self([operation(self.0[0]), operation(self.0[1]), operation(self.0[2])])
    }

    #[inline(always)]
    fn zip_with(self, other: Self, operation: impl Fn(f32x8, f32x8) -> f32x8) -> Self {
        Self([operation(self.0[0], other.0[0]), operation(self.0[1], other.0[1]), operation(self.0[2], other.0[2])])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8 {
        let Self([x, y, z]) = self * other;
        x + y + z
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * (f32x8::ONE / self.dot(self).fast_max(splat(1e-30)).sqrt())
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, t: f32x8) -> Self {
        self + (other - self) * t
    }

    #[inline(always)]
    pub fn transform(self, matrix: &Mat3) -> Self {
        let Self([x, y, z]) = self;
        Self::splat(matrix.x_axis) * x + Self::splat(matrix.y_axis) * y + Self::splat(matrix.z_axis) * z
    }
}

macro_rules! impl_operators {
    ($($Trait:ident $method:ident),+) => {
        $(impl $Trait for Vec3x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip_with(other, $Trait::$method)
            }
        })+
    };
}
impl_operators!(Add add, Sub sub, Mul mul);

impl Mul<f32x8> for Vec3x8 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x8) -> Self {
        self * Self([factor; 3])
    }
}
