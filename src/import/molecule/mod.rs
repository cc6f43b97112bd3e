//! Imports PDB and mmCIF structures, optionally gzipped. Files are streamed in chunks.

mod assembly;
mod atom_sites;
mod chunked_reader;
mod cif;
pub mod demo_spheres;
mod elements;
mod pdb;
mod pdb_models;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::Vec3;

pub use self::pdb::is_assembly_extension;
use self::{assembly::BiologicalAssembly, atom_sites::AtomSiteCollector, chunked_reader::ChunkedTextReader};
use super::{ImportContext, MoleculeOptions, WarningKind};
use crate::{
    math::BoundingBox,
    scene::{METERS_PER_ANGSTROM, Material, Molecule, StructureSummary},
};

pub fn read_molecule(prefix: &[u8], context: &mut ImportContext) -> Result<()> {
    let mut reader = ChunkedTextReader::open(prefix, context)?;
    let mut sites = AtomSiteCollector::new(context.molecule_choice.model);
    // The format is detected from the content, because files are often saved with the other format's extension.
    let parse_text = if cif::is_cif(reader.peek_first_chunk(context)?) { cif::read_cif } else { pdb::read_pdb };
    let assemblies = parse_text(&mut reader, &mut sites, context)?;
    drop(reader);
    context.report_progress(0.9)?;

    let (model_count, model_index) = (sites.model_count(), context.molecule_choice.model);
    let cause = if sites.invalid_record_count > 0 { "every atom record is invalid" } else { "no atoms were found" };
    ensure!(model_count > 0, "there is nothing to show: {cause}");
    ensure!(model_index < model_count, "there is no model {}; the file has {model_count}", model_index + 1);
    if sites.invalid_record_count > 0 {
        context.add_warning(
            WarningKind::CorruptData,
            format!(
                "Atom records that are truncated or have invalid coordinates were skipped ({}).",
                sites.invalid_record_count
            ),
        );
    }
    check_atom_density(&sites)?;
    sites.remove_exclusive_conformers();
    let deposited_atom_count = sites.atoms.len() as u64;
    // The assemblies of concatenated files describe only one of the files.
    let is_deposited = sites.is_concatenated && context.molecule_choice.assembly.is_none();
    let mut assembly = if is_deposited { None } else { select_assembly(&assemblies, &context.molecule_choice)? };
    let omitted_count = assembly.map_or(0, |index| assemblies[index].count_omitted_atoms(&sites));
    let assembly_units =
        assembly.map(|index| assemblies[index].build_units(&mut sites)).transpose().unwrap_or_else(|error| {
            context.add_warning(
                WarningKind::CorruptData,
                format!("The assembly cannot be built, because {error:#}; the deposited atoms were loaded instead."),
            );
            assembly = None;
            None
        });
    if let Some(index) = assembly.filter(|_| omitted_count > 0) {
        let name = &assemblies[index].name;
        context.add_note(
            WarningKind::HeuristicApplied,
            format!("Assembly {name} omits chains with {omitted_count} of the {deposited_atom_count} deposited atoms; the assembly \"deposited\" has all."),
        );
    }
    let units = assembly_units.unwrap_or_else(|| vec![assembly::create_deposited_unit(&mut sites)]);
    let assemblies = assemblies.into_iter().map(|assembly| assembly.name).collect();
    let summary =
        StructureSummary { model_count, model_index, assemblies, assembly_index: assembly, deposited_atom_count };
    let material = context.add_material(create_atom_material());
    context.scene.molecule = Some(Arc::new(Molecule::new(units, sites.residues, material, summary)));
    context.scene.meters_per_unit = Some(METERS_PER_ANGSTROM);
    Ok(())
}

/// Rejects placeholder coordinates, such as all atoms at the origin, whose overdraw would stall rendering.
fn check_atom_density(sites: &AtomSiteCollector) -> Result<()> {
    /// In atoms per cubic ångström. Diamond has 0.18.
    const MAX_DENSITY: f64 = 5.0;
    let extent = BoundingBox::from_points(sites.atoms.iter().map(|atom| atom.position.as_dvec3())).size();
    let (count, volume) = (sites.atoms.len(), (extent + 4.0).element_product());
    ensure!(
        count as f64 <= MAX_DENSITY * volume,
        "{count} atoms exceed a density of {MAX_DENSITY} per cubic ångström: the coordinates are missing, or not in ångströms"
    );
    Ok(())
}

fn create_atom_material() -> Material {
    Material { name: "Atoms".into(), base_color: Vec3::ONE, ..Material::default() }
}

fn select_assembly(assemblies: &[BiologicalAssembly], options: &MoleculeOptions) -> Result<Option<usize>> {
    let find_by_name = |name: &str| assemblies.iter().position(|assembly| assembly.name == name);
    match options.assembly.as_deref() {
        None => Ok(find_by_name("1").or((!assemblies.is_empty()).then_some(0))),
        Some(MoleculeOptions::DEPOSITED) => Ok(None),
        Some(name) => find_by_name(name).map(Some).with_context(|| {
            let names = assemblies.iter().map(|assembly| assembly.name.as_str()).chain([MoleculeOptions::DEPOSITED]);
            format!("there is no assembly {name}; the choices are {}", names.collect::<Vec<_>>().join(", "))
        }),
    }
}
