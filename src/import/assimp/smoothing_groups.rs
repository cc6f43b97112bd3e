//! 3DS smoothing groups. A face in no group is flat-shaded, but Assimp smooths it with all adjacent faces.

use std::{collections::BTreeMap, ops::Range};

use super::preprocessor_output::PreprocessorOutput;

const MAIN_CHUNK: u16 = 0x4d4d;
const EDITOR_CHUNK: u16 = 0x3d3d;
const MATERIAL_CHUNK: u16 = 0xafff;
const MATERIAL_NAME_CHUNK: u16 = 0xa000;
const OBJECT_CHUNK: u16 = 0x4000;
const MESH_CHUNK: u16 = 0x4100;
const FACES_CHUNK: u16 = 0x4120;
const MATERIAL_FACES_CHUNK: u16 = 0x4130;
const SMOOTHING_GROUPS_CHUNK: u16 = 0x4150;

/// Records which faces are flat, and moves them to an unused smoothing group so that they do not affect other normals.
pub fn preprocess_smoothing_groups(bytes: &[u8], preprocessed: &mut PreprocessorOutput) -> Vec<u8> {
    let (mut patched, mut materials) = (bytes.to_vec(), BTreeMap::new());
    let editors =
        find_chunks(bytes, 0..bytes.len(), MAIN_CHUNK).flat_map(|main| find_chunks(bytes, main, EDITOR_CHUNK));
    for (id, body) in editors.flat_map(|editor| iter_chunks(bytes, editor)) {
        if id == MATERIAL_CHUNK {
            let name = find_chunks(bytes, body.clone(), MATERIAL_NAME_CHUNK)
                .next()
                .map(|name| read_lowercase_name(&bytes[name]));
            materials.entry(name.unwrap_or_default()).or_insert(body.start);
        } else if id == OBJECT_CHUNK {
            let after_name = body.start + read_lowercase_name(&bytes[body.clone()]).len() + 1..body.end;
            for faces in
                find_chunks(bytes, after_name, MESH_CHUNK).flat_map(|mesh| find_chunks(bytes, mesh, FACES_CHUNK))
            {
                preprocessed.flat_faces.extend(regroup_flat_faces(bytes, faces, &materials, &mut patched));
            }
        }
    }
    patched
}

/// Returns whether each face is flat, grouped as Assimp groups meshes: one per material in file order, followed by the
/// faces without a material.
fn regroup_flat_faces(
    bytes: &[u8],
    body: Range<usize>,
    materials: &BTreeMap<Vec<u8>, usize>,
    patched: &mut [u8],
) -> Vec<Vec<bool>> {
    let face_count = iter_u16_values(&bytes[body.clone()]).next().unwrap_or(0);
    let lists = body.start + 2 + 8 * face_count..body.end;
    let (mut face_materials, mut is_flat) = (vec![usize::MAX; face_count], vec![true; face_count]);
    for list in find_chunks(bytes, lists.clone(), MATERIAL_FACES_CHUNK).map(|list| &bytes[list]) {
        let name = read_lowercase_name(list);
        let material = materials.get(&name).copied().unwrap_or(usize::MAX);
        let faces = iter_u16_values(list.get(name.len() + 3..).unwrap_or_default());
        faces.filter(|&face| face < face_count).for_each(|face| face_materials[face] = material);
    }
    for list in find_chunks(bytes, lists, SMOOTHING_GROUPS_CHUNK) {
        let groups: &mut [[u8; 4]] = patched[list].as_chunks_mut().0;
        let used_groups = groups.iter().fold(0, |used_groups, &groups| used_groups | u32::from_le_bytes(groups));
        for (groups, is_flat) in groups.iter_mut().zip(&mut is_flat) {
            *is_flat = *groups == [0; 4];
            if *is_flat {
                *groups = 1u32.wrapping_shl(used_groups.trailing_ones()).to_le_bytes();
            }
        }
    }
    let mut meshes = BTreeMap::<_, Vec<_>>::new();
    face_materials
        .into_iter()
        .zip(is_flat)
        .for_each(|(material, is_flat)| meshes.entry(material).or_default().push(is_flat));
    meshes.into_values().collect()
}

/// Iterates over the id and body range of each chunk in `remaining`. A chunk's length includes its 6-byte header.
fn iter_chunks(bytes: &[u8], mut remaining: Range<usize>) -> impl Iterator<Item = (u16, Range<usize>)> {
    std::iter::from_fn(move || {
        let &[low, high, length @ ..] = bytes.get(remaining.clone())?.first_chunk::<6>()?;
        let end = remaining.start.saturating_add(u32::from_le_bytes(length).max(6) as usize).min(remaining.end);
        Some((u16::from_le_bytes([low, high]), std::mem::replace(&mut remaining.start, end) + 6..end))
    })
}

fn find_chunks(bytes: &[u8], range: Range<usize>, chunk_id: u16) -> impl Iterator<Item = Range<usize>> {
    iter_chunks(bytes, range).filter(move |(id, _)| *id == chunk_id).map(|(_, body)| body)
}

/// Reads a NUL-terminated name and converts it to lower case.
fn read_lowercase_name(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().take_while(|&&byte| byte != 0).map(u8::to_ascii_lowercase).collect()
}

fn iter_u16_values(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word).into())
}
