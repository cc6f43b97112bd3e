//! The six signed coordinate axes.

use std::{fmt, str::FromStr};

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignedAxis {
    PositiveX,
    NegativeX,
    #[default]
    PositiveY,
    NegativeY,
    PositiveZ,
    NegativeZ,
}

impl SignedAxis {
    pub const ALL: [Self; 6] =
        [Self::PositiveX, Self::NegativeX, Self::PositiveY, Self::NegativeY, Self::PositiveZ, Self::NegativeZ];

    pub fn name(self) -> &'static str {
        ["+X", "-X", "+Y", "-Y", "+Z", "-Z"][self as usize]
    }

    pub fn direction(self) -> DVec3 {
        self.rotation_to_y_up().row(1)
    }

    /// The smallest rotation that maps this axis to +Y. The matrices are exact, so large coordinates keep their precision.
    pub fn rotation_to_y_up(self) -> DMat3 {
        let [x, y, z] = DVec3::AXES;
        match self {
            Self::PositiveX => DMat3::from_cols(y, -x, z),
            Self::NegativeX => DMat3::from_cols(-y, x, z),
            Self::PositiveY => DMat3::IDENTITY,
            Self::NegativeY => DMat3::from_cols(x, -y, -z),
            Self::PositiveZ => DMat3::from_cols(x, -z, y),
            Self::NegativeZ => DMat3::from_cols(x, z, -y),
        }
    }
}

impl fmt::Display for SignedAxis {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for SignedAxis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let signed = if text.starts_with(['+', '-']) { text.to_owned() } else { format!("+{text}") };
        let found = Self::ALL.into_iter().find(|axis| axis.name().eq_ignore_ascii_case(&signed));
        found.ok_or("expected one of +X, -X, +Y, -Y, +Z, -Z")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotates_every_axis_to_y_without_mirroring() {
        let directions = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z];
        for (axis, direction) in SignedAxis::ALL.into_iter().zip(directions) {
            assert_eq!(axis.rotation_to_y_up() * direction, DVec3::Y, "{axis}");
            assert_eq!(axis.rotation_to_y_up().determinant(), 1.0, "{axis}");
        }
    }

    #[test]
    fn parses_axis_without_sign_or_case() {
        assert_eq!("z".parse(), Ok(SignedAxis::PositiveZ));
        assert_eq!("-X".parse(), Ok(SignedAxis::NegativeX));
        assert!("up".parse::<SignedAxis>().is_err());
    }
}
