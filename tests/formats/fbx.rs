//! FBX, written as ASCII.

use glam::{DVec3, Vec2, Vec3};
use micro3d::{
    import::ImportedModel,
    math::SignedAxis,
    scene::{AlphaMode, Material, Pose, TextureSlot, Topology, WrapMode},
};

use crate::support::*;

const TRIANGLE: &str = "Vertices: *9 { a: 0,0,0,1,0,0,0,1,0 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }";
const TICKS_PER_SECOND: u64 = 46_186_158_000;

/// Builds an ASCII FBX file. Objects are identified by integer ids, and the root has id 0.
#[derive(Default)]
struct FbxBuilder {
    creator: &'static str,
    settings: String,
    objects: String,
    connections: String,
}

/// Formats a `Properties70` block from lines such as `Lcl Translation=1,2,3`. A quoted value is a string.
fn format_properties(lines: &[&str]) -> String {
    let format_line = |line: &&str| {
        let (name, value) = line.split_once('=').unwrap();
        format!("P: \"{name}\", \"\", \"\", \"A\",{value}\n")
    };
    format!("Properties70: {{\n{}}}\n", lines.iter().map(format_line).collect::<String>())
}

impl FbxBuilder {
    /// Creates geometry 1, attached to model 2.
    fn with_geometry(geometry: &str, model: &[&str]) -> Self {
        Self::default().add_object("Geometry", 1, "Mesh", geometry).add_model(2, 0, model).connect_objects(1, 2)
    }

    fn add_object(mut self, kind: &str, id: u32, subtype: &str, body: &str) -> Self {
        self.objects += &format!("{kind}: {id}, \"{kind}::n{id}\", \"{subtype}\" {{\n{body}\n}}\n");
        self
    }

    fn add_model(self, id: u32, parent: u32, lines: &[&str]) -> Self {
        self.add_object("Model", id, "Mesh", &format_properties(&[&["InheritType=1"], lines].concat()))
            .connect_objects(id, parent)
    }

    fn add_material(self, id: u32, model: u32, lines: &[&str]) -> Self {
        self.add_object("Material", id, "", &format!("ShadingModel: \"phong\"\n{}", format_properties(lines)))
            .connect_objects(id, model)
    }

    fn connect_objects(mut self, child: u32, parent: u32) -> Self {
        self.connections += &format!("C: \"OO\",{child},{parent}\n");
        self
    }

    fn connect_to_property(mut self, child: u32, parent: u32, property: &str) -> Self {
        self.connections += &format!("C: \"OP\",{child},{parent}, \"{property}\"\n");
        self
    }

    /// Adds an embedded image as texture 20, connected to `property` of material 3.
    fn add_embedded_texture(self, property: &str, lines: &[&str]) -> Self {
        let content = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, encode_png(&[[9, 8, 7, 255]]));
        let name = "RelativeFilename: \"gone.png\"\n";
        (self.add_object("Texture", 20, "", &format!("{name}{}", format_properties(lines))))
            .add_object("Video", 21, "Clip", &format!("{name}Content: ,\n\"{content}\""))
            .connect_objects(21, 20)
            .connect_to_property(20, 3, property)
    }

    /// Adds an animation from 1 s to 3 s, in which `component` of `property` goes linearly from 0 to `end`.
    fn add_animation(self, id: u32, property: &str, component: &str, end: f64) -> Self {
        let (first, last) = (TICKS_PER_SECOND, 3 * TICKS_PER_SECOND);
        let curve = format!(
            "KeyTime: *2 {{ a: {first},{last} }}\nKeyValueFloat: *2 {{ a: 0,{end} }}\nKeyAttrFlags: *1 {{ a: 4 }}
             KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}\nKeyAttrRefCount: *1 {{ a: 2 }}"
        );
        let span = format_properties(&[&format!("LocalStart={first}"), &format!("LocalStop={last}")]);
        (self.add_object("AnimationStack", 30, "", &span).add_object("AnimationLayer", 31, "", ""))
            .add_object("AnimationCurveNode", 32, "", "")
            .add_object("AnimationCurve", 33, "", &curve)
            .connect_objects(31, 30)
            .connect_objects(32, 31)
            .connect_to_property(32, id, property)
            .connect_to_property(33, 32, &format!("d|{component}"))
    }

    fn to_ascii(&self) -> String {
        let Self { creator, settings, objects, connections } = self;
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{creator}\"\n}}
             GlobalSettings: {{\n{settings}}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
        )
    }

    fn load_model(&self) -> ImportedModel {
        load_bytes("model.fbx", self.to_ascii())
    }
}

#[track_caller]
fn assert_near(actual: DVec3, expected: [f64; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-5), "{actual} is not {expected:?}");
}

fn load_material(lines: &[&str]) -> Material {
    get_mesh_material(&FbxBuilder::with_geometry(TRIANGLE, &[]).add_material(3, 2, lines).load_model().scene, 0).clone()
}

#[test]
fn records_units_and_up_axis_without_transforming_vertices() {
    let settings =
        format_properties(&["CoordAxis=0", "UpAxis=2", "FrontAxis=1", "FrontAxisSign=-1", "UnitScaleFactor=0.1"]);
    let scene = FbxBuilder { settings, ..FbxBuilder::with_geometry(TRIANGLE, &[]) }.load_model().scene;
    assert_eq!((scene.up, scene.meters_per_unit), (SignedAxis::PositiveZ, Some(0.001)));
    assert_eq!(collect_triangles(&scene), [[DVec3::ZERO, DVec3::X, DVec3::Y]]);
}

#[test]
fn mirrors_left_handed_coordinate_system() {
    let file = FbxBuilder::with_geometry(TRIANGLE, &["Lcl Translation=0,0,-5"]);
    let scene = FbxBuilder {
        settings: format_properties(&["CoordAxis=0", "UpAxis=1", "FrontAxis=2", "FrontAxisSign=-1"]),
        ..file
    }
    .load_model()
    .scene;
    assert_near(collect_triangles(&scene)[0][1], [1.0, 0.0, 5.0]);
}

#[test]
fn propagates_pivots_but_not_geometric_transforms_to_children() {
    let parent = ["RotationPivot=1,0,0", "Lcl Rotation=0,0,90", "GeometricTranslation=0,0,7"];
    let scene =
        FbxBuilder::with_geometry(TRIANGLE, &parent).add_model(4, 2, &[]).connect_objects(1, 4).load_model().scene;
    let mut origins: Vec<_> = collect_triangles(&scene).iter().map(|triangle| triangle[0]).collect();
    origins.sort_by(|a, b| a.z.total_cmp(&b.z));
    assert_near(origins[0], [1.0, -1.0, 0.0]);
    assert_near(origins[1], [1.0, -1.0, 7.0]);
}

#[test]
fn triangulates_concave_polygon_with_shared_vertices() {
    let l_shape =
        "Vertices: *18 { a: 2,0,0,2,1,0,1,1,0,1,2,0,0,2,0,0,0,0 }\nPolygonVertexIndex: *6 { a: 0,1,2,3,4,-6 }";
    let scene = FbxBuilder::with_geometry(l_shape, &[]).load_model().scene;
    let areas: Vec<_> = collect_triangles(&scene).iter().map(|&[a, b, c]| (b - a).cross(c - a).z / 2.0).collect();
    assert_eq!((areas.len(), areas.iter().map(|area| area.abs()).sum()), (4, 3.0));
    assert_eq!(scene.meshes.first().unwrap().shape.normals, [Vec3::Z; 6]);
}

#[test]
fn preserves_precision_of_large_coordinates() {
    let distant_triangle =
        "Vertices: *9 { a: 5400000.123,0,0,5400001.123,0,0,5400000.123,1,0 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }";
    assert_near(
        collect_triangles(&FbxBuilder::with_geometry(distant_triangle, &[]).load_model().scene)[0][1],
        [5_400_001.123, 0.0, 0.0],
    );
}

#[test]
fn shares_mesh_between_instances_with_equal_materials() {
    let file = FbxBuilder::with_geometry(TRIANGLE, &[]).add_material(3, 2, &["DiffuseColor=1,0,0"]);
    let file = file.add_model(4, 0, &[]).connect_objects(1, 4).connect_objects(3, 4);
    let scene =
        file.add_model(5, 0, &[]).connect_objects(1, 5).add_material(6, 5, &["DiffuseColor=0,0,1"]).load_model().scene;
    assert_eq!((scene.instances.len(), collect_triangles(&scene).len(), scene.meshes.len()), (3, 3, 2));
    assert_eq!([0, 1].map(|mesh| get_mesh_material(&scene, mesh).base_color), [Vec3::X, Vec3::Z]);
}

#[test]
fn skips_hidden_nodes_unless_all_are_hidden() {
    let hidden_with_child =
        || FbxBuilder::with_geometry(TRIANGLE, &["Visibility=0"]).add_model(4, 2, &[]).connect_objects(1, 4);
    let imported = hidden_with_child().add_model(5, 0, &[]).connect_objects(1, 5).load_model();
    assert_eq!(imported.scene.instances.len(), 1);
    assert_warning_contains(&imported, "Hidden meshes");
    assert_eq!(hidden_with_child().load_model().scene.instances.len(), 2);
}

#[test]
fn resolves_opacity_for_each_exporter_convention() {
    for (lines, opacity) in [
        (&["TransparencyFactor=1", "TransparentColor=0,0,0"][..], 1.0),
        (&["TransparencyFactor=0", "TransparentColor=1,1,1"], 1.0),
        (&["TransparencyFactor=1", "TransparentColor=1,1,1"], 1.0),
        (&["TransparencyFactor=1", "TransparentColor=1,1,1", "Opacity=1"], 1.0),
        (&["TransparencyFactor=0", "Opacity=0"], 1.0),
        (&["TransparencyFactor=1", "TransparentColor=0.25,0.25,0.25"], 0.75),
        (&["TransparencyFactor=0.25", "TransparentColor=1,1,1"], 0.75),
        (&["TransparencyFactor=0.25"], 0.75),
        (&["Opacity=0.75"], 0.75),
    ] {
        let material = load_material(lines);
        assert_eq!((material.opacity, material.alpha_mode == AlphaMode::Blend), (opacity, opacity < 1.0), "{lines:?}");
    }
}

#[test]
fn reads_blender_metallic_and_roughness_from_phong_fields() {
    let file = FbxBuilder::with_geometry(TRIANGLE, &[]).add_material(3, 2, &["Shininess=25", "ReflectionFactor=1"]);
    let scene = FbxBuilder { creator: "Blender (stable FBX IO) - 4.0.2 - 5.8.13", ..file }.load_model().scene;
    assert_eq!((get_mesh_material(&scene, 0).roughness, get_mesh_material(&scene, 0).metallic), (0.5, 1.0));
}

#[test]
fn inverts_glossiness_of_3ds_max_physical_material() {
    let class = ["3dsMax|ClassIDa=1030429932", "3dsMax|ClassIDb=3735928833"];
    let values =
        ["3dsMax|Parameters|roughness=0.75", "3dsMax|Parameters|roughness_inv=1", "3dsMax|Parameters|metalness=1"];
    let file = FbxBuilder::with_geometry(TRIANGLE, &[]).add_object(
        "Material",
        3,
        "",
        &format_properties(&[&class[..], &values].concat()),
    );
    let scene = file.connect_objects(3, 2).load_model().scene;
    assert_eq!((get_mesh_material(&scene, 0).roughness, get_mesh_material(&scene, 0).metallic), (0.25, 1.0));
}

fn format_layer_element(kind: &str, index: u32, name: &str, array: &str) -> String {
    format!(
        "\nLayerElement{kind}: {index} {{\nName: \"{name}\"\nMappingInformationType: \"ByPolygonVertex\"
         ReferenceInformationType: \"Direct\"\n{array}\n}}"
    )
}

fn create_textured_file(texture_properties: &[&str]) -> FbxBuilder {
    let sets = format_layer_element("UV", 0, "a", "UV: *6 { a: 0,0,1,0,0,1 }")
        + &format_layer_element("UV", 1, "b", "UV: *6 { a: 0.25,0.25,1,0,0,1 }");
    let colors = format_layer_element("Color", 0, "mask", "Colors: *12 { a: 1,0,0,1,0,0,0,1,0,0,0,1 }");
    let file = FbxBuilder::with_geometry(&format!("{TRIANGLE}{sets}{colors}"), &[]).add_material(
        3,
        2,
        &["DiffuseColor=0,0,0"],
    );
    file.add_embedded_texture("DiffuseColor", texture_properties)
}

#[test]
fn reads_embedded_texture_with_uv_set_and_transform() {
    let scene = create_textured_file(&["UVSet=\"b\"", "Scaling=2,2,1", "Translation=0,0.25,0", "WrapModeU=1"])
        .load_model()
        .scene;
    let (mesh, material) = (scene.meshes.first().unwrap(), get_mesh_material(&scene, 0));
    let map = &material.maps[&TextureSlot::BaseColor];
    assert_eq!(get_slot_image(&scene, TextureSlot::BaseColor).unwrap().to_rgba_bytes(), [9, 8, 7, 255]);
    assert_eq!((material.base_color, map.sampler.wrap), (Vec3::ONE, [WrapMode::Clamp, WrapMode::Repeat]));
    assert_eq!(map.uv_transform.transform_point2(mesh.uv_sets[map.uv_set][0]), Vec2::new(0.5, 0.25));
    assert!(mesh.colors.is_empty());
}

#[test]
fn inverts_texture_scale_of_blender_export() {
    let file = FbxBuilder {
        creator: "Blender (stable FBX IO) - 4.0.2 - 5.8.13",
        ..create_textured_file(&["Scaling=0.25,1,1"])
    };
    assert_eq!(get_mesh_material(&file.load_model().scene, 0).maps[&TextureSlot::BaseColor].uv_transform.x_axis.x, 4.0);
}

#[test]
fn resolves_texture_in_model_directory() {
    let geometry = TRIANGLE.to_owned() + &format_layer_element("UV", 0, "", "UV: *6 { a: 0,0,1,0,0,1 }");
    let file = FbxBuilder::with_geometry(&geometry, &[]).add_material(3, 2, &[]);
    let file =
        file.add_object("Texture", 20, "", "RelativeFilename: \"wood.png\"").connect_to_property(20, 3, "DiffuseColor");
    let imported =
        load_files(&[("model.fbx", file.to_ascii().as_bytes()), ("wood.png", &encode_png(&[[1, 2, 3, 255]]))]);
    assert_eq!(get_slot_image(&imported.scene, TextureSlot::BaseColor).unwrap().to_rgba_bytes(), [1, 2, 3, 255]);
}

#[test]
fn discards_only_all_black_or_all_white_vertex_colors() {
    let load_colors = |numbers| {
        let geometry =
            TRIANGLE.to_owned() + &format_layer_element("Color", 0, "", &format!("Colors: *12 {{ a: {numbers} }}"));
        FbxBuilder::with_geometry(&geometry, &[]).load_model().scene.meshes.first().unwrap().colors.clone()
    };
    assert_eq!(load_colors("1,0,0,1,0,1,0,1,0,0,1,1")[1], [0, 65535, 0, 65535]);
    assert!(load_colors("0,0,0,1,0,0,0,1,0,0,0,1").is_empty());
}

#[test]
fn imports_curves_if_file_has_no_mesh() {
    let file = FbxBuilder::default().add_object(
        "Geometry",
        1,
        "Line",
        "Points: *9 { a: 0,0,0,1,0,0,1,1,0 }\nPointsIndex: *3 { a: 0,1,-3 }",
    );
    assert_eq!(file.add_model(2, 0, &[]).connect_objects(1, 2).load_model().scene.count_primitives(Topology::Lines), 2);
}

#[test]
fn shifts_animation_start_to_zero() {
    let scene =
        FbxBuilder::with_geometry(TRIANGLE, &[]).add_animation(2, "Lcl Translation", "Y", 8.0).load_model().scene;
    assert_eq!(scene.clips[0].duration, 2.0);
    assert_near(collect_triangles_at(&scene, 0.5)[0][0], [0.0, 2.0, 0.0]);
}

#[test]
fn discards_single_constant_animation() {
    assert!(
        FbxBuilder::with_geometry(TRIANGLE, &[])
            .add_animation(2, "Lcl Translation", "Y", 0.0)
            .load_model()
            .scene
            .clips
            .is_empty()
    );
}

/// A bone at x = 1 deforms only the third vertex, and rotates by 180°.
fn create_skinned_file() -> FbxBuilder {
    let format_matrix = |x: i32| format!("*16 {{ a: 1,0,0,0,0,1,0,0,0,0,1,0,{x},0,0,1 }}");
    let (inverse, bind) = (format_matrix(-1), format_matrix(1));
    let cluster =
        format!("Indexes: *1 {{ a: 2 }}\nWeights: *1 {{ a: 1 }}\nTransform: {inverse}\nTransformLink: {bind}");
    let file = FbxBuilder::with_geometry(TRIANGLE, &[]).add_model(4, 0, &["Lcl Translation=1,0,0"]);
    let file = file.add_object("Deformer", 5, "Skin", "").add_object("Deformer", 6, "Cluster", &cluster);
    file.connect_objects(5, 1).connect_objects(6, 5).connect_objects(4, 6).add_animation(4, "Lcl Rotation", "Z", 180.0)
}

#[test]
fn binds_unweighted_vertices_to_mesh_node() {
    let [unweighted, _, weighted] = collect_triangles_at(&create_skinned_file().load_model().scene, 1.0)[0];
    assert_near(unweighted, [0.0, 0.0, 0.0]);
    assert_near(weighted, [0.0, -1.0, 0.0]);
}

#[test]
fn interpolates_in_between_blend_shapes() {
    let format_shape = |offset| format!("Indexes: *1 {{ a: 0 }}\nVertices: *3 {{ a: {offset} }}");
    let file =
        FbxBuilder::with_geometry(TRIANGLE, &[]).add_object("Deformer", 5, "BlendShape", "").connect_objects(5, 1);
    let channel = format_properties(&["DeformPercent=25"]) + "FullWeights: *2 { a: 50,100 }";
    let file = file.add_object("Deformer", 6, "BlendShapeChannel", &channel).connect_objects(6, 5);
    let file = file.add_object("Geometry", 7, "Shape", &format_shape("0,0,2")).add_object(
        "Geometry",
        8,
        "Shape",
        &format_shape("-4,0,0"),
    );
    let scene = file
        .connect_objects(7, 6)
        .connect_objects(8, 6)
        .add_animation(6, "DeformPercent", "DeformPercent", 100.0)
        .load_model()
        .scene;
    assert_eq!(Pose::from_rest_state(&scene).bounds.max.z, 1.0);
    for (seconds, expected) in [(0.0, [0.0; 3]), (1.0, [0.0, 0.0, 2.0]), (1.5, [-2.0, 0.0, 1.0])] {
        assert_near(collect_triangles_at(&scene, seconds)[0][0], expected);
    }
}

#[test]
fn accepts_bom_crlf_and_latin1_names() {
    let text = FbxBuilder::with_geometry(TRIANGLE, &[]).to_ascii().replace('\n', "\r\n");
    let (before, after) = text.split_once("n2").unwrap();
    let scene =
        load_bytes("model.fbx", [b"\xef\xbb\xbf", before.as_bytes(), b"W\xfcrfel", after.as_bytes()].concat()).scene;
    assert_eq!(collect_triangles(&scene).len(), 1);
    assert!(scene.nodes.iter().any(|node| node.name == "W\u{fffd}rfel"));
}

#[test]
fn rejects_truncated_file_and_oversized_array() {
    let text = create_skinned_file().to_ascii();
    assert!(get_load_error("model.fbx", &text[..text.len() / 2]).contains("truncated"));
    // One record, whose compressed array declares 2,000,000,000 doubles.
    let encode_record = |name: &str, end: u32, properties: &[u8], count: u32| {
        let head = [end, count, properties.len() as u32].map(u32::to_le_bytes);
        [head.as_flattened(), &[name.len() as u8], name.as_bytes(), properties].concat()
    };
    let array = [&b"d"[..], [2_000_000_000u32, 1, 8].map(u32::to_le_bytes).as_flattened(), &[0x78; 8]].concat();
    let records = [
        encode_record("Objects", 200, &[], 0),
        encode_record("Geometry", 200, &[], 0),
        encode_record("Vertices", 110, &array, 1),
    ];
    let binary = [&b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0"[..], &records.concat(), &[0; 200]].concat();
    assert!(get_load_error("model.fbx", binary).contains("more memory"));
}

#[test]
fn returns_valid_scene_or_error_for_mutated_bytes() {
    fuzz_reader("skinned.fbx", create_skinned_file().to_ascii().as_bytes(), 300);
    fuzz_reader("textured.fbx", create_textured_file(&[]).to_ascii().as_bytes(), 300);
}

#[test]
fn retains_vertex_colors_if_base_color_texture_is_missing() {
    let without_texture = create_textured_file(&[]).to_ascii().replace("Content:", "Other:");
    assert_eq!(collect_corner_colors(&load_bytes("model.fbx", without_texture).scene)[0], RED);
}

#[test]
fn warns_about_animated_visibility_and_dual_quaternion_skinning() {
    assert_warning_contains(
        &FbxBuilder::with_geometry(TRIANGLE, &[]).add_animation(2, "Visibility", "Visibility", 1.0).load_model(),
        "visibility",
    );
    let dual_quaternion_file =
        create_skinned_file().to_ascii().replace("\"Skin\" {", "\"Skin\" {\nSkinningType: \"DualQuaternion\"");
    assert_warning_contains(&load_bytes("model.fbx", dual_quaternion_file), "Dual-quaternion");
}

/// Maya stores the shader type in an `Implementation` object, whose table binds material properties to shader inputs.
fn create_maya_file(shader: &str, lines: &[&str]) -> FbxBuilder {
    let names = lines.iter().filter_map(|line| line.split('=').next());
    let format_entry =
        |name| format!("Entry: \"Maya|{name}\", \"FbxPropertyEntry\", \"{name}\", \"FbxSemanticEntry\"\n");
    let lines: Vec<_> = lines.iter().map(|line| format!("Maya|{line}")).collect();
    let values = format_properties(&Vec::from_iter(lines.iter().map(String::as_str)));
    (FbxBuilder::with_geometry(
        &(TRIANGLE.to_owned() + &format_layer_element("UV", 0, "", "UV: *6 { a: 0,0,1,0,0,1 }")),
        &[],
    ))
    .add_object("Material", 3, "", &format!("ShadingModel: \"unknown\"\n{values}"))
    .add_object("Implementation", 4, "", &format_properties(&[&format!("RenderAPI=\"{shader}\"")]))
    .add_object("BindingTable", 5, "", &names.map(format_entry).collect::<String>())
    .connect_objects(3, 2)
    .connect_objects(3, 4)
    .connect_objects(5, 4)
}

#[test]
fn multiplies_arnold_base_color_by_base_weight() {
    let lines = ["base=0.5", "baseColor=1,0.5,0", "metalness=1", "specularRoughness=0.25", "opacity=1,1,1", "coat=0.5"];
    let scene = create_maya_file("ARNOLD_SHADER_ID", &lines).load_model().scene;
    let &Material { base_color, metallic, roughness, opacity, clearcoat, .. } = get_mesh_material(&scene, 0);
    assert_eq!((base_color, metallic, roughness, opacity, clearcoat), (Vec3::new(0.5, 0.25, 0.0), 1.0, 0.25, 1.0, 0.5));
}

#[test]
fn honors_use_map_flags_of_stingray_material() {
    for (use_map_flag, color) in [("use_color_map=0", Vec3::X), ("use_color_map=1", Vec3::ONE)] {
        let lines = ["base_color=1,0,0", "metallic=1", "roughness=0.25", "TEX_color_map=0,0,0", use_map_flag];
        let scene = create_maya_file("SFX_PBS_SHADER", &lines)
            .add_embedded_texture("Maya|TEX_color_map", &[])
            .load_model()
            .scene;
        let Material { base_color, metallic, roughness, maps, .. } = get_mesh_material(&scene, 0);
        assert_eq!((*base_color, *metallic, *roughness, maps.is_empty()), (color, 1.0, 0.25, color == Vec3::X));
    }
}

#[test]
fn skips_collision_meshes() {
    for name in ["UCX_Step_01", "UBX_Step", "level:usp_Step"] {
        let mut file = FbxBuilder::with_geometry(TRIANGLE, &[]).add_model(3, 0, &[]).connect_objects(1, 3);
        file.objects = file.objects.replace("Model::n3", &format!("Model::{name}"));
        let imported = file.load_model();
        assert_eq!(collect_triangles(&imported.scene), UNIT_TRIANGLE);
        assert_warning_contains(&imported, "collision");
    }
}

#[test]
fn preserves_precision_with_extra_geometry_at_origin() {
    let vertices = format!(
        "Vertices: *18 {{ a: 0,0,0,1,0,0,0,1,0,{LARGE_COORDINATE},0,0,{},0,0,{LARGE_COORDINATE},1,0 }}",
        LARGE_COORDINATE + 0.01
    );
    let scene = FbxBuilder::with_geometry(&format!("{vertices}\nPolygonVertexIndex: *6 {{ a: 0,1,-3,3,4,-6 }}"), &[])
        .load_model()
        .scene;
    assert!((compute_area(&scene) - 0.505).abs() < 1e-6);
}
