//! `demo:spheres`: spheres with random positions, radii and colours, for comparing the atom rendering methods.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use glam::{DAffine3, Vec3};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    import::ImportedModel,
    scene::{
        AssemblyUnit, Atom, ChemicalElement, InlineName, MaterialLibrary, Molecule, Residue, Scene, StructureSummary,
    },
    util::file_system::to_file_name,
};

/// A pseudo-path, optionally followed by `,count=N`.
pub const DEMO_SPHERES_PATH: &str = "demo:spheres";
const DEFAULT_COUNT: u32 = 10_000;
const MAX_COUNT: u32 = 10_000_000;
/// The edge length of the mean volume per sphere.
const SPACING: f32 = 9.0;

/// Returns `None` if `path` is not [`DEMO_SPHERES_PATH`].
pub fn load_demo_spheres(path: &Path) -> Option<Result<ImportedModel>> {
    let count = match to_file_name(path).strip_prefix(DEMO_SPHERES_PATH)? {
        "" => Some(DEFAULT_COUNT),
        suffix => suffix.strip_prefix(",count=").and_then(|count| count.parse().ok()),
    };
    let scene = count.filter(|count| (1..=MAX_COUNT).contains(count)).map(generate_random_spheres);
    let imported = scene.map(|scene| ImportedModel { scene, format: DEMO_SPHERES_PATH, ..ImportedModel::default() });
    Some(imported.with_context(|| format!("expected {DEMO_SPHERES_PATH},count=N, with N from 1 to {MAX_COUNT}")))
}

/// The result is deterministic.
fn generate_random_spheres(count: u32) -> Scene {
    let side = SPACING * (count as f32).cbrt();
    let (atoms, residues) = (0..count)
        .map(|index| {
            let [x, y, z, size, chain, ..]: [u16; 8] = bytemuck::cast(xxh3_128(&index.to_le_bytes()));
            let position = (Vec3::from([x, y, z].map(f32::from)) / 65535.0 - 0.5) * side;
            let atom = Atom::new(position, InlineName::default(), ChemicalElement::default(), 0.0);
            // The chain determines the colour.
            let chain = InlineName::new((chain % 64).to_string().as_bytes());
            let residue =
                Residue { name: InlineName::new(b"Ball"), number: index as i32 + 1, chain, ..Residue::default() };
            (Atom { residue: index, quantized_radius: ((60 + size % 196) * 7 / 8) as u8, ..atom }, residue)
        })
        .unzip();
    let mut appearance = MaterialLibrary::default();
    let contents =
        StructureSummary { model_count: 1, deposited_atom_count: count.into(), ..StructureSummary::default() };
    let (units, material) = (
        vec![AssemblyUnit::new(atoms, vec![DAffine3::IDENTITY])],
        appearance.materials.push(super::create_atom_material()),
    );
    let molecule = Some(Arc::new(Molecule::new(units, residues, material, contents)));
    Scene { molecule, appearance: Arc::new(appearance), ..Scene::default() }
}
