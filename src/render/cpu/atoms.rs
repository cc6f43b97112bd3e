//! Ray casts atoms as spheres and bonds as cylinders. The results match the impostors in `shaders/atoms/`.

use std::sync::Arc;

use glam::{IVec2, UVec4, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::{
    context::RasterContext,
    derived_cache::DerivedCache,
    lighting::Surface,
    tile_buffer::{find_overlapping_tiles, tile_count},
};
use crate::{
    geometry::atoms::{AtomColorMode, MoleculeRepresentation, PackedAtomColors, find_bonds},
    math::color::{LINEAR_FROM_SRGB_BYTE, decode_srgb},
    render::{
        RenderRequest,
        atoms::{
            ViewSpaceAtomBatch,
            tiles::{self, Tile},
        },
        view::View,
    },
    scene::{Molecule, SceneInstance},
    settings::{AtomColoring, Settings},
};

/// The sRGB stops of a diverging colour map from blue to red, as in `shaders/atoms/surface.glsl`.
const COLOR_RAMP: [[f32; 3]; 5] =
    [[0.2, 0.3, 0.68], [0.28, 0.66, 0.78], [0.94, 0.9, 0.72], [0.95, 0.6, 0.24], [0.8, 0.22, 0.2]];

/// For each unit of a molecule, the atom indices of its bonds.
type UnitBonds = Vec<Vec<[u32; 2]>>;

#[derive(Default)]
pub struct MoleculeCache {
    /// Keyed by the colouring mode and by whether water is visible.
    atom_colors: DerivedCache<Molecule, (AtomColoring, bool), PackedAtomColors>,
    bonds: DerivedCache<Molecule, (), UnitBonds>,
}

impl MoleculeCache {
    /// Returns an instance for each of `objects` that is a molecule, and evicts the data of all other molecules.
    pub fn prepare_instances<'a>(
        &mut self,
        objects: &'a [SceneInstance],
        settings: &'a Settings,
    ) -> Vec<MoleculeInstance<'a>> {
        let prepare_instance = |object: &'a SceneInstance| {
            let (molecule, style) =
                (object.scene.molecule.as_ref()?, MoleculeRepresentation::from_object(object, settings)?);
            let color_key = (style.settings.color, style.settings.water);
            let find_unit_bonds = || molecule.units.iter().map(find_bonds).collect();
            Some(MoleculeInstance {
                object,
                style,
                atom_colors: self.atom_colors.get_or_insert_with(molecule, color_key, || PackedAtomColors::new(style)),
                bonds: style.bond_radius().map(|_| self.bonds.get_or_insert_with(molecule, (), find_unit_bonds)),
                center: object.world_bounds().center().as_vec3a(),
                scale: object.scale(),
            })
        };
        let instances = objects.iter().filter_map(prepare_instance).collect();
        self.atom_colors.evict_unused();
        self.bonds.evict_unused();
        instances
    }
}

pub struct MoleculeInstance<'a> {
    object: &'a SceneInstance,
    style: MoleculeRepresentation<'a>,
    atom_colors: Arc<PackedAtomColors>,
    /// `None` if the style has no bonds.
    bonds: Option<Arc<UnitBonds>>,
    /// In world space.
    center: Vec3A,
    scale: f32,
}

impl MoleculeInstance<'_> {
    /// Returns the batches that pass frustum culling, tagged with `molecule_id`.
    pub fn find_visible_batches(&self, molecule_id: u32, view: &View) -> Vec<ViewSpaceAtomBatch<'_>> {
        ViewSpaceAtomBatch::collect_visible(self.object, self.style, &self.atom_colors, molecule_id, view)
    }

    pub fn iter_bond_cylinders<'a>(&'a self, batch: &'a ViewSpaceAtomBatch) -> impl Iterator<Item = BondCylinder> {
        let bonds = self.bonds.iter().flat_map(|units| &units[batch.unit_index]);
        bonds.filter_map(|&atom_indices| BondCylinder::new(batch, atom_indices))
    }
}

/// The atom or bond at one pixel.
#[derive(Clone, Copy)]
pub struct AtomFragment {
    /// In view space with +Z forward.
    normal: Vec3,
    /// See [`ViewSpaceAtomBatch::compute_atom_color`].
    packed_color: u32,
    /// The index of its [`MoleculeInstance`], plus 1.
    molecule_id: u32,
}

impl AtomFragment {
    /// Decodes an element of [`Tile::seen`].
    fn unpack(texel: UVec4) -> Self {
        let normal = Vec3::from([texel.y, texel.y >> 16, texel.z].map(|bits| f32::from(bits as i16)));
        Self { normal, packed_color: texel.w, molecule_id: texel.z >> 16 }
    }
}

/// The molecules of one frame, with their atoms already ray cast and their bonds binned.
pub struct PreparedAtoms<'a> {
    molecules: Vec<MoleculeInstance<'a>>,
    atom_tiles: Vec<Tile>,
    /// For each raster tile, the bonds that overlap it and their bounding rectangles.
    bond_bins: Vec<Vec<(BondCylinder, [IVec2; 2])>>,
}

impl<'a> PreparedAtoms<'a> {
    pub fn new(request: &RenderRequest<'a>, view: &View, cache: &mut MoleculeCache) -> Self {
        let molecules = cache.prepare_instances(request.objects, request.settings);
        let mut batches: Vec<_> =
            molecules.iter().zip(1..).flat_map(|(molecule, id)| molecule.find_visible_batches(id, view)).collect();
        batches.sort_by(|a, b| a.compute_bounding_sphere().z.total_cmp(&b.compute_bounding_sphere().z));
        let atom_tiles =
            if batches.is_empty() { Vec::new() } else { tiles::cast_atoms(&Vec::from_iter(&batches), view, true) };

        let bonds = batches
            .iter()
            .filter(|batch| request.settings.detail.full || has_resolvable_bonds(batch, view))
            .flat_map(|batch| molecules[batch.molecule_id as usize - 1].iter_bond_cylinders(batch));
        let mut bond_bins = vec![Vec::new(); tile_count(view)];
        for (bond, rect @ [min, end]) in bonds.filter_map(|bond| Some((bond, bond.compute_bounding_rect(view)?))) {
            bond_bins[find_overlapping_tiles(min.y..end.y)].iter_mut().for_each(|bin| bin.push((bond, rect)));
        }
        drop(batches);
        Self { molecules, atom_tiles, bond_bins }
    }

    /// Calls `emit` with the position, depth and fragment of each atom or bond in the raster tile `tile_index`, which
    /// covers `rect`. The caller applies the depth test.
    pub fn rasterize(
        &self,
        view: &View,
        tile_index: usize,
        rect: [IVec2; 2],
        mut emit: impl FnMut(IVec2, f32, AtomFragment),
    ) {
        for tile in &self.atom_tiles {
            let (origin, size) = (tile.origin.as_ivec2(), tile.size.as_ivec2());
            for y in origin.y.max(rect[0].y)..(origin.y + size.y).min(rect[1].y) {
                let texels = tile.depths.iter().zip(&tile.gbuffer).skip(((y - origin.y) * size.x) as usize);
                for ((&depth, &texel), x) in texels.zip(origin.x..origin.x + size.x) {
                    if texel.z != 0 {
                        emit(IVec2::new(x, y), depth, AtomFragment::unpack(texel));
                    }
                }
            }
        }
        for (bond, [min, end]) in &self.bond_bins[tile_index] {
            let rows = min.y.max(rect[0].y)..end.y.min(rect[1].y);
            for pixel in rows.flat_map(|y| (min.x..end.x).map(move |x| IVec2::new(x, y))) {
                if let Some((depth, fragment)) = bond.intersect_ray(view, pixel) {
                    emit(pixel, depth, fragment);
                }
            }
        }
    }

    /// `position` is that of `fragment` in world space.
    pub fn evaluate_surface(&self, fragment: AtomFragment, position: Vec3A, context: &RasterContext) -> Surface {
        let molecule = &self.molecules[fragment.molecule_id as usize - 1];
        let [_, red, green, blue] = fragment.packed_color.to_be_bytes();
        let tint = match molecule.atom_colors.color_mode {
            AtomColorMode::Direct | AtomColorMode::ByCopy => {
                Vec3A::from([red, green, blue].map(|byte| f32::from(LINEAR_FROM_SRGB_BYTE[usize::from(byte)])))
                    / 65535.0
            }
            AtomColorMode::Ramp => sample_color_ramp(f32::from(blue) / 255.0),
            AtomColorMode::ByDistance([min, max]) => {
                sample_color_ramp((position.distance(molecule.center) / molecule.scale - min) / (max - min))
            }
        };
        let material = &molecule.object.appearance.materials[molecule.style.molecule.material];
        Surface::new(material, position, context.rotate_to_world(fragment.normal.into()), tint)
    }
}

/// A bond in view space with +Z forward.
#[derive(Clone, Copy)]
pub struct BondCylinder {
    pub endpoints: [Vec3; 2],
    pub radius: f32,
    /// The radius of the atom at each endpoint.
    pub atom_radii: [f32; 2],
    packed_colors: [u32; 2],
    molecule_id: u32,
}

impl BondCylinder {
    /// Returns `None` if either atom is hidden or clipped.
    fn new(batch: &ViewSpaceAtomBatch, atom_indices: [u32; 2]) -> Option<Self> {
        let atoms = atom_indices.map(|index| batch.atoms[index as usize]);
        let spheres = [batch.compute_atom_sphere(atoms[0])?, batch.compute_atom_sphere(atoms[1])?];
        Some(Self {
            endpoints: spheres.map(|sphere| sphere.truncate()),
            radius: batch.bond_radius,
            atom_radii: spheres.map(|sphere| sphere.w),
            packed_colors: atoms.map(|atom| batch.compute_atom_color(atom)),
            molecule_id: batch.molecule_id,
        })
    }

    /// The pixels covered by a cube around each endpoint, with an exclusive maximum. Returns `None` if there are none,
    /// or if a cube is not entirely in front of the eye.
    fn compute_bounding_rect(&self, view: &View) -> Option<[IVec2; 2]> {
        let (mut min_slope, mut max_slope) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for (point, z_offset) in
            self.endpoints.into_iter().flat_map(|point| [(point, -self.radius), (point, self.radius)])
        {
            let frustum_scale = Some(view.compute_frustum_scale(point.z + z_offset)).filter(|&scale| scale > 0.0)?;
            min_slope = min_slope.min((point.xy() - self.radius) / frustum_scale);
            max_slope = max_slope.max((point.xy() + self.radius) / frustum_scale);
        }
        let to_pixel = |slope: Vec2| ((slope - view.window[0]) / view.pixel_slope() + 0.5).as_ivec2();
        let rect = [min_slope, max_slope].map(|slope| to_pixel(slope).clamp(IVec2::ZERO, view.size.as_ivec2()));
        rect[0].cmplt(rect[1]).all().then_some(rect)
    }

    /// Returns the depth and the fragment where the ray through `pixel` hits. Projecting along the cylinder's axis
    /// reduces this to a ray-circle intersection.
    fn intersect_ray(&self, view: &View, pixel: IVec2) -> Option<(f32, AtomFragment)> {
        let ((origin, direction), [start, end]) = (view.generate_ray(pixel.as_vec2()), self.endpoints.map(Vec3A::from));
        let (offset, axis) = (origin + direction * start.z - start, end - start);
        let (radial_offset, radial_direction) = (offset.reject_from(axis), direction.reject_from(axis));
        let (a, b) = (radial_direction.length_squared(), radial_offset.dot(radial_direction));
        // A miss gives NaN, which fails both range tests.
        let t = -(b + (b * b - a * (radial_offset.length_squared() - self.radius * self.radius)).sqrt()) / a;
        let axial_fraction = (offset + direction * t).dot(axis) / axis.length_squared();
        let depth = view.depth_from_distance(start.z + t);
        ((0.0..=1.0).contains(&axial_fraction) && (0.0..=1.0).contains(&depth)).then(|| {
            let normal = ((radial_offset + radial_direction * t) / self.radius).into();
            let packed_color = self.packed_colors[usize::from(axial_fraction >= 0.5)];
            (depth, AtomFragment { normal, packed_color, molecule_id: self.molecule_id })
        })
    }
}

/// Whether a bond at the nearest point of `batch` would be more than half a pixel wide.
fn has_resolvable_bonds(batch: &ViewSpaceAtomBatch, view: &View) -> bool {
    4.0 * batch.bond_radius
        > view.pixel_slope().y
            * view.compute_frustum_scale(batch.compute_bounding_sphere().z - batch.compute_bounding_sphere().w)
}

/// Returns the linear colour of [`COLOR_RAMP`] at `t`, which is clamped to [0, 1].
fn sample_color_ramp(t: f32) -> Vec3A {
    let position = 4.0 * t.clamp(0.0, 1.0);
    let index = (position as usize).min(3);
    Vec3A::from(COLOR_RAMP[index]).lerp(COLOR_RAMP[index + 1].into(), position - index as f32).map(decode_srgb)
}
