//! Procedural meshes. A path such as `solid:spring,turns=5` specifies one completely.

mod garlic;
mod icosphere;
mod mesh_builder;
mod polyhedron;
mod swept_tube;
mod table;
#[cfg(test)]
mod tests;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

pub use self::icosphere::build_unit_icosphere;
pub use self::table::{PROCEDURAL_MESHES, ProceduralMeshDescriptor, ProceduralParameter};
use crate::{
    scene::{Material, MaterialLibrary, Node, NodeMesh, Scene},
    settings::{SettingValue, find_closest_name},
};

/// Reported as the file format of a procedural mesh.
pub const PROCEDURAL_FORMAT_NAME: &str = "Generated";
const PATH_PREFIX: &str = "solid:";
const MAX_TRIANGLE_COUNT: u64 = 4_000_000;

/// Invariant: every value is in its parameter's range, and there are at most [`MAX_TRIANGLE_COUNT`] triangles.
#[derive(Clone, Debug)]
pub struct ProceduralMesh {
    pub kind: &'static ProceduralMeshDescriptor,
    /// In the order of `kind.parameters`.
    values: Vec<f32>,
}

impl ProceduralMesh {
    pub fn with_defaults(kind: &'static ProceduralMeshDescriptor) -> Self {
        Self { kind, values: kind.defaults.to_vec() }
    }

    /// Whether `path` names a procedural mesh instead of a file.
    pub fn is_path(path: &Path) -> bool {
        path.to_str().is_some_and(|text| text.starts_with(PATH_PREFIX))
    }

    pub fn from_path(path: &Path) -> Result<Self> {
        let text = path
            .to_str()
            .and_then(|text| text.strip_prefix(PATH_PREFIX))
            .context("expected a path that starts with `solid:`")?;
        let mut fields = text.split(',').map(str::trim);
        let name = fields.next().unwrap_or_default();
        let name = if name.eq_ignore_ascii_case("cube") { "hexahedron" } else { name };
        let kind = PROCEDURAL_MESHES.iter().find(|kind| kind.key.eq_ignore_ascii_case(name));
        let mut mesh = Self::with_defaults(
            kind.with_context(|| format_unknown_name("solid", name, PROCEDURAL_MESHES.iter().map(|kind| kind.key)))?,
        );
        for assignment in fields.filter(|assignment| !assignment.is_empty()) {
            let (key, text) =
                assignment.split_once('=').with_context(|| format!("expected NAME=NUMBER, not `{assignment}`"))?;
            mesh.assign_parameter(key.trim(), text.trim())?;
        }
        let triangle_count = (mesh.kind.count_triangles)(&mesh.values);
        ensure!(
            triangle_count <= MAX_TRIANGLE_COUNT,
            "the triangle count of {triangle_count} exceeds the limit of {MAX_TRIANGLE_COUNT}"
        );
        Ok(mesh)
    }

    fn assign_parameter(&mut self, key: &str, text: &str) -> Result<()> {
        let keys = self.kind.parameters.iter().map(|parameter| parameter.key);
        let index = keys
            .clone()
            .position(|valid_names| valid_names == key)
            .with_context(|| format_unknown_name("parameter", key, keys))?;
        let ProceduralParameter { kind, range, .. } = &self.kind.parameters[index];
        let number = text.parse().ok().filter(|&number| self.kind.parameters[index].is_valid(number));
        self.values[index] = number.with_context(|| {
            format!("invalid value `{text}` for `{key}`: expected {}", kind.describe_values(*range))
        })?;
        Ok(())
    }

    /// Includes only the parameters that differ from their defaults.
    pub fn to_path(&self) -> PathBuf {
        self.to_string().into()
    }

    /// `index` is an index into `kind.parameters`.
    pub fn parameter_value(&self, index: usize) -> SettingValue {
        self.kind.parameters[index].to_setting_value(self.values[index])
    }

    /// Returns a copy with one parameter changed, clamped to its range and to the triangle limit.
    pub fn with_parameter(&self, index: usize, requested: f32) -> Self {
        let (parameter, mut mesh) = (&self.kind.parameters[index], self.clone());
        mesh.values[index] = parameter.quantize_value(requested);
        while (self.kind.count_triangles)(&mesh.values) > MAX_TRIANGLE_COUNT {
            let difference = self.values[index] - mesh.values[index];
            mesh.values[index] = parameter.quantize_value(mesh.values[index] + difference.clamp(-1.0, 1.0));
            if difference.abs() <= 1.0 {
                return self.clone();
            }
        }
        mesh
    }

    pub fn build_scene(&self) -> Scene {
        let ProceduralMeshDescriptor { label, color, metallic, roughness, build_mesh: build, .. } = *self.kind;
        let (name, base_color) = (label.to_owned(), color.to_linear());
        let (mut scene, mut appearance, mut mesh) = (Scene::default(), MaterialLibrary::default(), build(&self.values));
        mesh.name = name.clone();
        let (node, mesh) = (scene.nodes.push(Node { name: name.clone(), ..Node::default() }), scene.meshes.push(mesh));
        scene.instances.push(NodeMesh::without_skin(node, mesh));
        appearance.materials.push(Material { name, base_color, metallic, roughness, ..Material::default() });
        Scene { appearance: Arc::new(appearance), ..scene }
    }
}

impl PartialEq for ProceduralMesh {
    fn eq(&self, other: &Self) -> bool {
        self.kind.key == other.kind.key && self.values == other.values
    }
}

impl fmt::Display for ProceduralMesh {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{PATH_PREFIX}{}", self.kind.key)?;
        let values = self.kind.parameters.iter().zip(self.values.iter().zip(self.kind.defaults));
        let mut changed = values.filter(|(_, (value, default))| value != default);
        changed.try_for_each(|(parameter, (value, _))| write!(formatter, ",{}={value}", parameter.key))
    }
}

fn format_unknown_name(category: &str, name: &str, valid_names: impl Iterator<Item = &'static str> + Clone) -> String {
    let (suggestion, choices) =
        (find_closest_name(name, valid_names.clone()), valid_names.collect::<Vec<_>>().join(", "));
    format!("unknown {category} `{name}`; did you mean `{suggestion}`? Valid names: {choices}")
}
