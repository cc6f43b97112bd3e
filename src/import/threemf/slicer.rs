//! The project settings that slicers keep under `Metadata/`: the role and filament of each volume, and filament
//! colours.
//!
//! PrusaSlicer stores an object as one mesh, of which each volume is a range of triangles. Bambu Studio and its forks
//! store each volume, which they call a part, as a component.

use std::ops::RangeInclusive;

use glam::Vec4;
use rustc_hash::FxHashMap;

use super::{
    package::ThreeMfPackage,
    xml::{XmlElement, parse_color, visit_elements},
};
use crate::import::text;

/// A 1-based filament (extruder) number.
pub type FilamentNumber = u8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum VolumeRole {
    #[default]
    Solid,
    /// Subtracted from the solids when slicing.
    Negative,
    /// A region that changes print settings or supports, and is not printed.
    Modifier,
}

#[derive(Clone, Default)]
pub struct SlicerVolume {
    pub role: VolumeRole,
    pub filament: Option<FilamentNumber>,
    pub name: Option<String>,
}

#[derive(Default)]
pub struct SlicerObjectSettings {
    /// The settings of the object itself, which its volumes inherit.
    pub defaults: SlicerVolume,
    /// In ascending order.
    ranges: Vec<(RangeInclusive<u32>, SlicerVolume)>,
    /// By the component's `objectid`, in the order of the components that share it.
    parts: FxHashMap<u32, Vec<SlicerVolume>>,
}

#[derive(Default)]
pub struct SlicerProject {
    /// By the id of an object in the root model.
    pub objects: FxHashMap<u32, SlicerObjectSettings>,
    /// In sRGB.
    pub filament_colors: Vec<Option<Vec4>>,
}

impl SlicerObjectSettings {
    pub fn find_volume_of_triangle(&self, triangle: u32) -> Option<&SlicerVolume> {
        let (range, volume) = self.ranges.get(self.ranges.partition_point(|(range, _)| *range.end() < triangle))?;
        range.contains(&triangle).then_some(volume)
    }

    /// `occurrence` counts the earlier components with the same `object_id`.
    pub fn find_volume_of_component(&self, object_id: u32, occurrence: usize) -> Option<&SlicerVolume> {
        self.parts.get(&object_id).and_then(|parts| parts.get(occurrence).or(parts.first()))
    }
}

/// The element that the following `<metadata>` elements describe.
#[derive(Clone, Copy)]
enum MetadataOwner {
    Object,
    LastRange,
    Part(u32),
}

impl SlicerProject {
    /// Missing or unreadable settings are ignored, so that the file imports as plain 3MF.
    pub fn from_package(package: &mut ThreeMfPackage) -> Self {
        let mut project = Self::default();
        let prusa_config = package.read_part("Metadata/Slic3r_PE_model.config");
        if let Ok(config) = prusa_config.or_else(|_| package.read_part("Metadata/model_settings.config")) {
            let mut owner = None;
            _ = visit_elements(&config, |element| {
                project.read_element(element, &mut owner);
                Ok(())
            });
        }
        project.objects.values_mut().for_each(|object| object.ranges.sort_by_key(|(range, _)| *range.end()));
        project.filament_colors = read_bambu_colors(package).or_else(|| read_prusa_colors(package)).unwrap_or_default();
        project
    }

    fn read_element(&mut self, element: &XmlElement, owner: &mut Option<(u32, MetadataOwner)>) -> Option<()> {
        match element.name {
            b"object" => *owner = element.get_index("id").map(|id| (id, MetadataOwner::Object)),
            b"plate" | b"assemble" => *owner = None,
            _ => {}
        }
        let (object_id, owner) = owner.as_mut()?;
        let object = self.objects.entry(*object_id).or_default();
        match element.name {
            b"volume" => {
                object
                    .ranges
                    .push((element.get_index("firstid")?..=element.get_index("lastid")?, SlicerVolume::default()));
                *owner = MetadataOwner::LastRange;
            }
            b"part" => {
                let (id, role) =
                    (element.get_index("id")?, parse_role(element.get_bytes("subtype").unwrap_or_default()));
                object.parts.entry(id).or_default().push(SlicerVolume { role, ..SlicerVolume::default() });
                *owner = MetadataOwner::Part(id);
            }
            b"metadata" => {
                let volume = match *owner {
                    MetadataOwner::Object => &mut object.defaults,
                    MetadataOwner::LastRange => &mut object.ranges.last_mut()?.1,
                    MetadataOwner::Part(id) => object.parts.get_mut(&id)?.last_mut()?,
                };
                match element.get_bytes("key")? {
                    b"name" => volume.name = element.get_text("value"),
                    // Zero inherits the object's filament.
                    b"extruder" => {
                        volume.filament = element.get_index("value")?.try_into().ok().filter(|&number| number > 0)
                    }
                    b"volume_type" => volume.role = parse_role(element.get_bytes("value")?),
                    b"modifier" if volume.role == VolumeRole::Solid && element.get_index("value")? == 1 => {
                        volume.role = VolumeRole::Modifier
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// The names in `ModelVolume::type_from_string` of PrusaSlicer and Bambu Studio.
fn parse_role(name: &[u8]) -> VolumeRole {
    match name {
        b"NegativeVolume" | b"negative_part" => VolumeRole::Negative,
        b"ParameterModifier" | b"SupportEnforcer" | b"SupportBlocker" => VolumeRole::Modifier,
        b"modifier_part" | b"support_enforcer" | b"support_blocker" => VolumeRole::Modifier,
        _ => VolumeRole::Solid,
    }
}

fn read_bambu_colors(package: &mut ThreeMfPackage) -> Option<Vec<Option<Vec4>>> {
    let config = package.read_part("Metadata/project_settings.config").ok()?;
    let config: serde_json::Value = serde_json::from_str(&text::decode_text(&config)).ok()?;
    Some(config["filament_colour"].as_array()?.iter().map(|color| parse_color(color.as_str()?)).collect())
}

/// From lines such as `; extruder_colour = "";#FF8000`. An extruder without a colour has that of its filament.
fn read_prusa_colors(package: &mut ThreeMfPackage) -> Option<Vec<Option<Vec4>>> {
    let config = package.read_part("Metadata/Slic3r_PE.config").ok()?;
    let config = text::decode_text(&config);
    let [extruder_colors, filament_colors] = ["extruder_colour", "filament_colour"].map(|key| {
        let settings = config.lines().filter_map(|line| line.trim_start_matches(';').split_once('='));
        let list = settings.filter(|(name, _)| name.trim() == key).flat_map(|(_, list)| list.split(';'));
        list.map(|color| parse_color(color.trim().trim_matches('"'))).collect::<Vec<_>>()
    });
    let select_color = |index| [&extruder_colors, &filament_colors].iter().find_map(|colors| *colors.get(index)?);
    Some((0..extruder_colors.len().max(filament_colors.len())).map(select_color).collect())
}
