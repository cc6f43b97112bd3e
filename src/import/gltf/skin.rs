//! Converts skins (glTF 2.0, section 3.7.3).

use anyhow::{Context, Result};
use glam::{DAffine3, Mat4};

use super::{
    accessor::AccessorReader, buffers::BufferStorage, describe_object, hierarchy::NodeMap, schema::GltfSkin,
    strided_view::ElementSelection,
};
use crate::{
    import::{ImportContext, WarningKind},
    scene::{Joint, Skin, SkinId},
};

/// Returns the id of each glTF skin, or `None` for an invalid one.
pub fn read_skins(storage: &BufferStorage, node_map: &NodeMap, context: &mut ImportContext) -> Vec<Option<SkinId>> {
    let add_skin = |(index, json): (usize, &GltfSkin)| match read_skin(storage, node_map, json) {
        Ok(skin) => Some(context.scene.skins.push(skin)),
        Err(error) => {
            context.add_warning(
                WarningKind::from_error(&error),
                format!("Meshes with {} are not skinned: {error:#}.", describe_object("skin", index, &json.name)),
            );
            None
        }
    };
    storage.root.skins.iter().enumerate().map(add_skin).collect()
}

fn read_skin(storage: &BufferStorage, node_map: &NodeMap, json: &GltfSkin) -> Result<Skin> {
    let read_matrices = |index| {
        AccessorReader::new(storage, index)?.read_elements::<f32, 16>(ElementSelection::First(json.joints.len()))
    };
    let matrices = json.inverse_bind_matrices.map(read_matrices).transpose()?.unwrap_or_default();
    let convert_joint = |(index, &node)| {
        let node = node_map.find_mapping(node).context("a joint references a node that does not exist")?.node;
        let matrix: Option<&[f32; 16]> = matrices.get(index);
        let joint_from_mesh = DAffine3::from_mat4(matrix.map_or(Mat4::IDENTITY, Mat4::from_cols_array).as_dmat4());
        Ok(Joint { node, joint_from_mesh })
    };
    Ok(Skin { joints: json.joints.iter().enumerate().map(convert_joint).collect::<Result<_>>()? })
}
