//! Converts a molecule to triangle meshes, because no export format has atoms.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use glam::{Vec2, Vec3};

use crate::{
    geometry::{
        atoms::{AtomColorMode, MoleculeRepresentation, PackedAtom, PackedAtomColors, compute_copy_color, find_bonds},
        procedural_meshes::build_unit_icosphere,
    },
    math::color::LINEAR_FROM_SRGB_BYTE,
    scene::{Mesh, Node, NodeMesh, NodeTransform, Scene, SceneInstance, Topology},
    settings::{AtomColoring, MoleculeSettings},
};

const MAX_ATOM_COUNT: u64 = 1_000_000;
/// Spheres get the highest subdivision level that fits this budget, down to plain icosahedra.
const TRIANGLE_BUDGET: u64 = 4_000_000;
const BOND_SIDE_COUNT: u32 = 8;

/// Builds one mesh with vertex colours for each copy of an assembly unit.
pub fn tessellate_molecule(
    object: &SceneInstance,
    representation: MoleculeRepresentation,
    warnings: &mut Vec<String>,
) -> Result<SceneInstance> {
    let (molecule, atom_count) = (representation.molecule, representation.molecule.atom_count());
    ensure!(atom_count <= MAX_ATOM_COUNT, "{atom_count} atoms exceed the export limit of {MAX_ATOM_COUNT}");
    let sphere =
        build_unit_icosphere((1..=2).rfind(|level| atom_count * (20 << (2 * level)) <= TRIANGLE_BUDGET).unwrap_or(0));
    warnings.push(format!("Each atom becomes {} triangles, and lengths stay in ångströms.", sphere.primitive_count()));
    let mut colors = PackedAtomColors::new(representation);
    if !matches!(colors.color_mode, AtomColorMode::Direct | AtomColorMode::ByCopy) {
        warnings.push("Atoms are written with their default colours instead of the colour ramp.".to_owned());
        let settings = &MoleculeSettings { color: AtomColoring::Automatic, ..representation.settings.clone() };
        colors = PackedAtomColors::new(MoleculeRepresentation { settings, ..representation });
    }

    let mut scene = Scene { appearance: object.appearance.clone(), ..Scene::default() };
    for (unit, packed_atoms) in molecule.units.iter().zip(&colors.atoms) {
        let bonds = representation.bond_radius().map(|radius| (find_bonds(unit), radius));
        for copy in &unit.copies {
            let (clip_plane, copy_color) = (
                representation.compute_clip_plane(copy),
                (colors.color_mode == AtomColorMode::ByCopy).then(|| compute_copy_color(scene.meshes.len())),
            );
            let is_visible =
                |packed: &PackedAtom| packed.size_and_color != 0 && clip_plane.dot(packed.center.extend(1.0)) <= 0.0;
            let get_color = |packed: &PackedAtom| decode_packed_srgb(copy_color.unwrap_or(packed.size_and_color));
            let mut mesh = Mesh::new(Topology::Triangles, Vec::new(), Vec::new(), molecule.material);
            for (packed, atom) in packed_atoms.iter().zip(&unit.atoms).filter(|(packed, _)| is_visible(packed)) {
                let radius = atom.radius() * representation.radius_scale();
                let vertices = sphere.shape.normals.iter().map(|&normal| (packed.center + normal * radius, normal));
                append_geometry(&mut mesh, vertices, sphere.indices.iter().copied(), get_color(packed));
            }
            if let Some((bonds, radius)) = &bonds {
                let ends = bonds.iter().map(|bond| bond.map(|atom| &packed_atoms[atom as usize]));
                for ends in ends.filter(|ends| ends.iter().all(|packed| is_visible(packed))) {
                    let midpoint = ends[0].center.midpoint(ends[1].center);
                    ends.iter().for_each(|packed| {
                        append_bond_cylinder(&mut mesh, [packed.center, midpoint], *radius, get_color(packed))
                    });
                }
            }
            let node = scene.nodes.push(Node { transform: NodeTransform::Matrix(*copy), ..Node::default() });
            scene.instances.push(NodeMesh::without_skin(node, scene.meshes.push(mesh)));
        }
    }
    Ok(SceneInstance::from_rest_pose(scene, object.world_from_file))
}

fn decode_packed_srgb(srgb: u32) -> [u16; 4] {
    let [_, red, green, blue] = srgb.to_be_bytes().map(|byte| LINEAR_FROM_SRGB_BYTE[usize::from(byte)]);
    [red, green, blue, u16::MAX]
}

fn append_bond_cylinder(mesh: &mut Mesh, [from, to]: [Vec3; 2], radius: f32, color: [u16; 4]) {
    let (tangent, bitangent) = (to - from).normalize().any_orthonormal_pair();
    let directions = (0..BOND_SIDE_COUNT).map(|side| Vec2::from_angle(TAU * side as f32 / BOND_SIDE_COUNT as f32));
    let normals = directions.map(|direction| tangent * direction.x + bitangent * direction.y);
    let vertices = normals.flat_map(|normal| [from, to].map(|end| (end + normal * radius, normal)));
    let indices = (0..BOND_SIDE_COUNT)
        .flat_map(|side| [0, 2, 1, 1, 2, 3].map(|offset| (2 * side + offset) % (2 * BOND_SIDE_COUNT)));
    append_geometry(mesh, vertices, indices, color);
}

/// `vertices` are positions with their normals.
fn append_geometry(
    mesh: &mut Mesh,
    vertices: impl Iterator<Item = (Vec3, Vec3)>,
    indices: impl Iterator<Item = u32>,
    color: [u16; 4],
) {
    let first_vertex = mesh.colors.len() as u32;
    mesh.indices.extend(indices.map(|index| first_vertex + index));
    for (position, normal) in vertices {
        mesh.shape.positions.push(position);
        mesh.shape.normals.push(normal);
        mesh.colors.push(color);
    }
}
