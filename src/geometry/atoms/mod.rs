//! Applies the settings to a molecule: atom visibility, radii, colors and bonds.

mod ambient_occlusion;
mod bonds;
mod chain_colors;
mod coloring;

use glam::{DAffine3, DMat4, DVec3, Vec4};

pub use self::{
    ambient_occlusion::AmbientOcclusionVolume, bonds::find_bonds, chain_colors::compute_copy_color, coloring::*,
};
use crate::{
    math::{Plane, compute_max_scale},
    scene::{Atom, Molecule, SceneInstance},
    settings::{MoleculeSettings, MoleculeStyle, Settings},
};

/// The ball-and-stick atom radius, as a fraction of the van der Waals radius.
const BALL_RADIUS_FRACTION: f32 = 0.25;
/// In ångströms. Less than the smallest ball's radius, so that the ends of a bond are hidden.
const BOND_RADIUS: f32 = 0.16;

#[derive(Clone, Copy)]
pub struct MoleculeRepresentation<'a> {
    pub molecule: &'a Molecule,
    pub settings: &'a MoleculeSettings,
    /// In file space. It overrides the cutaway setting.
    pub section: Option<Plane>,
}

/// The intersection of a ray with an atom.
pub struct AtomHit<'a> {
    pub atom: &'a Atom,
    /// The center of the intersected copy of the atom, in file space.
    pub center: DVec3,
    /// In multiples of the length of the ray's direction.
    pub distance: f64,
}

impl<'a> MoleculeRepresentation<'a> {
    pub fn from_object(object: &'a SceneInstance, settings: &'a Settings) -> Option<Self> {
        let section = settings.section.plane().and_then(|plane| plane.transform_by_inverse(&object.world_from_file));
        Some(Self { molecule: object.scene.molecule.as_ref()?, settings: &settings.molecule, section })
    }

    /// The factor applied to each atom's radius.
    pub fn radius_scale(self) -> f32 {
        self.settings.radius_scale * if self.bond_radius().is_some() { BALL_RADIUS_FRACTION } else { 1.0 }
    }

    pub fn bond_radius(self) -> Option<f32> {
        (self.settings.style == MoleculeStyle::BallAndStick).then_some(BOND_RADIUS * self.settings.radius_scale)
    }

    /// Applies the water filter, but not the clip plane.
    pub fn is_atom_visible(self, atom: &Atom) -> bool {
        self.settings.water || !self.molecule.find_residue(atom).is_water()
    }

    /// Returns the clip plane in the unit's space. Atoms whose centers are on its positive side are hidden.
    pub fn compute_clip_plane(self, file_from_unit: &DAffine3) -> Vec4 {
        let bounds = self.molecule.bounds;
        let cutaway_z = bounds.max.z - f64::from(self.settings.cutaway) * bounds.size().z;
        let plane = self.section.unwrap_or(Plane { normal: DVec3::Z, offset: cutaway_z });
        (DMat4::from(*file_from_unit).transpose() * plane.to_coefficients()).as_vec4()
    }

    /// Returns the nearest atom along a world-space ray. `object` must own the molecule.
    pub fn pick_atom(self, object: &SceneInstance, origin: DVec3, direction: DVec3) -> Option<AtomHit<'a>> {
        let (mut nearest, radius_scale) = (None::<AtomHit>, self.radius_scale() * object.scale());
        for (unit, file_from_unit) in self.molecule.iter_copies() {
            let (world_from_unit, clip_plane) =
                (object.world_from_file * *file_from_unit, self.compute_clip_plane(file_from_unit));
            let max_scale = compute_max_scale(world_from_unit.matrix3);
            let intersect_sphere = |center: glam::Vec3, radius: f32| {
                let offset = world_from_unit.transform_point3(center.as_dvec3()) - origin;
                let closest_distance = offset.dot(direction) / direction.length_squared();
                let half_chord =
                    (f64::from(radius).powi(2) - offset.distance_squared(direction * closest_distance)).sqrt();
                [closest_distance - half_chord / direction.length(), closest_distance + half_chord / direction.length()]
            };
            unit.bvh.visit_nodes(|node, sphere| {
                let [entry, exit] =
                    intersect_sphere(sphere.truncate(), sphere.w * max_scale + unit.max_atom_radius * radius_scale);
                let is_nearer = |distance, nearest_hit: &Option<AtomHit>| {
                    nearest_hit.as_ref().is_none_or(|hit| distance < hit.distance)
                };
                let is_hit = exit > 0.0 && is_nearer(entry, &nearest);
                for atom in if is_hit && node.is_leaf() { &unit.atoms[node.atom_range()] } else { &[] } {
                    let [distance, _] = intersect_sphere(atom.position, atom.radius() * radius_scale);
                    let is_visible = self.is_atom_visible(atom) && clip_plane.dot(atom.position.extend(1.0)) <= 0.0;
                    if is_visible && distance > 0.0 && is_nearer(distance, &nearest) {
                        let center = file_from_unit.transform_point3(atom.position.as_dvec3());
                        nearest = Some(AtomHit { atom, center, distance });
                    }
                }
                is_hit
            });
        }
        nearest
    }
}

/// Returns about `sample_count` atoms of the assembly, each with its `file_from_unit`, and the weight of one sample.
/// Striding through the BVH order distributes them evenly in space.
fn subsample_atoms(molecule: &Molecule, sample_count: u64) -> (impl Iterator<Item = (&Atom, &DAffine3)>, f32) {
    let stride = molecule.atom_count().div_ceil(sample_count) as usize;
    let atoms = molecule.iter_copies().enumerate().flat_map(move |(index, (unit, file_from_unit))| {
        unit.atoms.iter().skip(index % stride).step_by(stride).map(move |atom| (atom, file_from_unit))
    });
    (atoms, stride as f32)
}
