//! Imports 3MF: the Core Specification, the colours and textures of the Materials Extension, the multi-part packages of
//! the Production Extension, and the project settings of slicers.

mod build;
mod mesh_builder;
mod multiproperties;
mod package;
mod properties;
mod segmentation;
mod slicer;
mod xml;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use self::{
    build::{ObjectKey, ThreeMfComponent, ThreeMfObject},
    mesh_builder::ObjectMeshBuilder,
    package::{ThreeMfPackage, normalize_part_name},
    properties::PropertyResources,
    slicer::{SlicerProject, SlicerVolume, VolumeRole},
    xml::{XmlElement, visit_elements},
};
use super::{
    ImportContext, WarningKind, instancing, limits,
    text::{self, LineTokens},
};

/// The namespace suffixes of the supported extensions.
const SUPPORTED_EXTENSIONS: [&str; 3] = ["/core/2015/02", "/material/2015/02", "/production/2015/06"];

struct ThreeMfReader<'a> {
    package: ThreeMfPackage<'a>,
    project: &'a SlicerProject,
    /// The root model part, followed by the parts that it references.
    part_names: Vec<String>,
    /// By [`normalize_part_name`].
    part_indices: FxHashMap<String, usize>,
    objects: FxHashMap<ObjectKey, ThreeMfObject>,
    build: ThreeMfObject,
}

/// The `<object>` being read.
#[derive(Default)]
struct PendingObject {
    key: Option<ObjectKey>,
    object: ThreeMfObject,
    mesh: ObjectMeshBuilder,
    triangle_count: u32,
    /// The number of components read so far, by `objectid`.
    component_counts: FxHashMap<u32, usize>,
}

pub fn read_3mf(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let mut package = ThreeMfPackage::open(bytes)?;
    let (relationships, project) = (package.read_part("_rels/.rels")?, SlicerProject::from_package(&mut package));
    let (part_names, part_indices, objects) = Default::default();
    let build = ThreeMfObject { name: context.get_model_name(), ..ThreeMfObject::default() };
    let mut reader = ThreeMfReader { package, project: &project, part_names, part_indices, objects, build };
    visit_elements(&relationships, |relationship| {
        let is_model = relationship.get_bytes("Type").is_some_and(|kind| kind.ends_with(b"/3dmodel"));
        relationship
            .get_text("Target")
            .filter(|_| is_model)
            .into_iter()
            .for_each(|name| _ = reader.register_part(name));
        Ok(())
    })?;
    ensure!(!reader.part_names.is_empty(), "the 3MF package has no model part");
    let mut part_index = 0;
    while let Some(name) = reader.part_names.get(part_index).cloned() {
        reader.read_model(part_index, context).context(name)?;
        part_index += 1;
    }
    let parts = build::create_assemblies(&reader.build, &reader.objects, &project, context)?;
    instancing::instantiate_parts(
        &parts,
        limits::compute_placement_limit(reader.package.unzipped_bytes),
        &mut context.scene,
    )
}

impl ThreeMfReader<'_> {
    /// Returns the index of the part.
    fn register_part(&mut self, name: String) -> usize {
        *self.part_indices.entry(normalize_part_name(name.as_bytes())).or_insert_with(|| {
            self.part_names.push(name);
            self.part_names.len() - 1
        })
    }

    fn read_model(&mut self, part_index: usize, context: &mut ImportContext) -> Result<()> {
        let (mut resources, mut pending, mut settings) = (PropertyResources::default(), PendingObject::default(), None);
        let (project, is_root, mut element_count) = (self.project, part_index == 0, 0u64);
        visit_elements(&self.package.read_part(&self.part_names[part_index])?, |element| {
            element_count += 1;
            if element_count.is_multiple_of(1 << 16) {
                context.report_progress(0.5)?;
            }
            match element.name {
                b"vertex" if pending.key.is_some() => pending.mesh.add_vertex(element)?,
                b"triangle" if pending.key.is_some() => {
                    let volume = settings.and_then(|settings: &slicer::SlicerObjectSettings| {
                        settings.find_volume_of_triangle(pending.triangle_count)
                    });
                    pending.triangle_count += 1;
                    if accept_volume(volume, context) {
                        pending.mesh.add_triangle(
                            element,
                            volume.and_then(|volume| volume.filament),
                            &mut resources,
                            context,
                        );
                    }
                }
                b"model" => {
                    report_required_extensions(element, context);
                    context.scene.meters_per_unit.get_or_insert_with(|| parse_meters_per_unit(element));
                }
                b"object" => {
                    let id = element.get_index("id").context("an object has no id")?;
                    settings = project.objects.get(&id).filter(|_| is_root);
                    let SlicerVolume { filament, name, .. } =
                        settings.map(|settings| settings.defaults.clone()).unwrap_or_default();
                    self.finish_object(&mut pending, context);
                    pending.object = ThreeMfObject {
                        name: element.get_text("name").or(name).unwrap_or_default(),
                        filament,
                        ..ThreeMfObject::default()
                    };
                    (pending.key, pending.mesh) = (Some((part_index, id)), ObjectMeshBuilder::new(element));
                }
                // A slice stack follows an object, and has two-dimensional `<vertex>` elements of its own.
                b"slicestack" => self.finish_object(&mut pending, context),
                b"component" => {
                    let mut component = self.parse_component(element, part_index)?;
                    let count = pending.component_counts.entry(component.object.1).or_default();
                    let volume =
                        settings.and_then(|settings| settings.find_volume_of_component(component.object.1, *count));
                    *count += 1;
                    if accept_volume(volume, context) {
                        SlicerVolume { filament: component.filament, name: component.name, .. } =
                            volume.cloned().unwrap_or_default();
                        pending.object.components.push(component);
                    }
                }
                b"item" if is_root => {
                    let item = self.parse_component(element, part_index)?;
                    self.build.components.push(item);
                }
                b"texture2d" => {
                    let encoded = self.package.read_part(&element.get_text("path").unwrap_or_default()).ok();
                    resources.add_texture(element, encoded, context);
                }
                b"beamlattice" | b"booleanshape" | b"displacementmesh" | b"levelset" => {
                    context.add_warning(
                        WarningKind::UnsupportedFeature,
                        "Beam lattices and Boolean, displacement and implicit shapes are not supported, and were skipped.",
                    );
                }
                _ => resources.read_element(element, context),
            }
            Ok(())
        })?;
        self.finish_object(&mut pending, context);
        Ok(())
    }

    fn finish_object(&mut self, pending: &mut PendingObject, context: &mut ImportContext) {
        if let PendingObject { key: Some(key), object, mesh, .. } = std::mem::take(pending) {
            self.objects.insert(key, ThreeMfObject { meshes: mesh.build_meshes(&object.name, context), ..object });
        }
    }

    fn parse_component(&mut self, element: &XmlElement, current_part_index: usize) -> Result<ThreeMfComponent> {
        let part_index = element.get_text("path").map_or(current_part_index, |name| self.register_part(name));
        let id = element.get_index("objectid").context("a component or build item has no objectid")?;
        Ok(ThreeMfComponent {
            object: (part_index, id),
            transform: element.parse_transform()?,
            filament: None,
            name: None,
        })
    }
}

/// Returns whether `volume` is printed geometry. Otherwise records a note that it is skipped.
fn accept_volume(volume: Option<&SlicerVolume>, context: &mut ImportContext) -> bool {
    match volume.map_or(VolumeRole::Solid, |volume| volume.role) {
        VolumeRole::Solid => return true,
        VolumeRole::Negative => {
            context.scene.has_negative_parts = true;
            context.add_note(
                WarningKind::UnsupportedFeature,
                "A slicer's negative parts were skipped, and are not subtracted from the model.",
            );
        }
        VolumeRole::Modifier => {
            context.add_note(WarningKind::HeuristicApplied, "A slicer's modifiers and support regions were skipped.")
        }
    }
    false
}

fn report_required_extensions(model: &XmlElement, context: &mut ImportContext) {
    for prefix in LineTokens(model.get_bytes("requiredextensions").unwrap_or_default()).map(text::decode_name) {
        // The attribute `xmlns:prefix` is stored under its local name.
        let namespace = model.get_text(&prefix).unwrap_or(prefix);
        if !SUPPORTED_EXTENSIONS.iter().any(|supported| namespace.ends_with(supported)) {
            context.add_warning(
                WarningKind::UnsupportedFeature,
                format!("The file requires the extension {namespace}, which is not supported: parts may be missing or wrong."),
            );
        }
    }
}

fn parse_meters_per_unit(model: &XmlElement) -> f64 {
    match model.get_bytes("unit") {
        Some(b"micron") => 1e-6,
        Some(b"centimeter") => 0.01,
        Some(b"inch") => 0.0254,
        Some(b"foot") => 0.3048,
        Some(b"meter") => 1.0,
        _ => 0.001,
    }
}
