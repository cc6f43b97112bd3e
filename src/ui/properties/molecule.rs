//! The rows of the Object page for a molecule: assembly, model and sphere count.

use imgui::Ui;

use super::field;
use crate::{
    editor::{Editor, SceneObject},
    geometry::model_analysis::format_thousands,
    import::{DEMO_SPHERES_PATH, MoleculeOptions},
    scene::StructureSummary,
    ui::widgets,
};

const SPHERE_COUNTS: [u64; 5] = [100, 1_000, 10_000, 100_000, 1_000_000];

pub fn show_molecule_options(ui: &Ui, editor: &mut Editor, object: &SceneObject) {
    let Some(molecule) = &object.model().scene.molecule else { return };
    let StructureSummary { model_count, model_index, assemblies, assembly_index, .. } = &molecule.contents;
    let options = &object.model().import_options.molecule;

    let get_name = |index: usize| assemblies.get(index).map_or(MoleculeOptions::DEPOSITED, String::as_str).to_owned();
    let get_label = |index| {
        if index < assemblies.len() { format!("Assembly {}", get_name(index)) } else { "Deposited unit".into() }
    };
    let selected_index = assembly_index.unwrap_or(assemblies.len());
    let help = "A biological assembly, or the deposited coordinates";
    if let Some(index) = show_dropdown_row(ui, ("Assembly", help), selected_index, assemblies.len() + 1, get_label) {
        editor
            .set_molecule_selection(object.id, MoleculeOptions { assembly: Some(get_name(index)), ..options.clone() });
    }

    let get_label = |index| format!("{} of {model_count}", index + 1);
    if let Some(model) =
        show_dropdown_row(ui, ("Model", "One of the file's models"), *model_index, *model_count, get_label)
    {
        editor.set_molecule_selection(object.id, MoleculeOptions { model, ..options.clone() });
    }

    if object.model().format == DEMO_SPHERES_PATH {
        let selected_index = SPHERE_COUNTS.iter().position(|&count| count == molecule.atom_count());
        let get_count = |index: usize| SPHERE_COUNTS.get(index).copied().unwrap_or(molecule.atom_count());
        let (selected_index, get_label) =
            (selected_index.unwrap_or(SPHERE_COUNTS.len()), |index| format_thousands(get_count(index)));
        let help = "The number of spheres. The molecule.drawing setting compares impostors with triangles";
        if let Some(index) = show_dropdown_row(ui, ("Spheres", help), selected_index, SPHERE_COUNTS.len(), get_label) {
            editor.set_sphere_count(object.id, get_count(index));
        }
    }
}

/// Shows a dropdown if `count` exceeds 1. Returns the picked index if it differs from `selected_index`.
fn show_dropdown_row(
    ui: &Ui,
    (title, help): (&str, &str),
    selected_index: usize,
    count: usize,
    get_label: impl Fn(usize) -> String,
) -> Option<usize> {
    let (_id, mut picked_index) = (ui.push_id(title), None);
    if count > 1 {
        field::show_labeled_row(ui, title, help, false, |rect| {
            picked_index =
                widgets::show_dropdown(ui, rect, (&get_label(selected_index), Some(selected_index)), count, &get_label);
        });
    }
    picked_index.filter(|&index| index != selected_index)
}
