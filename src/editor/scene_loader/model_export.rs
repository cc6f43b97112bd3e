//! Collects what `convert` and the window give to the model writers.

use std::path::Path;

use crate::{
    editor::{LoadedModel, SceneObject},
    export::ModelExport,
    scene::SceneInstance,
    settings::{LengthUnit, Settings},
    util::file_system::to_file_stem,
};

/// `instances` has one for each visible object, in [source units](super::place_in_source_units).
/// The result has no `image_files`.
pub fn create_model_export(objects: &[SceneObject], instances: Vec<SceneInstance>, settings: &Settings) -> ModelExport {
    let loaded_objects = || objects.iter().filter(|object| object.model().load_error.is_none());
    let visible_models = || objects.iter().filter(|object| object.is_visible()).map(SceneObject::model);
    ModelExport {
        objects: visible_models().map(|model| to_file_stem(model.name.as_ref())).zip(instances).collect(),
        meters_per_unit: loaded_objects().next().and_then(|first| first.model().scene.meters_per_unit),
        assumed_unit: assume_unit(&Vec::from_iter(loaded_objects().map(SceneObject::model))),
        settings: settings.clone(),
        source_paths: loaded_objects().flat_map(SceneObject::iter_source_files).map(Path::to_owned).collect(),
        image_files: Vec::new(),
    }
}

/// Slicers and CAD programs take STL to be in millimetres. Any other file keeps its coordinates, and so does a scene
/// that mixes formats, because its models were placed as if their units were equal.
fn assume_unit(models: &[&LoadedModel]) -> Option<LengthUnit> {
    let is_all_stl = models.iter().all(|model| model.format == "STL");
    models.first()?.path.as_ref().map(|_| if is_all_stl { LengthUnit::Millimeter } else { LengthUnit::Meter })
}
