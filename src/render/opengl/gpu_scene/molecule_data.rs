//! What is computed from a molecule's atoms on other threads, and cached while any object uses it.

use std::{cell::OnceCell, ops::Range, rc::Rc, sync::Arc};

use anyhow::Result;
use glam::{DAffine3, UVec4, Vec3, Vec4};

use super::{
    draw_set::ClusteredGeometry,
    incremental_upload::{spawn_blocking, upload_list_texture},
    upload_cache::{UploadCache, Uploaded},
};
use crate::{
    geometry::{
        atoms::{AmbientOcclusionVolume, MoleculeRepresentation, PackedAtomColors, find_bonds},
        lod::{CLUSTER_SIZE, ClusterBounds, ClusterHierarchy},
    },
    gl::{Format, Gl, Primitive, Texture, TextureDescriptor, TextureKind},
    math::Plane,
    scene::{AssemblyUnit, Molecule},
    settings::{AtomColoring, MoleculeSettings},
};

/// An impostor is two triangles.
pub const QUAD_VERTEX_COUNT: usize = 6;
/// In ångströms.
const MAX_BOND_LENGTH: f32 = 5.0;

/// A molecule and how it is displayed, in the file's coordinates.
#[derive(Clone)]
pub struct MoleculeDescriptor {
    pub molecule: Arc<Molecule>,
    pub settings: MoleculeSettings,
    pub section: Option<Plane>,
    /// Of the ambient occlusion volume, if there is one.
    pub occlusion_radius: Option<f32>,
}

#[derive(Default)]
pub struct MoleculeCache {
    atoms: UploadCache<Molecule, (AtomColoring, bool), Atoms>,
    bonds: UploadCache<Molecule, (), Bonds>,
    occlusion_volumes: UploadCache<Molecule, [[u32; 4]; 2], OcclusionVolume>,
}

pub struct MoleculeData {
    pub atoms: Rc<Uploaded<Molecule, Atoms>>,
    pub bonds: Option<Rc<Uploaded<Molecule, Bonds>>>,
    pub occlusion_volume: Option<Rc<Uploaded<Molecule, OcclusionVolume>>>,
}

pub struct Atoms {
    pub paint: PackedAtomColors,
    /// A mesh for each unit.
    pub geometry: Rc<ClusteredGeometry>,
    texture: OnceCell<Texture>,
}

pub struct Bonds {
    /// Pairs of indices into the atom texture, two pairs to a texel.
    pub texture: Texture,
    /// A mesh for each unit. Its clusters have an error of one ångström, and no coarser level.
    pub geometry: Rc<ClusteredGeometry>,
}

pub struct OcclusionVolume {
    pub texture: Texture,
    pub volume_from_file: DAffine3,
    pub cell_size: f32,
}

impl MoleculeDescriptor {
    pub fn to_representation(&self) -> MoleculeRepresentation<'_> {
        MoleculeRepresentation { molecule: &self.molecule, settings: &self.settings, section: self.section }
    }

    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(MoleculeRepresentation) -> T + Send + 'static,
    ) -> Result<T> {
        let descriptor = self.clone();
        spawn_blocking(move || work(descriptor.to_representation())).await
    }
}

impl MoleculeCache {
    pub async fn load(&self, gl: &Gl, descriptor: &MoleculeDescriptor) -> Result<MoleculeData> {
        let (MoleculeDescriptor { molecule, settings, .. }, look) = (descriptor, descriptor.to_representation());
        let load_atoms = async {
            let geometry = Rc::new(cluster_atoms(molecule, Primitive::Triangles, QUAD_VERTEX_COUNT));
            Ok(Atoms { paint: descriptor.compute(PackedAtomColors::new).await?, geometry, texture: OnceCell::new() })
        };
        let atoms = self.atoms.get_or_upload(molecule, (settings.color, settings.water), load_atoms).await?;
        let mut data = MoleculeData { atoms, bonds: None, occlusion_volume: None };
        if look.bond_radius().is_some() {
            let load_bonds = async {
                let pairs = descriptor.compute(|look| look.molecule.units.iter().map(find_bonds).collect()).await?;
                Bonds::new(gl, molecule, pairs)
            };
            data.bonds = Some(self.bonds.get_or_upload(molecule, (), load_bonds).await?);
        }
        if let Some(radius) = descriptor.occlusion_radius {
            let sizes = [radius, look.radius_scale(), f32::from(settings.water), 0.0];
            let key = [sizes, look.compute_clip_plane(&DAffine3::IDENTITY).to_array()]
                .map(|numbers| numbers.map(f32::to_bits));
            let load_volume = async {
                OcclusionVolume::new(
                    gl,
                    descriptor.compute(move |look| AmbientOcclusionVolume::new(look, radius)).await?,
                )
            };
            data.occlusion_volume = Some(self.occlusion_volumes.get_or_upload(molecule, key, load_volume).await?);
        }
        Ok(data)
    }
}

impl Atoms {
    /// The atoms of every unit. It is uploaded on first use, since a software driver may never need it.
    pub fn get_or_upload_texture(&self, gl: &Gl) -> Result<&Texture> {
        if let Some(texture) = self.texture.get() {
            return Ok(texture);
        }
        let units: Vec<&[UVec4]> = self.paint.atoms.iter().map(|atoms| bytemuck::cast_slice(atoms)).collect();
        let texture = upload_list_texture(gl, &units)?;
        Ok(self.texture.get_or_init(|| texture))
    }
}

impl Bonds {
    /// The pairs of each unit are sorted by their first atom.
    fn new(gl: &Gl, molecule: &Molecule, unit_pairs: Vec<Vec<[u32; 2]>>) -> Result<Self> {
        let (mut all_pairs, mut hierarchies, mut first_atom) = (Vec::new(), Vec::new(), 0);
        for (unit, pairs) in molecule.units.iter().zip(unit_pairs) {
            let first_vertex = |atom| QUAD_VERTEX_COUNT * pairs.partition_point(|&[first, _]| (first as usize) < atom);
            let clusters = find_clusters(unit, MAX_BOND_LENGTH, first_vertex);
            hierarchies.push(ClusterHierarchy::from_clusters(clusters, 1.0));
            all_pairs.extend(pairs.iter().map(|pair| pair.map(|atom| first_atom + atom)));
            first_atom += unit.atoms.len() as u32;
        }
        all_pairs.resize((all_pairs.len() + 1).next_multiple_of(2), [0; 2]);
        let geometry = Rc::new(ClusteredGeometry::new(Primitive::Triangles, None, hierarchies));
        Ok(Self { texture: upload_list_texture(gl, &[bytemuck::cast_slice(&all_pairs)])?, geometry })
    }
}

impl OcclusionVolume {
    fn new(
        gl: &Gl,
        AmbientOcclusionVolume { visibilities: shares, size, min_corner: corner, cell_size: cell }: AmbientOcclusionVolume,
    ) -> Result<Self> {
        let kind = TextureKind::D3 { depth: size.z };
        let texture =
            Texture::new(gl, TextureDescriptor { kind, ..TextureDescriptor::new(Format::R32F, size.truncate()) })?;
        texture.upload(0, 0, &shares);
        let volume_from_file =
            DAffine3::from_scale((size.as_dvec3() * cell).recip()) * DAffine3::from_translation(-corner);
        Ok(Self { texture, volume_from_file, cell_size: cell as f32 })
    }
}

/// The bounds are those of the atoms' centres.
pub fn cluster_atoms(molecule: &Molecule, primitive: Primitive, vertices_per_atom: usize) -> ClusteredGeometry {
    let build = |unit| {
        ClusterHierarchy::from_clusters(find_clusters(unit, 0.0, |atom| vertices_per_atom * atom), f32::INFINITY)
    };
    ClusteredGeometry::new(primitive, None, molecule.units.iter().map(build).collect())
}

/// Cuts a unit's tree into branches of at most [`CLUSTER_SIZE`] atoms. `first_vertex` maps an atom index to a vertex index.
fn find_clusters(
    unit: &AssemblyUnit,
    margin: f32,
    first_vertex: impl Fn(usize) -> usize,
) -> Vec<(Range<u32>, ClusterBounds)> {
    let mut clusters = Vec::new();
    unit.bvh.visit_nodes(|branch, sphere: Vec4| {
        let (atoms, radius) = (branch.atom_range(), sphere.w + margin);
        let is_cluster = atoms.len() <= CLUSTER_SIZE;
        if is_cluster {
            let bounds = ClusterBounds { center: sphere.truncate(), half_size: Vec3::splat(radius), radius };
            clusters.push((first_vertex(atoms.start) as u32..first_vertex(atoms.end) as u32, bounds));
        }
        !is_cluster
    });
    clusters
}
