//! UDIM textures, which have one image per unit square of UV space: `skin.1001.png` for the first tile, `skin.1002.png`
//! for the next along U and `skin.1011.png` for the next along V. Meshes are split by tile.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use glam::Vec2;
use rustc_hash::FxHashMap;

use super::{ImportContext, file_type::FIRST_UDIM_TILE};
use crate::{
    geometry::split_mesh,
    scene::{ImageId, MaterialId, Mesh, MeshId, NodeMesh, Topology},
    util::file_system::to_file_name,
};

pub fn split_udim_tiles(context: &mut ImportContext) {
    // An image that the model references directly is never a tile of another image.
    let image_paths: FxHashMap<ImageId, PathBuf> =
        context.images.iter_files().map(|(id, path)| (id, path.into())).collect();
    let mut splitter = UdimSplitter {
        referenced_paths: image_paths.values().cloned().collect(),
        image_paths,
        tile_materials: FxHashMap::default(),
    };
    let mut extra_meshes = FxHashMap::<MeshId, Vec<MeshId>>::default();
    for id in (0..context.scene.meshes.len()).map(MeshId::new) {
        let Some(tiles) = splitter.assign_tiles(&context.scene.meshes[id], context) else { continue };
        for (submesh_index, (tile, submesh)) in
            split_mesh(context.scene.meshes[id].clone(), &tiles).into_iter().enumerate()
        {
            let submesh = Mesh { material: splitter.ensure_tile_material(submesh.material, tile, context), ..submesh };
            match submesh_index {
                0 => context.scene.meshes[id] = submesh,
                _ => extra_meshes.entry(id).or_default().push(context.scene.meshes.push(submesh)),
            }
        }
    }
    for index in 0..context.scene.instances.len() {
        let instance = (*context.scene.instances)[index];
        for &mesh in extra_meshes.get(&instance.mesh).into_iter().flatten() {
            context.scene.instances.push(NodeMesh { mesh, ..instance });
        }
    }
}

struct UdimSplitter {
    image_paths: FxHashMap<ImageId, PathBuf>,
    referenced_paths: BTreeSet<PathBuf>,
    tile_materials: FxHashMap<(MaterialId, u32), MaterialId>,
}

impl UdimSplitter {
    /// Returns the tile number of each triangle, if `mesh` has a UDIM map and uses more than its first tile.
    fn assign_tiles(&self, mesh: &Mesh, context: &ImportContext) -> Option<Vec<u32>> {
        let maps = context.material(mesh.material).maps.values().filter(|_| mesh.topology == Topology::Triangles);
        let mut udim_maps = maps.filter_map(|map| Some((map, self.get_first_tile_path(map.image)?)));
        udim_maps.find_map(|(map, first_path)| {
            let uvs = mesh.uv_sets.get(map.uv_set)?;
            let compute_centroid =
                |triangle: &[u32]| triangle.iter().map(|&vertex| uvs[vertex as usize]).sum::<Vec2>() / 3.0;
            let tiles: Vec<_> = mesh.indices.chunks(3).map(compute_centroid).map(compute_tile_number).collect();
            let is_tile = |path: PathBuf| {
                !self.referenced_paths.contains(&path) && context.resolver.file_system.get_file_size(&path).is_some()
            };
            let has_other_tiles =
                BTreeSet::from_iter(&tiles).iter().filter_map(|&&tile| build_tile_path(first_path, tile)).any(is_tile);
            has_other_tiles.then_some(tiles)
        })
    }

    fn get_first_tile_path(&self, image: ImageId) -> Option<&PathBuf> {
        self.image_paths.get(&image).filter(|path| build_tile_path(path, FIRST_UDIM_TILE).is_some())
    }

    fn ensure_tile_material(
        &mut self,
        source_material: MaterialId,
        tile: u32,
        context: &mut ImportContext,
    ) -> MaterialId {
        if let Some(id) = self
            .tile_materials
            .get(&(source_material, tile))
            .copied()
            .or((tile == FIRST_UDIM_TILE).then_some(source_material))
        {
            return id;
        }
        let mut material = context.material(source_material).clone();
        material.name += &format!(" {tile}");
        for map in material.maps.values_mut() {
            let Some(path) = self.image_paths.get(&map.image).and_then(|first_path| build_tile_path(first_path, tile))
            else {
                continue;
            };
            let image = match context.resolver.file_system.get_file_size(&path) {
                Some(_) => context.add_image_file(path),
                None => context.images.add_missing(&to_file_name(&path)),
            };
            for flagged_images in [&mut context.possible_height_maps, &mut context.ambiguous_normal_maps] {
                flagged_images.extend(flagged_images.contains(&map.image).then_some(image));
            }
            map.image = image;
        }
        *self.tile_materials.entry((source_material, tile)).or_insert(context.add_material(material))
    }
}

/// There are ten tiles per row. A coordinate outside the grid maps to the first tile.
fn compute_tile_number(uv: Vec2) -> u32 {
    let (column, row) = (uv.x, 1.0 - uv.y);
    let is_inside = (0.0..10.0).contains(&column) && (0.0..100.0).contains(&row);
    FIRST_UDIM_TILE + if is_inside { column as u32 + 10 * row as u32 } else { 0 }
}

/// Returns `None` unless the file name of `first_path` contains the first tile number.
fn build_tile_path(first_path: &Path, tile: u32) -> Option<PathBuf> {
    let name = to_file_name(first_path);
    let (prefix, suffix) = name.rsplit_once(&FIRST_UDIM_TILE.to_string())?;
    let is_delimited = prefix.ends_with(['.', '_', '-']) && suffix.starts_with(['.', '_', '-']);
    is_delimited.then(|| first_path.with_file_name(format!("{prefix}{tile}{suffix}")))
}
