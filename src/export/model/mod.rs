//! Writes models in the format of the output's file extension.

mod glb;
mod mesh_instance;
mod molecule;
mod mtl;
mod obj;
mod ply;
mod records;
mod solid;
mod staged_files;
mod stl;
mod texture;
mod unsupported_features;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3};

use self::{
    mesh_instance::ExportMeshInstance,
    staged_files::StagedModelFiles,
    unsupported_features::{ExportFeature, remove_unsupported_features},
};
use crate::{
    geometry::atoms::MoleculeRepresentation,
    math::{BoundingBox, SignedAxis},
    scene::{ImageFile, METERS_PER_ANGSTROM, SceneInstance},
    settings::{LengthUnit, Settings},
    util::text_sanitization,
};

/// The limit on points, lines and triangles for formats without instancing.
const MAX_PRIMITIVE_COUNT: u64 = 500_000_000;
/// At this distance from the origin, in bounding radii, single precision has only 16 bits left for a model's shape.
const MAX_SINGLE_PRECISION_RADII: f64 = 256.0;

pub struct ExportFormat {
    pub name: &'static str,
    pub extension: &'static str,
    /// The up axis that the format's readers assume.
    up: SignedAxis,
    unit: OutputUnit,
    features: &'static [ExportFeature],
    write: fn(&mut ExportContext) -> Result<()>,
}

#[derive(Clone, Copy)]
enum OutputUnit {
    /// The format's specification requires metres.
    Meters,
    /// The format stores no unit, but slicers and CAD programs assume millimetres.
    Millimeters,
    /// The format has no unit and no convention, so the source's coordinates are kept.
    Source,
}

#[rustfmt::skip]
pub const EXPORT_FORMATS: &[ExportFormat] = {
    use {SignedAxis::*, ExportFeature::*, OutputUnit::*};
    &[
        ExportFormat { name: "GLB", extension: "glb", up: PositiveY, unit: Meters, write: glb::write_glb,
            features: &[Points, Lines, Colors, Opacity, PbrParameters, ColorMaps, OtherMaps, Samplers, UvSets, Sidedness, Instances,
                Variants, Lights, Cameras, HiddenNodes, Extras, Copyright] },
        ExportFormat { name: "OBJ", extension: "obj", up: PositiveY, unit: Source, write: obj::write_obj,
            features: &[Points, Lines, Colors, Opacity, PbrParameters, ColorMaps, OtherMaps, ClampedMaps, Copyright] },
        ExportFormat { name: "STL", extension: "stl", up: PositiveZ, unit: Millimeters, write: stl::write_stl, features: &[Colors] },
        ExportFormat { name: "PLY", extension: "ply", up: PositiveY, unit: Source, write: ply::write_ply,
            features: &[PointCloud, Lines, Colors, Opacity, ColorMaps, Copyright] },
        ExportFormat { name: "Solid", extension: "solid", up: PositiveY, unit: Source, write: solid::write_solid, features: &[PointCloud] },
    ]
};

impl ExportFormat {
    pub fn supports_textures(&self) -> bool {
        self.features.contains(&ExportFeature::ColorMaps)
    }
}

pub fn detect_export_format(path: &Path) -> Result<&'static ExportFormat> {
    let extension = path.extension().unwrap_or_default();
    EXPORT_FORMATS.iter().find(|format| extension.eq_ignore_ascii_case(format.extension)).with_context(|| {
        let extensions: Vec<_> = EXPORT_FORMATS.iter().map(|format| format.extension).collect();
        format!("expected one of the extensions .{}", extensions.join(", ."))
    })
}

#[derive(Default)]
pub struct ModelExport {
    /// Each with its name. Their world space has +Y up, and the units and origin of the source.
    pub objects: Vec<(String, SceneInstance)>,
    pub meters_per_unit: Option<f64>,
    /// The unit that a GLB assumes, with a warning, if neither the source nor the user specifies one. `None` for
    /// generated models, which have no real size.
    pub assumed_unit: Option<LengthUnit>,
    /// Gives the representation of molecules, and the unit of a source that declares none.
    pub settings: Settings,
    /// The files that the objects were read from, which are never replaced.
    pub source_paths: Vec<PathBuf>,
    /// The original encodings of embedded images, which are copied for images that are written unchanged.
    pub image_files: Vec<ImageFile>,
}

/// The input and output of a format's writer. The objects' world space is that of the output file.
struct ExportContext<'a> {
    objects: &'a [(String, SceneInstance)],
    /// Only those that the format supports.
    instances: &'a [ExportMeshInstance<'a>],
    /// Of `instances`.
    bounds: BoundingBox,
    /// The centre of `bounds`, if that is too far from the origin for single precision.
    distant_center: Option<DVec3>,
    image_files: &'a [ImageFile],
    files: StagedModelFiles,
    warnings: Vec<String>,
}

impl ModelExport {
    /// Returns warnings about what the format does not support. After a failure, no file has changed.
    pub fn write_file(self, path: &Path) -> Result<Vec<String>> {
        self.write_scaled_file(path, None)
    }

    /// Like [`Self::write_file`], with every length multiplied by `scale`. A `scale` replaces `assumed_unit`, and for
    /// STL the conversion to millimetres.
    pub fn write_scaled_file(self, path: &Path, scale: Option<f64>) -> Result<Vec<String>> {
        let format = detect_export_format(path).with_context(|| format!("cannot write {}", path.display()))?;
        let files = StagedModelFiles::new(path, &self.source_paths)?;
        let (scale, unit_warning) = self.resolve_scale(format.unit, scale);
        let (files, mut warnings) =
            self.stage_files(format, scale, files).with_context(|| format!("cannot write {}", path.display()))?;
        warnings.extend(unit_warning);
        files.commit_files().map(|()| warnings)
    }

    /// Returns the factor from the source's lengths to the output's, and a warning if the user may not expect it.
    fn resolve_scale(&self, output_unit: OutputUnit, requested_scale: Option<f64>) -> (f64, Option<String>) {
        let unconverted = (requested_scale.unwrap_or(1.0), None);
        // At its real size, a molecule would be too small for other programs to show.
        if self.meters_per_unit == Some(METERS_PER_ANGSTROM) {
            return unconverted;
        }
        let meters_per_unit = self.meters_per_unit.or(self.settings.measure.file_unit.to_meters());
        match (output_unit, meters_per_unit, requested_scale) {
            (OutputUnit::Meters, Some(meters), _) => (meters * requested_scale.unwrap_or(1.0), None),
            (OutputUnit::Meters, None, None) => {
                let warning = self.assumed_unit.map(|unit| {
                    format!("The source declares no unit, so `{}` is assumed; --units, or Inspect in the window, sets another.", unit.key())
                });
                (self.assumed_unit.and_then(LengthUnit::to_meters).unwrap_or(1.0), warning)
            }
            (OutputUnit::Millimeters, Some(meters), None) => {
                let scale = 1000.0 * meters;
                // The window keeps a specified unit from one file to the next, so its effect must not be silent.
                let warning = (self.meters_per_unit.is_none() && scale != 1.0).then(|| {
                    format!("Lengths are multiplied by {}, from the specified unit to millimetres.", scale as f32)
                });
                (scale, warning)
            }
            (OutputUnit::Meters | OutputUnit::Millimeters | OutputUnit::Source, ..) => unconverted,
        }
    }

    fn stage_files(
        mut self,
        format: &ExportFormat,
        scale: f64,
        files: StagedModelFiles,
    ) -> Result<(StagedModelFiles, Vec<String>)> {
        let output_from_world = DAffine3::from_mat3(format.up.rotation_to_y_up().transpose() * scale);
        let mut warnings = Vec::new();
        if self.settings.section.enabled {
            warnings.push("The section plane is ignored: the whole model is written.".to_owned());
        }
        for (_, object) in &mut self.objects {
            if let Some(representation) = MoleculeRepresentation::from_object(object, &self.settings) {
                let unclipped = MoleculeRepresentation { section: None, ..representation };
                *object = molecule::tessellate_molecule(object, unclipped, &mut warnings)?;
            }
            object.world_from_file = output_from_world * object.world_from_file;
        }
        let mut instances: Vec<_> =
            self.objects.iter().enumerate().flat_map(ExportMeshInstance::list_visible).collect();
        ensure!(!instances.is_empty(), "there is no visible geometry to export");
        warnings.extend(remove_unsupported_features(format, &self.objects, &mut instances));
        ensure!(
            !instances.is_empty(),
            "{} requires triangles, and the model has none; use GLB, OBJ or PLY",
            format.name
        );
        let primitive_count: u64 = instances.iter().map(|instance| instance.mesh.primitive_count() as u64).sum();
        ensure!(
            primitive_count <= MAX_PRIMITIVE_COUNT || format.features.contains(&ExportFeature::Instances),
            "{primitive_count} primitives exceed the limit of {MAX_PRIMITIVE_COUNT}; GLB stores each instanced mesh once"
        );

        let bounds: BoundingBox = instances.iter().map(|instance| instance.bounds).collect();
        ensure!(
            bounds.corners().iter().all(|corner| corner.as_vec3().is_finite()),
            "the coordinates exceed the range of single precision"
        );
        let distant_center =
            Some(bounds.center()).filter(|center| center.length() > MAX_SINGLE_PRECISION_RADII * bounds.radius());
        let mut context = ExportContext {
            objects: &self.objects,
            instances: &instances,
            bounds,
            distant_center,
            image_files: &self.image_files,
            files,
            warnings,
        };
        (format.write)(&mut context)?;
        Ok((context.files, context.warnings))
    }
}

/// Returns the objects' distinct copyright notices, or `None` if none has one.
fn join_copyrights(objects: &[(String, SceneInstance)]) -> Option<String> {
    let notices: BTreeSet<_> =
        objects.iter().filter_map(|(_, object)| object.scene.metadata.copyright.as_deref()).collect();
    (!notices.is_empty()).then(|| Vec::from_iter(notices).join("; "))
}

impl ExportContext<'_> {
    /// Returns one line that does not end in a line continuation, for a comment in a text header.
    fn format_copyright_comment(&self) -> Option<String> {
        let notice = text_sanitization::sanitize_line(&join_copyrights(self.objects)?);
        Some(format!("Copyright: {}", notice.trim_end_matches(['\\', ' '])))
    }

    /// Ignores duplicates.
    fn add_warning(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.warnings.contains(&text) {
            self.warnings.push(text);
        }
    }
}
