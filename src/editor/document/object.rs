//! An object in the document: a shared model, and the user's overrides of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{DAffine3, DVec3};

use super::{
    LoadedModel, MaterialKey, MaterialOverrides, ObjectTransform, TextureOverride, VisibilityOverrides,
    visibility::{compute_hidden_instances, compute_subtree_mask},
};
use crate::{
    geometry::{model_analysis::UnitFormatter, procedural_meshes::ProceduralMesh},
    scene::{
        AnimationClip, CameraProjection, FileCamera, FramingTarget, MaterialId, MaterialLibrary, NodeId, OrbitCamera,
        Pose, SceneInstance,
    },
    settings::MeasureSettings,
};

/// Stable across reloads and undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(pub(in crate::editor) usize);

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectOverrides {
    pub transform: ObjectTransform,
    pub materials: BTreeMap<MaterialKey, MaterialOverrides>,
    /// The name of the active material variant.
    pub variant: Option<String>,
    pub clip_index: usize,
    pub visibility: VisibilityOverrides,
}

#[derive(Clone)]
pub struct SceneObject {
    pub id: ObjectId,
    /// The transform that Reset restores.
    pub initial_transform: ObjectTransform,
    /// Edited parameters of a procedural mesh that has not been regenerated yet.
    pub(in crate::editor) pending_mesh_parameters: Option<ProceduralMesh>,
    model: Arc<LoadedModel>,
    overrides: ObjectOverrides,
    instance: SceneInstance,
    used_materials: Arc<[MaterialId]>,
    /// Indexed by node. Empty until the visibility is first edited.
    hidden_nodes: Arc<[bool]>,
    /// The clip index and time of `instance.pose`, or `None` for the rest pose.
    pose_key: Option<(usize, f32)>,
}

impl SceneObject {
    pub fn new(id: ObjectId, model: LoadedModel, transform: ObjectTransform) -> Self {
        let world_from_file = transform.world_from_file(model.rest_pose.bounds);
        let instance = SceneInstance::new(model.scene.clone(), model.rest_pose.clone(), world_from_file);
        Self {
            id,
            initial_transform: transform,
            pending_mesh_parameters: None,
            model: Arc::new(model),
            overrides: ObjectOverrides {
                transform,
                materials: BTreeMap::new(),
                variant: None,
                clip_index: 0,
                visibility: VisibilityOverrides::default(),
            },
            used_materials: collect_used_materials(&instance),
            instance,
            hidden_nodes: Arc::default(),
            pose_key: None,
        }
    }

    pub fn model(&self) -> &LoadedModel {
        &self.model
    }

    pub fn overrides(&self) -> &ObjectOverrides {
        &self.overrides
    }

    pub fn instance(&self) -> &SceneInstance {
        &self.instance
    }

    /// The materials of the active variant, in file order.
    pub fn used_materials(&self) -> &[MaterialId] {
        &self.used_materials
    }

    pub fn clip(&self) -> Option<&AnimationClip> {
        self.model.scene.clips.get(self.overrides.clip_index)
    }

    /// The latest parameters, which may be newer than the mesh.
    pub fn procedural_mesh(&self) -> Option<&ProceduralMesh> {
        self.pending_mesh_parameters.as_ref().or(self.model.procedural_mesh.as_ref())
    }

    /// The image files that the user has assigned to texture slots.
    pub fn iter_assigned_texture_paths(&self) -> impl Iterator<Item = &Path> {
        let textures = self.overrides.materials.values().flat_map(|material| material.textures.values());
        textures.filter_map(TextureOverride::path)
    }

    /// Every file that the object depends on.
    pub fn iter_source_files(&self) -> impl Iterator<Item = &Path> {
        self.model.sources.iter_paths().map(PathBuf::as_path).chain(self.iter_assigned_texture_paths())
    }

    /// Returns whether any node may be rendered.
    pub fn is_visible(&self) -> bool {
        self.model.load_error.is_none() && !self.overrides.visibility.is_fully_hidden()
    }

    /// A `node` of `None` is the object's root. The descendants of a hidden node may still be visible.
    pub fn is_node_hidden(&self, node: Option<NodeId>) -> bool {
        node.map_or(self.overrides.visibility.is_hidden, |node| self.hidden_nodes.get(node.index()) == Some(&true))
    }

    /// Returns the instance with every mesh outside the subtree of `root` hidden too. `None` is the whole object.
    pub fn create_subtree_instance(&self, root: Option<NodeId>) -> SceneInstance {
        let mut instance = self.instance.clone();
        if let Some(subtree_mask) = root.map(|root| compute_subtree_mask(&self.model.scene, root)) {
            let is_hidden = |node: NodeId| !subtree_mask[node.index()] || self.is_node_hidden(Some(node));
            instance.hidden_instances = compute_hidden_instances(&self.model.scene, is_hidden);
        }
        instance
    }

    /// Covers the rest pose and the whole active clip.
    pub fn get_framing_target(&self) -> FramingTarget<'_> {
        let motion_bounds = self.clip().map(|_| self.model.get_motion_bounds(self.overrides.clip_index));
        FramingTarget::from_object(
            &self.instance,
            motion_bounds.map(|bounds| self.model.rest_pose.bounds.union(bounds)),
        )
    }

    /// Returns the width, height and depth in file units.
    pub fn compute_real_size(&self) -> DVec3 {
        (self.overrides.transform.up.rotation_to_y_up() * self.model.rest_pose.bounds.size()).abs()
    }

    pub(super) fn resolve_unit_length(&self) -> f64 {
        self.overrides.transform.resolve_unit_length(self.model.rest_pose.bounds)
    }

    pub(super) fn create_unit_formatter(&self, settings: &MeasureSettings) -> UnitFormatter {
        let mut settings = settings.clone();
        if self.model.scene.molecule.is_some() {
            settings.shown_unit = settings.molecule_unit;
        }
        UnitFormatter::new(self.model.scene.meters_per_unit, self.compute_real_size(), &settings)
    }

    pub fn world_from_upright_file(&self) -> DAffine3 {
        self.instance.world_from_file * DAffine3::from_mat3(self.overrides.transform.up.rotation_to_y_up().transpose())
    }

    /// Returns the view of `file_camera` without its roll, focused at the depth of the object's center.
    pub fn convert_file_camera(&self, file_camera: &FileCamera) -> OrbitCamera {
        let instance = &self.instance;
        let world_from_camera = instance.world_from_file * instance.pose.file_from_node(file_camera.node);
        let eye = world_from_camera.translation.as_vec3();
        let forward = world_from_camera.transform_vector3(DVec3::NEG_Z).normalize_or(DVec3::NEG_Z).as_vec3();
        let depth = (instance.world_bounds().center().as_vec3() - eye).dot(forward).max(0.1);
        let (view_angle, orthographic) = match file_camera.lens {
            CameraProjection::Perspective { view_angle } => (view_angle, false),
            CameraProjection::Orthographic { height } => {
                let world_height = height * instance.world_from_file.matrix3.y_axis.length() as f32;
                (2.0 * (world_height / 2.0 / depth).atan(), true)
            }
        };
        let mut camera = OrbitCamera { view_angle, orthographic, ..OrbitCamera::default() };
        camera.look_at(eye, eye + forward * depth);
        camera
    }

    /// Rebuilds only the derived data that changed, because the renderers key their caches by `Arc` address.
    pub fn set_overrides(&mut self, overrides: ObjectOverrides) {
        let previous = std::mem::replace(&mut self.overrides, overrides);
        let scene = &self.model.scene;
        self.instance.world_from_file = self.overrides.transform.world_from_file(self.model.rest_pose.bounds);
        if previous.variant != self.overrides.variant {
            let variant_name = self.overrides.variant.as_ref();
            self.instance.variant = scene.variants.iter().position(|variant| Some(&variant.name) == variant_name);
            self.used_materials = collect_used_materials(&self.instance);
        }
        if previous.visibility != self.overrides.visibility {
            self.hidden_nodes = self.overrides.visibility.compute_hidden_nodes(scene).into();
            let is_hidden = |node: NodeId| self.hidden_nodes[node.index()];
            self.instance.hidden_instances = compute_hidden_instances(scene, is_hidden);
            let hidden_lights: Arc<[bool]> = scene.lights.iter().map(|&(node, _)| is_hidden(node)).collect();
            self.instance.hidden_lights = hidden_lights.contains(&true).then_some(hidden_lights);
        }
        if previous.materials != self.overrides.materials {
            self.instance.appearance = self.build_material_library();
        }
    }

    /// Calls `change` on each texture override for whose image path `is_match` returns `true`.
    pub fn update_texture_overrides(
        &mut self,
        is_match: impl Fn(&Path) -> bool,
        change: impl Fn(&mut TextureOverride),
    ) {
        let mut overrides = self.overrides.clone();
        let textures = overrides.materials.values_mut().flat_map(|material| material.textures.values_mut());
        textures.filter(|texture| texture.path().is_some_and(&is_match)).for_each(change);
        self.set_overrides(overrides);
    }

    /// Keeps the overrides.
    pub fn replace_model(&mut self, model: LoadedModel) {
        self.share_model_from(&Self::new(self.id, model, self.initial_transform));
    }

    /// Switches to the model of `other`, and keeps the overrides of `self`.
    pub fn share_model_from(&mut self, other: &Self) {
        let mut overrides = self.overrides.clone();
        if overrides.clip_index >= other.model.scene.clips.len() {
            overrides.clip_index = 0;
        }
        *self = Self { id: self.id, initial_transform: self.initial_transform, ..other.clone() };
        self.set_overrides(overrides);
    }

    /// Evaluates the active clip at `time` seconds. `None` selects the rest pose.
    pub fn set_pose_time(&mut self, time: Option<f32>) {
        let pose_key = self.clip().zip(time).map(|(clip, time)| (self.overrides.clip_index, time.min(clip.duration)));
        if std::mem::replace(&mut self.pose_key, pose_key) != pose_key {
            let scene = &self.model.scene;
            self.instance.pose = match pose_key {
                Some((clip_index, time)) => Arc::new(Pose::from_clip(scene, &scene.clips[clip_index], time)),
                None => self.model.rest_pose.clone(),
            };
        }
    }

    fn build_material_library(&self) -> Arc<MaterialLibrary> {
        let mut library = self.model.scene.appearance.clone();
        for (index, key) in self.model.material_keys.iter().enumerate() {
            if let Some(overrides) = self.overrides.materials.get(key) {
                let MaterialLibrary { materials, images } = Arc::make_mut(&mut library);
                overrides.apply_to(&mut materials[MaterialId::new(index)], images);
            }
        }
        library
    }
}

fn collect_used_materials(instance: &SceneInstance) -> Arc<[MaterialId]> {
    let (scene, mesh_materials) = (&instance.scene, instance.resolve_mesh_materials());
    let mut materials: BTreeSet<_> =
        scene.instances.iter().map(|node_mesh| mesh_materials[node_mesh.mesh.index()]).collect();
    materials.extend(scene.molecule.as_ref().map(|molecule| molecule.material));
    materials.into_iter().collect()
}
