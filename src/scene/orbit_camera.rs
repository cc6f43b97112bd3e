//! The viewer's orbit camera, and the framing that fits a model in its view frustum.

use glam::{DAffine3, DVec3, Mat3A, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::{Molecule, PickRay, SceneInstance, VisibleMesh, pose::compute_vertex_budget};
use crate::math::BoundingBox;

/// The fraction of the image's width or height that a framed model fills. The margin is for its shadow.
const MODEL_FILL_FRACTION: f32 = 0.84;
/// Larger than for a model, because geometry rarely reaches the corners of its bounding box.
const BOX_FILL_FRACTION: f32 = 0.9;
/// The largest fraction that a model may fill during a full turntable rotation.
const TURNTABLE_FILL_FRACTION: f32 = 1.05;

/// An orthographic camera also renders what is behind its eye, so its rays start this far behind the focus.
const ORTHOGRAPHIC_ORIGIN_OFFSET: f64 = 1e3;

/// The viewer's camera, in world space. It orbits `focus` and has no roll.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrbitCamera {
    pub focus: Vec3,
    /// From the focus to the eye.
    pub distance: f32,
    /// The eye's angle around +Y, from +Z toward +X, in radians.
    pub azimuth: f32,
    /// The eye's angle above the focus, in radians.
    pub elevation: f32,
    /// The vertical field of view, in radians. An orthographic camera matches its view height at the focus.
    pub view_angle: f32,
    pub orthographic: bool,
}

impl Default for OrbitCamera {
    fn default() -> Self {
        Self {
            focus: Vec3::ZERO,
            distance: 5.0,
            azimuth: 30f32.to_radians(),
            elevation: 20f32.to_radians(),
            view_angle: 30f32.to_radians(),
            orthographic: false,
        }
    }
}

impl OrbitCamera {
    pub fn orientation(&self) -> Quat {
        Quat::from_rotation_y(self.azimuth) * Quat::from_rotation_x(-self.elevation)
    }

    pub fn eye(&self) -> Vec3 {
        self.focus + self.orientation() * Vec3::Z * self.distance
    }

    pub fn view_from_world(&self) -> Mat4 {
        Mat4::from_quat(self.orientation().inverse()) * Mat4::from_translation(-self.eye())
    }

    /// The height of the view frustum at the focus distance.
    pub fn height_at_focus(&self) -> f32 {
        2.0 * self.distance * (self.view_angle / 2.0).tan()
    }

    pub fn look_at(&mut self, eye: Vec3, focus: Vec3) {
        let offset = eye - focus;
        self.focus = focus;
        self.distance = offset.length();
        self.azimuth = offset.x.atan2(offset.z);
        self.elevation = offset.y.atan2(offset.x.hypot(offset.z));
    }

    /// `point` is relative to the image center, with +X right and +Y up. `tolerance` is the picking radius for points and
    /// lines. Both are in units of the image height.
    pub fn generate_ray(&self, point: Vec2, tolerance: f32) -> PickRay {
        let (orientation, view_height) = (self.orientation().as_dquat(), f64::from(self.height_at_focus()));
        let (offset, radius) = (point.as_dvec2() * view_height, f64::from(tolerance) * view_height);
        if self.orthographic {
            let origin = self.focus.as_dvec3() + orientation * offset.extend(ORTHOGRAPHIC_ORIGIN_OFFSET);
            PickRay { radius, ..PickRay::new(origin, orientation * DVec3::NEG_Z) }
        } else {
            let distance = f64::from(self.distance);
            PickRay {
                spread: radius / distance,
                ..PickRay::new(self.eye().as_dvec3(), orientation * offset.extend(-distance))
            }
        }
    }

    /// Keeps the view direction, focuses on the center of the bounds of `targets`, and sets the distance so that they fit.
    /// `aspect` is the image's width divided by its height.
    pub fn frame_targets(&mut self, targets: &[FramingTarget], aspect: f32) {
        self.focus = targets.iter().map(FramingTarget::bounds).collect::<BoundingBox>().center().as_vec3();
        self.distance = self.compute_framing_distance(targets, aspect, false);
    }

    /// Keeps the focus and the view direction. With `is_turntable`, `targets` keep a margin during a full rotation.
    pub fn compute_framing_distance(&self, targets: &[FramingTarget], aspect: f32, is_turntable: bool) -> f32 {
        let bounds: BoundingBox = targets.iter().map(FramingTarget::bounds).collect();
        if bounds.radius() == 0.0 {
            return Self::default().distance;
        }
        let create_fitter = |fill_fraction| {
            FrustumFitter::new(
                self,
                aspect,
                fill_fraction,
                if is_turntable { BOX_FILL_FRACTION } else { TURNTABLE_FILL_FRACTION },
            )
        };
        let distance = targets.iter().map(|target| match target {
            FramingTarget::Object(object) if !object.scene.instances.is_empty() => {
                create_fitter(MODEL_FILL_FRACTION).fit_object(object)
            }
            FramingTarget::Object(object) if let Some(molecule) = &object.scene.molecule => {
                create_fitter(MODEL_FILL_FRACTION).fit_molecule(molecule, object.world_from_file)
            }
            _ => create_fitter(BOX_FILL_FRACTION).fit_box(target.bounds(), DAffine3::IDENTITY),
        });
        // The lower bound keeps the eye outside a thin object that is viewed end-on.
        distance.fold(1.1 * bounds.radius() as f32, f32::max)
    }
}

/// The geometry that a camera should frame.
#[derive(Clone, Copy)]
pub enum FramingTarget<'a> {
    /// The posed vertices of an object.
    Object(&'a SceneInstance),
    /// A world-space box, such as the bounds of an animation.
    Box(BoundingBox),
}

impl<'a> FramingTarget<'a> {
    /// `animation_bounds` is in file space. It includes hidden instances, so an object that has any is framed in its
    /// current pose instead.
    pub fn from_object(object: &'a SceneInstance, animation_bounds: Option<BoundingBox>) -> Self {
        let animation_bounds = animation_bounds.filter(|_| object.hidden_instances.is_none());
        animation_bounds.map_or(Self::Object(object), |animation_bounds| {
            Self::Box(animation_bounds.transform_by(&object.world_from_file))
        })
    }

    pub fn bounds(&self) -> BoundingBox {
        match *self {
            Self::Object(object) => object.compute_visible_bounds(),
            Self::Box(bounds) => bounds,
        }
    }
}

/// Computes the camera distance at which points are inside the view frustum, with one SIMD lane per side plane. A point
/// is on a plane when the distance equals the dot product of its offset from the focus with that plane's vector.
struct FrustumFitter {
    offset_from_world: DAffine3,
    /// The x, y and z components of the four plane vectors.
    static_planes: [Vec4; 3],
    /// Their horizontal lengths and y components. During a rotation, each is aligned with the point at some azimuth.
    turntable_planes: [Vec4; 2],
}

impl FrustumFitter {
    fn new(camera: &OrbitCamera, aspect: f32, fill_fraction: f32, turntable_fill_fraction: f32) -> Self {
        let edges = |fill_fraction: f32| {
            let slope = Vec2::new(aspect, 1.0) * (camera.view_angle / 2.0).tan() * fill_fraction;
            let perspective_factor = if camera.orthographic { 0.0 } else { 1.0 };
            let vectors = Vec2::AXES.map(|axis| [axis, -axis].map(|side| (side / slope).extend(perspective_factor)));
            let to_world = |lane: usize| camera.orientation() * vectors[lane / 2][lane % 2];
            [0, 1, 2].map(|axis| Vec4::from_array(std::array::from_fn(|lane| to_world(lane)[axis])))
        };
        let [x, y, z] = edges(turntable_fill_fraction);
        Self {
            offset_from_world: DAffine3::from_translation(-camera.focus.as_dvec3()),
            static_planes: edges(fill_fraction),
            turntable_planes: [(x * x + z * z).map(f32::sqrt), y],
        }
    }

    fn fit_offsets(&self, offsets: impl Iterator<Item = Vec3A>) -> f32 {
        let distance = offsets.fold(Vec4::ZERO, |distance, offset| {
            let [x, y, z] = offset.to_array();
            let static_distance = self.static_planes[0] * x + self.static_planes[1] * y + self.static_planes[2] * z;
            distance
                .max(static_distance)
                .max(self.turntable_planes[0] * (x * x + z * z).sqrt() + self.turntable_planes[1] * y)
        });
        distance.max_element()
    }

    /// The distance is a convex function of the point, so its maximum over a box is at a corner.
    fn fit_box(&self, bounds: BoundingBox, world_from_box: DAffine3) -> f32 {
        if bounds.is_empty() {
            return 0.0;
        }
        let offset_from_box = self.offset_from_world * world_from_box;
        self.fit_offsets(bounds.corners().into_iter().map(|corner| offset_from_box.transform_point3(corner).as_vec3a()))
    }

    /// Skips BVH nodes that cannot increase the distance.
    fn fit_molecule(&self, molecule: &Molecule, world_from_file: DAffine3) -> f32 {
        let mut distance = 0.0;
        for (unit, file_from_unit) in molecule.iter_copies() {
            let fit_sphere = |center, radius| {
                self.fit_box(
                    BoundingBox::from_sphere(Vec3::as_dvec3(center), radius),
                    world_from_file * *file_from_unit,
                )
            };
            unit.bvh.visit_nodes(|node, sphere| {
                let may_extend = fit_sphere(sphere.truncate(), sphere.w + unit.max_atom_radius) > distance;
                if may_extend && node.is_leaf() {
                    distance = unit.atoms[node.atom_range()]
                        .iter()
                        .map(|atom| fit_sphere(atom.position, atom.radius()))
                        .fold(distance, f32::max);
                }
                may_extend
            });
        }
        distance
    }

    /// Visits instances by descending upper bound, until the rest cannot increase the distance or the vertex budget is spent.
    fn fit_object(&self, object: &SceneInstance) -> f32 {
        let mut instances: Vec<_> = (object.iter_visible_meshes())
            .map(|VisibleMesh { posed, shape, .. }| {
                (self.fit_box(posed.bounds, object.world_from_file * posed.file_from_mesh), posed, shape)
            })
            .collect();
        instances.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut distance, mut vertex_budget) = (0.0, compute_vertex_budget(&object.scene));
        for (upper_bound, posed, shape) in instances {
            if upper_bound <= distance || shape.positions.len() > vertex_budget {
                return upper_bound.max(distance);
            }
            vertex_budget -= shape.positions.len();
            // Offsets from the center preserve the precision of a mesh that is far from its origin.
            let offset_from_mesh = self.offset_from_world * object.world_from_file * posed.file_from_mesh;
            let (axes, center) = (Mat3A::from(offset_from_mesh.matrix3.as_mat3()), posed.bounds.center().as_vec3a());
            let shift = offset_from_mesh.transform_point3(center.as_dvec3()).as_vec3a();
            let offset = |&position: &Vec3| axes * (Vec3A::from(position) - center) + shift;
            let chunk_distances =
                shape.positions.par_chunks(1 << 20).map(|chunk| self.fit_offsets(chunk.iter().map(offset)));
            distance = chunk_distances.reduce(|| distance, f32::max);
        }
        distance
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::scene::{Id, Mesh, Node, NodeMesh, Scene, Topology};

    /// Creates one mesh for each `chunk_length` points.
    fn create_point_cloud(points: &[Vec3], chunk_length: usize) -> SceneInstance {
        let mut scene = Scene::default();
        let node = scene.nodes.push(Node::default());
        for chunk in points.chunks(chunk_length) {
            let mesh = scene.meshes.push(Mesh::new(Topology::Points, chunk.to_vec(), Vec::new(), Id::new(0)));
            scene.instances.push(NodeMesh::without_skin(node, mesh));
        }
        SceneInstance::from_normalized_scene(Arc::new(scene))
    }

    fn create_sphere_points() -> Vec<Vec3> {
        let to_angle = |degrees: u32| (3.0 * degrees as f32).to_radians();
        let point = |index: u32| {
            Quat::from_rotation_y(to_angle(index % 120)) * Quat::from_rotation_x(to_angle(index / 120)) * Vec3::Y
        };
        (0..61 * 120).map(point).collect()
    }

    fn create_framed_camera(target: FramingTarget, aspect: f32) -> OrbitCamera {
        let mut camera = OrbitCamera::default();
        camera.frame_targets(&[target], aspect);
        camera
    }

    fn measure_fill_fraction(camera: OrbitCamera, bounds: BoundingBox, aspect: f32) -> f32 {
        let fill_fractions = bounds.corners().map(|corner| {
            let view_position = camera.view_from_world().transform_point3(corner.as_vec3());
            (view_position.truncate().abs() / Vec2::new(aspect, 1.0)).max_element()
                / -view_position.z
                / 15f32.to_radians().tan()
        });
        fill_fractions.into_iter().fold(0.0, f32::max)
    }

    #[test]
    fn box_fills_target_fraction() {
        let bounds = BoundingBox { min: DVec3::new(-3.0, 0.0, -2.0), max: DVec3::new(3.0, 4.0, 2.0) };
        for aspect in [0.5, 1.0, 3.0] {
            assert!(
                (measure_fill_fraction(create_framed_camera(FramingTarget::Box(bounds), aspect), bounds, aspect)
                    - BOX_FILL_FRACTION)
                    .abs()
                    < 1e-4
            );
        }
    }

    #[test]
    fn framing_is_independent_of_mesh_split_and_vertex_order() {
        let mut points = create_sphere_points();
        let camera = create_framed_camera(FramingTarget::Object(&create_point_cloud(&points, usize::MAX)), 1.5);
        let expected = 1.0 / (MODEL_FILL_FRACTION * 15f32.to_radians().tan()).atan().sin();
        assert!((camera.distance / expected - 1.0).abs() < 1e-3, "{camera:?}");
        points.reverse();
        assert!(
            (create_framed_camera(FramingTarget::Object(&create_point_cloud(&points, 7)), 1.5).distance
                - camera.distance)
                .abs()
                < 1e-5
        );
    }

    #[test]
    fn framing_leaves_margin_for_turntable() {
        let rod = create_point_cloud(&[Vec3::NEG_Z, Vec3::Z], 2);
        let camera = create_framed_camera(FramingTarget::Object(&rod), 1.0);
        let rotate_camera = |degrees: u16| OrbitCamera { azimuth: f32::from(degrees).to_radians(), ..camera };
        let max_fill_fraction = (0..360)
            .map(|degrees| measure_fill_fraction(rotate_camera(degrees), rod.world_bounds(), 1.0))
            .fold(0.0, f32::max);
        assert!((max_fill_fraction - TURNTABLE_FILL_FRACTION).abs() < 1e-3, "{max_fill_fraction}");
    }

    #[test]
    fn look_at_sets_eye_and_focus() {
        for eye in [Vec3::new(3.0, -2.0, -5.0), Vec3::new(1.0, 9.0, 1.0)] {
            let mut camera = OrbitCamera::default();
            camera.look_at(eye, Vec3::ONE);
            assert!(camera.eye().abs_diff_eq(eye, 1e-5));
            let focus = camera.view_from_world().transform_point3(Vec3::ONE);
            assert!(focus.abs_diff_eq(Vec3::NEG_Z * camera.distance, 1e-5));
        }
    }
}
