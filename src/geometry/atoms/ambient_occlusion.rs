//! A grid of ambient occlusion around a molecule, for cavities that are too large for SSAO.

use std::f32::consts::PI;

use glam::{DVec3, IVec3, UVec3};

use super::{MoleculeRepresentation, subsample_atoms};

/// In cells, along the longest axis.
const MAX_RESOLUTION: f64 = 80.0;
/// In ångströms.
const MIN_CELL_SIZE: f64 = 2.0;
/// Empty cells on each side. The outermost layer keeps occlusion from wrapping from one row into the next.
const MARGIN_CELL_COUNT: u32 = 3;
const MAX_SAMPLED_ATOMS: u64 = 1_000_000;

pub struct AmbientOcclusionVolume {
    /// The unoccluded fraction of the sphere of directions at each cell, with x varying fastest. It is 0.5 above a plane.
    pub visibilities: Vec<f32>,
    pub size: UVec3,
    /// In file space.
    pub min_corner: DVec3,
    pub cell_size: f64,
}

impl AmbientOcclusionVolume {
    /// Occlusion decays by a factor of e over `falloff_distance` ångströms.
    pub fn new(representation: MoleculeRepresentation, falloff_distance: f32) -> Self {
        let bounds = representation.molecule.bounds;
        let cell_size = (bounds.size().max_element() / MAX_RESOLUTION).max(MIN_CELL_SIZE);
        let size = (bounds.size() / cell_size).as_uvec3() + 1 + 2 * MARGIN_CELL_COUNT;
        let min_corner = bounds.center() - size.as_dvec3() * cell_size / 2.0;
        let mut volume = Self { visibilities: vec![1.0; size.element_product() as usize], size, min_corner, cell_size };
        let optical_depths = volume.compute_optical_depths(representation);
        let mut occlusion = vec![0.0; optical_depths.len()];
        for step in
            (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1).filter(|&step| step != IVec3::ZERO)
        {
            volume.propagate_occlusion(&optical_depths, step, falloff_distance, &mut occlusion);
        }
        volume
    }

    fn strides(&self) -> UVec3 {
        UVec3::new(1, self.size.x, self.size.x * self.size.y)
    }

    /// Returns the total cross-section of each cell's atoms divided by the area of its face. Border cells are negative.
    fn compute_optical_depths(&self, representation: MoleculeRepresentation) -> Vec<f32> {
        let mut optical_depths = vec![-1.0; self.visibilities.len()];
        for (y, z) in (1..self.size.z - 1).flat_map(|z| (1..self.size.y - 1).map(move |y| (y, z))) {
            optical_depths[UVec3::new(1, y, z).dot(self.strides()) as usize..][..self.size.x as usize - 2].fill(0.0);
        }
        let (atoms, weight) = subsample_atoms(representation.molecule, MAX_SAMPLED_ATOMS);
        let (clip_plane, scale) = (
            representation.compute_clip_plane(&glam::DAffine3::IDENTITY),
            representation.radius_scale() / self.cell_size as f32,
        );
        for (atom, file_from_unit) in atoms.filter(|(atom, _)| representation.is_atom_visible(atom)) {
            let position = file_from_unit.transform_point3(atom.position.as_dvec3());
            if clip_plane.dot(position.as_vec3().extend(1.0)) <= 0.0 {
                let cell = ((position - self.min_corner) / self.cell_size).as_uvec3().min(self.size - 1);
                optical_depths[cell.dot(self.strides()) as usize] += weight * PI * (atom.radius() * scale).powi(2);
            }
        }
        optical_depths
    }

    /// Sweeps the grid along `step`, one of the 26 neighbor offsets. `occlusion` receives the outgoing value of each cell.
    fn propagate_occlusion(
        &mut self,
        optical_depths: &[f32],
        step: IVec3,
        falloff_distance: f32,
        occlusion: &mut [f32],
    ) {
        let (offset, length) = (step.dot(self.strides().as_ivec3()) as isize, step.as_vec3().length());
        let (attenuation, border_offset) =
            ((-length * self.cell_size as f32 / falloff_distance).exp(), self.strides().element_sum() as usize);
        let propagate_cell = |index: usize| {
            let incoming = attenuation * occlusion[index.wrapping_add_signed(-offset)];
            let opacity = (optical_depths[index] * length).min(1.0);
            self.visibilities[index] -= incoming / 26.0;
            occlusion[index] = if opacity < 0.0 { 0.0 } else { incoming + (1.0 - incoming) * opacity };
        };
        let cells = border_offset..optical_depths.len() - border_offset;
        if offset > 0 { cells.for_each(propagate_cell) } else { cells.rev().for_each(propagate_cell) }
    }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, Vec3};

    use super::*;
    use crate::{
        math::sampling::{compute_spherical_direction, sample_hammersley},
        scene::{AssemblyUnit, Atom, ChemicalElement, InlineName, MaterialId, Molecule, Residue},
        settings::Settings,
    };

    #[test]
    fn closed_shell_occludes_center_until_clipped() {
        let positions = (0..20_000)
            .map(|index| sample_hammersley(index, 20_000))
            .map(|point| compute_spherical_direction(2.0 * point.x - 1.0, point.y));
        let atoms = positions
            .map(|position: Vec3| Atom::new(position * 30.0, InlineName::default(), ChemicalElement::CARBON, 0.0));
        let unit = AssemblyUnit::new(atoms.collect(), vec![DAffine3::IDENTITY]);
        let molecule = Molecule::new(vec![unit], vec![Residue::default()], MaterialId::new(0), Default::default());
        let compute_center_visibility = |cutaway| {
            let settings = &crate::settings::MoleculeSettings { cutaway, ..Settings::default().molecule };
            let volume = AmbientOcclusionVolume::new(
                MoleculeRepresentation { molecule: &molecule, settings, section: None },
                f32::INFINITY,
            );
            volume.visibilities[(volume.size / 2).dot(volume.strides()) as usize]
        };
        assert!(compute_center_visibility(0.0) < 0.2, "{}", compute_center_visibility(0.0));
        // Only the nine directions with negative z intersect the remaining part of the shell.
        assert!((compute_center_visibility(0.6) - 17.0 / 26.0).abs() < 0.1, "{}", compute_center_visibility(0.6));
    }
}
