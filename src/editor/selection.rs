//! The selected node or object, and the active gizmo. Neither is subject to undo.

use std::sync::{Arc, Weak};

use super::document::{Document, NodeKey, SceneObject, SelectionTarget, VisibilityOverrides};
use crate::scene::{MaterialId, NodeId, Scene, SceneInstance};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GizmoMode {
    Move,
    Rotate,
    Scale,
    Lights,
}

pub struct NodeSelection {
    pub target: SelectionTarget,
    /// The material that was picked, or else the first one of the node.
    pub material: Option<MaterialId>,
    node_key: Option<NodeKey>,
    /// The scene and the visibility that the other fields were derived from.
    scene: Weak<Scene>,
    visibility: VisibilityOverrides,
    /// The mesh instances that are hidden or outside `target`.
    excluded_instances: Option<Arc<[bool]>>,
}

impl NodeSelection {
    fn new(object: &SceneObject, node: Option<NodeId>) -> Self {
        let (scene, instance) = (&object.model().scene, object.create_subtree_instance(node));
        let first_mesh = node.and(instance.iter_visible_meshes().next());
        Self {
            target: SelectionTarget { object: object.id, node },
            material: first_mesh.map(|mesh| instance.resolve_mesh_materials()[mesh.mesh_id.index()]),
            node_key: node.map(|node| NodeKey::from_node(scene, node)),
            scene: Arc::downgrade(scene),
            visibility: object.overrides().visibility.clone(),
            excluded_instances: instance.hidden_instances.clone(),
        }
    }

    fn is_valid_for(&self, object: &SceneObject) -> bool {
        self.target.object == object.id && self.scene.as_ptr() == Arc::as_ptr(&object.model().scene)
    }
}

#[derive(Default)]
pub struct SelectionState {
    pub gizmo: Option<GizmoMode>,
    selection: Option<NodeSelection>,
    revision: u64,
}

impl SelectionState {
    /// Returns the selection if it belongs to the active object of `document`.
    pub fn get_selection(&self, document: &Document) -> Option<&NodeSelection> {
        let object = document.active_object()?;
        self.selection.as_ref().filter(|selection| selection.is_valid_for(object))
    }

    /// Increases with every [`Self::select_target`], even of the same target, so that panels can scroll to it.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Also makes the object of `target` the active one.
    pub fn select_target(&mut self, document: &mut Document, target: SelectionTarget, material: Option<MaterialId>) {
        let Some(object) = document.find_object(target.object) else { return };
        let selection = NodeSelection::new(object, target.node);
        self.selection = Some(NodeSelection { material: material.or(selection.material), ..selection });
        self.revision += 1;
        document.set_active_object(target.object);
    }

    pub fn clear_selection(&mut self) {
        self.selection = None;
    }

    pub(super) fn toggle_gizmo(&mut self, mode: GizmoMode) {
        self.gizmo = (self.gizmo != Some(mode)).then_some(mode);
    }

    /// Returns the geometry to draw the selection outline around.
    pub fn get_outline_instance(&self, document: &Document) -> Option<SceneInstance> {
        let hidden_instances = self.get_selection(document)?.excluded_instances.clone();
        let object = document.active_object().filter(|object| object.is_visible())?;
        Some(SceneInstance { hidden_instances, ..object.instance().clone() })
    }

    /// Recomputes the selection after a visibility change, an undo or a reload.
    pub(super) fn update_selection(&mut self, document: &Document) {
        let selection_and_object = self.selection.take().zip(document.active_object());
        self.selection = selection_and_object.and_then(|(selection, object)| match &selection.node_key {
            _ if selection.target.object != object.id => None,
            _ if selection.is_valid_for(object) && selection.visibility == object.overrides().visibility => {
                Some(selection)
            }
            Some(key) => Some(NodeSelection::new(object, Some(key.find_node(&object.model().scene)?))),
            None => Some(NodeSelection::new(object, None)),
        });
    }
}
