//! A scene builder, and constructors for test meshes and materials.

use std::{
    f32::consts::{PI, TAU},
    sync::Arc,
};

use glam::{DAffine3, Quat, Vec2, Vec3};
use micro3d::scene::*;

#[derive(Clone, Default)]
pub struct SceneBuilder {
    scene: Scene,
    appearance: MaterialLibrary,
}

impl SceneBuilder {
    pub fn from_mesh(mesh: Mesh, material: Material) -> Self {
        Self::default().with_mesh(mesh, material)
    }

    pub fn with_mesh(self, mesh: Mesh, material: Material) -> Self {
        self.with_instances(mesh, material, &[DAffine3::IDENTITY])
    }

    pub fn with_instances(mut self, mesh: Mesh, material: Material, transforms: &[DAffine3]) -> Self {
        let mesh = self.scene.meshes.push(Mesh { material: self.appearance.materials.push(material), ..mesh });
        for &transform in transforms {
            let node = self.add_node(transform);
            self.scene.instances.push(NodeMesh::without_skin(node, mesh));
        }
        self
    }

    /// Sets the weight of each mesh's first morph target to 1.
    pub fn with_full_morph_weight(mut self) -> Self {
        self.scene.nodes.iter_mut().for_each(|node| node.morph_weights = vec![1.0]);
        self
    }

    /// Binds the first instance to one joint per entry of `joint_transforms`. Its mesh must have joint weights.
    pub fn with_skin(mut self, joint_transforms: &[DAffine3]) -> Self {
        let add_joint = |&transform| Joint { node: self.add_node(transform), joint_from_mesh: DAffine3::IDENTITY };
        let joints = joint_transforms.iter().map(add_joint).collect();
        self.scene.instances[Id::new(0)].skin = Some(self.scene.skins.push(Skin { joints }));
        self
    }

    /// Image IDs follow the order of insertion.
    pub fn with_image(mut self, image: Arc<Image>) -> Self {
        self.appearance.images.push(image);
        self
    }

    /// Adds a light of illuminance π, so that a white Lambertian surface that faces it has a radiance of 1.
    pub fn with_directional_light(self, direction: Vec3) -> Self {
        self.with_light(create_white_light(LightKind::Directional, PI), direction)
    }

    /// The light points at the origin.
    pub fn with_light(mut self, light: Light, position: Vec3) -> Self {
        let rotation = Quat::from_rotation_arc(Vec3::Z, position.normalize()).as_dquat();
        let node = self.add_node(DAffine3::from_rotation_translation(rotation, position.as_dvec3()));
        self.scene.lights.push((node, light));
        self
    }

    /// Scales geometry, lights and volume parameters by `scale`, as if the file used other units.
    pub fn with_unit_scale(mut self, scale: f32) -> Self {
        self.scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.shape.positions).for_each(|point| *point *= scale);
        for node in self.scene.nodes.iter_mut() {
            let matrix = node.transform.to_matrix();
            node.transform =
                NodeTransform::Matrix(DAffine3 { translation: matrix.translation * f64::from(scale), ..matrix });
        }
        for (_, light) in self.scene.lights.iter_mut().filter(|(_, light)| light.kind != LightKind::Directional) {
            light.intensity *= scale * scale;
            light.range = light.range.map(|range| range * scale);
        }
        for material in self.appearance.materials.iter_mut() {
            material.thickness *= scale;
            material.attenuation_distance = material.attenuation_distance.map(|distance| distance * scale);
        }
        self
    }

    /// Normalizes the model as the viewer does: 2 units long, with its base at the origin.
    pub fn into_normalized_instance(self) -> SceneInstance {
        SceneInstance::from_normalized_scene(Arc::new(Scene { appearance: Arc::new(self.appearance), ..self.scene }))
    }

    pub fn into_instance(self) -> SceneInstance {
        SceneInstance { world_from_file: DAffine3::IDENTITY, ..self.into_normalized_instance() }
    }

    fn add_node(&mut self, transform: DAffine3) -> NodeId {
        self.scene.nodes.push(Node { transform: NodeTransform::Matrix(transform), ..Node::default() })
    }
}

/// The scales for tests of scale invariance.
pub const UNIT_SCALES: [f32; 3] = [1e-4, 1.0, 1e5];

pub fn create_white_light(kind: LightKind, intensity: f32) -> Light {
    Light { name: String::new(), kind, color: Vec3::ONE, intensity, range: None, extras: None }
}

/// Single-sided, with no specular lobe.
pub fn create_lambertian(albedo: f32) -> Material {
    Material {
        base_color: Vec3::splat(albedo),
        specular: 0.0,
        roughness: 1.0,
        double_sided: false,
        ..Material::default()
    }
}

pub fn create_dielectric(albedo: f32, roughness: f32) -> Material {
    Material { specular: 1.0, roughness, ..create_lambertian(albedo) }
}

pub fn create_white_metal(roughness: f32) -> Material {
    Material { metallic: 1.0, ..create_dielectric(1.0, roughness) }
}

pub fn create_unlit(base_color: Vec3) -> Material {
    Material { base_color, unlit: true, ..create_lambertian(0.0) }
}

/// Assigns the scene's first image to `slots`, with glTF's channel for each.
pub fn assign_texture(material: Material, slots: &[TextureSlot]) -> Material {
    let map = |&slot: &TextureSlot| {
        (
            slot,
            TextureMap::new(
                Id::new(0),
                if let TextureContent::Scalar(channel) = slot.content() { channel } else { ColorChannel::Red },
            ),
        )
    };
    Material { maps: slots.iter().map(map).collect(), ..material }
}

pub fn create_image(width: u32, texels: &[[u8; 4]]) -> Arc<Image> {
    let (height, pixels) = (texels.len() as u32 / width, PixelData::Rgba(texels.as_flattened().to_vec()));
    Arc::new(Image::new("", width, height, pixels))
}

/// `right` and `up` are half extents as seen from the front. The UV origin is at the top left.
pub fn create_quad(center: Vec3, right: Vec3, up: Vec3) -> Mesh {
    tessellate_surface(1, |uv| {
        (center + right * (2.0 * uv.x - 1.0) + up * (1.0 - 2.0 * uv.y), right.cross(up).normalize())
    })
}

/// A square of side 2 that faces +Z.
pub fn create_wall(depth: f32) -> Mesh {
    create_quad(Vec3::Z * depth, Vec3::X, Vec3::Y)
}

/// A square centered on the origin that faces +Y.
pub fn create_floor(side_length: f32) -> Mesh {
    create_quad(Vec3::ZERO, Vec3::X * side_length / 2.0, Vec3::NEG_Z * side_length / 2.0)
}

pub fn create_sphere(center: Vec3, radius: f32) -> Mesh {
    tessellate_surface(48, |uv| {
        let normal = Quat::from_rotation_y(uv.x * TAU) * Quat::from_rotation_x(uv.y * PI) * Vec3::Y;
        (center + normal * radius, normal)
    })
}

/// Has no normals, so it is flat shaded.
pub fn create_box(min: Vec3, max: Vec3) -> Mesh {
    let corner = |bits: u32| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    Mesh::new(
        Topology::Triangles,
        (0..8).map(corner).collect(),
        faces.into_iter().flat_map(triangulate_quad).collect(),
        Id::new(0),
    )
}

pub fn create_primitive_list(topology: Topology, positions: &[Vec3]) -> Mesh {
    Mesh::new(topology, positions.to_vec(), (0..positions.len() as u32).collect(), Id::new(0))
}

/// `surface` returns the position and the normal at each texture coordinate.
fn tessellate_surface(segment_count: u32, surface: impl Fn(Vec2) -> (Vec3, Vec3)) -> Mesh {
    let side_length = segment_count + 1;
    let uvs: Vec<_> = (0..side_length * side_length)
        .map(|vertex_index| {
            Vec2::new((vertex_index % side_length) as f32, (vertex_index / side_length) as f32) / segment_count as f32
        })
        .collect();
    let (positions, normals) = uvs.iter().map(|&uv| surface(uv)).unzip();
    let corners = (0..side_length * segment_count).filter(|vertex_index| vertex_index % side_length < segment_count);
    let indices = corners
        .flat_map(|vertex_index| {
            triangulate_quad([
                vertex_index,
                vertex_index + side_length,
                vertex_index + side_length + 1,
                vertex_index + 1,
            ])
        })
        .collect();
    let mut mesh = Mesh::new(Topology::Triangles, positions, indices, Id::new(0));
    (mesh.shape.normals, mesh.uv_sets) = (normals, vec![uvs]);
    mesh
}

fn triangulate_quad([a, b, c, d]: [u32; 4]) -> [u32; 6] {
    [a, b, c, a, c, d]
}

/// Returns the fraction of the unit disc's area with x < `offset`.
pub fn compute_disc_coverage(offset: f32) -> f32 {
    let offset = offset.clamp(-1.0, 1.0);
    0.5 + (offset * (1.0 - offset * offset).sqrt() + offset.asin()) / PI
}

/// Returns the form factor from a floor point to a parallel square centered 1 unit above it.
pub fn compute_square_form_factor(half_side: f32) -> f32 {
    let sine = half_side / half_side.hypot(1.0);
    4.0 / PI * sine * sine.atan()
}
