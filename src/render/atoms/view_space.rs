//! Transforms the instances of a molecule's units to view space, and culls them against the frustum.

use glam::{Affine3A, Vec2, Vec3A, Vec4};

use crate::{
    geometry::atoms::{AtomColorMode, MoleculeRepresentation, PackedAtom, PackedAtomColors, compute_copy_color},
    math::compute_max_scale,
    render::view::{Projection, View},
    scene::{AssemblyUnit, Atom, SceneInstance},
};

/// One instance of a unit, in view space with +Z forward. A sphere is a [`Vec4`] with its radius in w.
pub struct ViewSpaceAtomBatch<'a> {
    pub unit: &'a AssemblyUnit,
    /// The index of `unit` in its molecule.
    pub unit_index: usize,
    /// The atoms of `unit`, with their packed sizes and colours.
    pub atoms: &'a [PackedAtom],
    /// Identifies the molecule within a frame, starting at 1.
    pub molecule_id: u32,
    pub view_from_unit: Affine3A,
    /// The clip plane in unit space. Atoms whose centres are on its positive side are not drawn.
    pub clip_plane: Vec4,
    /// The largest scale factor of `view_from_unit`.
    max_scale: f32,
    /// In view space.
    max_atom_radius: f32,
    /// The view-space radius of an atom whose quantized size is 1.
    pub radius_step: f32,
    /// In view space, or zero if the style has no bonds.
    pub bond_radius: f32,
    /// Overrides the colour of every atom, unless it is zero.
    pub color_override: u32,
}

impl<'a> ViewSpaceAtomBatch<'a> {
    /// Returns a batch for each unit instance of the molecule of `object` that passes frustum culling.
    pub fn collect_visible(
        object: &SceneInstance,
        style: MoleculeRepresentation<'a>,
        atom_colors: &'a PackedAtomColors,
        molecule_id: u32,
        view: &View,
    ) -> Vec<Self> {
        let view_from_world = view.world_from_forward_view().inverse();
        let (scale, mut batches) = (object.scale(), Vec::new());
        for (unit_index, unit) in style.molecule.units.iter().enumerate() {
            for file_from_unit in &unit.copies {
                let view_from_unit = view_from_world * object.world_from_file * *file_from_unit;
                batches.push(Self {
                    unit,
                    unit_index,
                    atoms: &atom_colors.atoms[unit_index],
                    molecule_id,
                    view_from_unit: view_from_unit.as_affine3a(),
                    clip_plane: style.compute_clip_plane(file_from_unit),
                    max_scale: compute_max_scale(view_from_unit.matrix3),
                    max_atom_radius: unit.max_atom_radius * style.radius_scale() * scale,
                    radius_step: Atom::RADIUS_STEP * style.radius_scale() * scale,
                    bond_radius: style.bond_radius().unwrap_or(0.0) * scale,
                    color_override: if atom_colors.color_mode == AtomColorMode::ByCopy {
                        compute_copy_color(batches.len())
                    } else {
                        0
                    },
                });
            }
        }
        batches.retain(|batch| intersects_frustum(view, batch.compute_bounding_sphere()));
        batches
    }

    /// Transforms the sphere of a BVH node to view space. `node_sphere` bounds only the centres of its atoms, so the
    /// result is expanded by the largest atom radius.
    #[inline]
    pub fn transform_node_sphere(&self, node_sphere: Vec4) -> Vec4 {
        let center = self.view_from_unit.transform_point3a(Vec3A::from_vec4(node_sphere));
        center.extend(node_sphere.w * self.max_scale + self.max_atom_radius)
    }

    /// Returns the view-space sphere of `atom`, or `None` if it is hidden or clipped.
    pub fn compute_atom_sphere(&self, atom: PackedAtom) -> Option<Vec4> {
        let radius = (atom.size_and_color >> 24) as f32 * self.radius_step;
        let is_visible = radius > 0.0 && self.clip_plane.dot(atom.center.extend(1.0)) <= 0.0;
        is_visible.then(|| self.view_from_unit.transform_point3(atom.center).extend(radius))
    }

    /// Returns the colour of `atom`, packed as in [`PackedAtom::size_and_color`].
    #[inline]
    pub fn compute_atom_color(&self, atom: PackedAtom) -> u32 {
        if self.color_override == 0 { atom.size_and_color } else { self.color_override }
    }

    /// The view-space bounding sphere of the batch.
    pub fn compute_bounding_sphere(&self) -> Vec4 {
        self.transform_node_sphere(self.unit.bvh.bounding_sphere(self.unit.bvh.root()))
    }
}

/// Tests the view-space `sphere` against the four side planes of the frustum.
fn intersects_frustum(view: &View, sphere: Vec4) -> bool {
    let (center, [min_slope, max_slope]) = (Vec2::new(sphere.x, sphere.y), view.window);
    let plane_distances = |slope: Vec2| match view.projection {
        Projection::Perspective { .. } => (center - slope * sphere.z) / (1.0 + slope * slope).map(f32::sqrt),
        Projection::Orthographic { distance, .. } => center - slope * distance,
    };
    plane_distances(max_slope).max(-plane_distances(min_slope)).max_element() <= sphere.w
}
