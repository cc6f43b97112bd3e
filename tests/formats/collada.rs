//! COLLADA, imported through the Assimp worker process.

use glam::{DVec3, Vec3};
use micro3d::{
    import::ImportedModel,
    math::SignedAxis,
    scene::{TextureSlot, Topology},
};

use crate::support::*;

const TRIANGLE: &str = "0 0 0 1 0 0 0 1 0";
const INSTANCE_ELEMENT: &str = r##"<instance_geometry url="#base"/>"##;

/// Formats a `<source>` whose items have `parameters`. A `MATRIX` parameter has 16 numbers.
fn format_source(id: &str, array: &str, items: &str, parameters: &[&str]) -> String {
    let (kind, stride) = if parameters == ["MATRIX"] { ("float4x4", 16) } else { ("float", parameters.len()) };
    let count = items.split_whitespace().count();
    let parameters: String = parameters.iter().map(|name| format!(r#"<param name="{name}" type="{kind}"/>"#)).collect();
    format!(
        r##"<source id="{id}"><{array}_array id="{id}-array" count="{count}">{items}</{array}_array><technique_common>
        <accessor source="#{id}-array" count="{}" stride="{stride}">{parameters}</accessor></technique_common></source>"##,
        count / stride
    )
}

fn format_geometry(id: &str, positions: &str, (tag, attributes, indices): (&str, &str, &str)) -> String {
    let positions = format_source(&format!("{id}-xyz"), "float", positions, &["X", "Y", "Z"]);
    let uvs = format_source(&format!("{id}-uv"), "float", &"0 ".repeat(12), &["S", "T"]);
    format!(
        r##"<library_geometries><geometry id="{id}"><mesh>{positions}{uvs}
        <vertices id="{id}-v"><input semantic="POSITION" source="#{id}-xyz"/></vertices>
        <{tag} material="m" {attributes}><input semantic="VERTEX" source="#{id}-v" offset="0"/>
        <input semantic="TEXCOORD" source="#{id}-uv" offset="0" set="1"/>{indices}</{tag}>
        </mesh></geometry></library_geometries>"##
    )
}

fn format_triangle_geometry(id: &str, positions: &str) -> String {
    format_geometry(id, positions, ("triangles", r#"count="1""#, "<p>0 1 2</p>"))
}

fn format_document(libraries: &str, nodes: &str) -> String {
    format!(
        r##"<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">{libraries}
        <library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#scene"/></scene></COLLADA>"##
    )
}

/// Formats a document with the triangle geometry `base`, the additional `libraries`, and a node `n` that contains
/// `node`.
fn format_triangle_document(libraries: &str, node: &str) -> String {
    format_document(
        &(format_triangle_geometry("base", TRIANGLE) + libraries),
        &format!(r#"<node id="n" name="Label">{node}</node>"#),
    )
}

fn load_with_effect(libraries: &str, shader: &str) -> ImportedModel {
    load_files(&[
        ("m.dae", format_document_with_effect(libraries, shader).as_bytes()),
        ("a b.png", &encode_png(&[[1, 2, 3, 255]])),
    ])
}

fn format_document_with_effect(libraries: &str, shader: &str) -> String {
    let materials = format!(
        r##"{libraries}<library_effects><effect id="e"><profile_COMMON><technique sid="t">{shader}</technique>
        </profile_COMMON></effect></library_effects>
        <library_materials><material id="paint"><instance_effect url="#e"/></material></library_materials>"##
    );
    let node = r##"<instance_geometry url="#base"><bind_material><technique_common>
        <instance_material symbol="m" target="#paint"/></technique_common></bind_material></instance_geometry>"##;
    format_triangle_document(&materials, node)
}

/// Animates `target` from 0 at 1 s to 8 at 3 s. The Bézier tangents are horizontal.
fn format_animation(id: &str, target: &str, interpolation: &str) -> String {
    let inputs = [
        ("INPUT", "float", "1 3", &["TIME"][..]),
        ("OUTPUT", "float", "0 8", &["X"]),
        ("INTERPOLATION", "Name", &format!("{interpolation} {interpolation}"), &["INTERPOLATION"]),
        ("IN_TANGENT", "float", "0 0 2.3333333 8", &["X", "Y"]),
        ("OUT_TANGENT", "float", "1.6666667 0 4 8", &["X", "Y"]),
    ];
    let sources =
        inputs.map(|(name, array, items, parameters)| format_source(&format!("{id}-{name}"), array, items, parameters));
    let inputs = inputs.map(|(name, ..)| format!(r##"<input semantic="{name}" source="#{id}-{name}"/>"##));
    let (sources, inputs) = (sources.concat(), inputs.concat());
    format!(
        r##"<animation id="{id}">{sources}<sampler id="{id}-s">{inputs}</sampler>
        <channel source="#{id}-s" target="{target}"/></animation>"##
    )
}

fn format_animation_library(animations: &[String]) -> String {
    format!("<library_animations>{}</library_animations>", animations.concat())
}

fn load_with_translate_node(libraries: &str) -> ImportedModel {
    load_bytes(
        "m.dae",
        format_triangle_document(libraries, &format!(r#"<translate sid="at">0 0 0</translate>{INSTANCE_ELEMENT}"#)),
    )
}

#[test]
fn records_units_and_up_axis_without_transforming_vertices() {
    for (name, up) in
        [("X_UP", SignedAxis::PositiveX), ("Y_UP", SignedAxis::PositiveY), ("Z_UP", SignedAxis::PositiveZ)]
    {
        let asset = format!(r#"<asset><unit meter="0.0254"/><up_axis>{name}</up_axis></asset>"#);
        let imported = load_bytes("m.dae", format_triangle_document(&asset, INSTANCE_ELEMENT));
        assert_eq!((imported.scene.up, imported.scene.meters_per_unit), (up, Some(0.0254)));
        assert_eq!(collect_triangles(&imported.scene), [[DVec3::ZERO, DVec3::X, DVec3::Y]]);
        assert_eq!(imported.scene.meshes.first().unwrap().shape.normals, [Vec3::Z; 3]);
        assert!(imported.warnings.is_empty() && imported.scene.nodes.iter().any(|node| node.name == "Label"));
    }
}

#[test]
fn shares_mesh_between_instances() {
    let library = format!(r#"<library_nodes><node id="part">{INSTANCE_ELEMENT}</node></library_nodes>"#);
    let nodes =
        r##"<instance_node url="#part"/><node><translate>0 0 2</translate><instance_node url="#part"/></node>"##;
    let scene = load_bytes("m.dae", format_triangle_document(&library, nodes)).scene;
    assert_eq!((scene.meshes.len(), collect_triangles(&scene).iter().map(|triangle| triangle[0].z).sum()), (1, 2.0));
}

#[test]
fn reads_instances_with_partially_different_material_bindings() {
    let second =
        r##"</triangles><triangles material="n" count="1"><input semantic="VERTEX" source="#base-v" offset="0"/>"##;
    let parts = ("triangles", r#"count="1""#, &*format!("<p>0 1 2</p>{second}<p>0 1 3</p>"));
    let instance = |paint| {
        format!(
            r##"<node><instance_geometry url="#base"><bind_material><technique_common>
            <instance_material symbol="m" target="#red"/><instance_material symbol="n" target="#{paint}"/>
            </technique_common></bind_material></instance_geometry></node>"##
        )
    };
    let text = format_document(
        &format_geometry("base", "0 0 0 1 0 0 0 1 0 0 0 1", parts),
        &(instance("green") + &instance("blue")),
    );
    let last_corners: Vec<_> =
        collect_triangles(&load_bytes("m.dae", text).scene).iter().map(|triangle| triangle[2]).collect();
    assert_eq!(last_corners, [DVec3::Y, DVec3::Z, DVec3::Y, DVec3::Z]);
}

#[test]
fn imports_concave_polygons_and_lines() {
    let l_shape = "2 0 0 2 1 0 1 1 0 1 2 0 0 2 0 0 0 0";
    let face = format_geometry("base", l_shape, ("polylist", r#"count="1""#, "<vcount>6</vcount><p>0 1 2 3 4 5</p>"));
    let lines = format_geometry("wire", l_shape, ("lines", r#"count="2""#, "<p>0 1 1 2</p>"));
    let nodes = format!(r##"<node>{INSTANCE_ELEMENT}<instance_geometry url="#wire"/></node>"##);
    let scene = load_bytes("m.dae", format_document(&(face + &lines), &nodes)).scene;
    let area: f64 = collect_triangles(&scene).iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    assert_eq!((area, scene.count_primitives(Topology::Lines)), (3.0, 2));
}

#[test]
fn accepts_bom_utf16_latin1_and_decimal_commas() {
    let libraries =
        format_triangle_geometry("base", "0 0 0 1,5 0 0 0 1,5 0") + r#"<asset><unit meter="0,01"/></asset>"#;
    let text = format_document(&libraries, &format!("<node name=\"@\">\r\n{INSTANCE_ELEMENT}</node>"));
    let latin1_bytes: Vec<_> = text.bytes().map(|byte| if byte == b'@' { 0xfc } else { byte }).collect();
    let utf16_bytes: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [[b"\xef\xbb\xbf", &latin1_bytes[..]].concat(), utf16_bytes] {
        let scene = load_bytes("m.dae", bytes).scene;
        assert_eq!((collect_triangles(&scene)[0][1].x, scene.meters_per_unit), (1.5, Some(0.01)));
    }
}

#[test]
fn loads_external_and_embedded_images() {
    let digits: String = encode_png(&[[1, 2, 3, 255]]).iter().map(|byte| format!("{byte:02X}")).collect();
    for image in ["<init_from>a%20b.png</init_from>".into(), format!("<data>{digits}</data>")] {
        let images = format!(r#"<library_images><image id="i">{image}</image></library_images>"#);
        let scene =
            load_with_effect(&images, r#"<phong><diffuse><texture texture="i" texcoord="uv"/></diffuse></phong>"#)
                .scene;
        assert_eq!(get_slot_image(&scene, TextureSlot::BaseColor).unwrap().to_rgba_bytes(), [1, 2, 3, 255]);
        assert_eq!(get_mesh_material(&scene, 0).base_color, Vec3::ONE);
    }
}

#[test]
fn computes_opacity_for_each_transparency_mode() {
    for (mode, color, amount, opacity) in
        [("A_ONE", "0 0 0 0.5", 0.5, 0.25), ("RGB_ZERO", "0 0 0 1", 1.0, 1.0), ("A_ONE", "1 1 1 1", 0.0, 1.0)]
    {
        let transparent = format!(r#"<transparent opaque="{mode}"><color>{color}</color></transparent>"#);
        let shader = format!("<phong>{transparent}<transparency><float>{amount}</float></transparency></phong>");
        assert_eq!(get_mesh_material(&load_with_effect("", &shader).scene, 0).opacity, opacity, "{mode} {amount}");
    }
}

#[test]
fn imports_constant_shader_as_unlit() {
    let scene = load_with_effect("", "<constant><emission><color>0 1 0 1</color></emission></constant>").scene;
    assert_eq!((get_mesh_material(&scene, 0).unlit, get_mesh_material(&scene, 0).base_color), (true, Vec3::Y));
}

#[test]
fn imports_sketchup_materials_as_single_sided() {
    let asset = "<asset><contributor><authoring_tool>SketchUp 22.0</authoring_tool></contributor></asset>";
    assert!(!get_mesh_material(&load_with_effect(asset, "<lambert/>").scene, 0).double_sided);
    assert!(get_mesh_material(&load_with_effect("", "<lambert/>").scene, 0).double_sided);
}

#[test]
fn evaluates_step_linear_and_bezier_interpolation() {
    // At t = 1/4, a cubic with horizontal tangents has the value 3/16 − 2/64.
    for (interpolation, x) in [("STEP", 0.0), ("LINEAR", 2.0), ("BEZIER", 1.25)] {
        let scene =
            load_with_translate_node(&format_animation_library(&[format_animation("a", "n/at.X", interpolation)]))
                .scene;
        assert!((collect_triangles_at(&scene, 1.5)[0][0].x - x).abs() < 1e-4, "{interpolation}");
    }
}

#[test]
fn merges_animations_unless_clips_are_declared() {
    let both = format_animation_library(&[
        format_animation("a", "n/at.X", "LINEAR"),
        format_animation("b", "n/at.Y", "LINEAR"),
    ]);
    let scene = load_with_translate_node(&both).scene;
    assert_eq!((scene.clips.len(), collect_triangles_at(&scene, 2.0)[0][0]), (1, DVec3::new(4.0, 4.0, 0.0)));

    let clips = r##"<library_animation_clips>
        <animation_clip name="late" start="2" end="2.5"><instance_animation url="#a"/></animation_clip>
        <animation_clip name="whole"><instance_animation url="#b"/></animation_clip></library_animation_clips>"##;
    let scene = load_with_translate_node(&(both + clips)).scene;
    let spans: Vec<_> = scene.clips.iter().map(|clip| (&*clip.name, clip.duration)).collect();
    assert_eq!(spans, [("late", 0.5), ("whole", 3.0)]);
    assert_eq!(collect_triangles_at(&scene, 0.0)[0][0], DVec3::new(4.0, 0.0, 0.0));
}

/// The third vertex is bound to a translating joint, and a morph target offsets the first vertex in Z.
fn format_deformed_document() -> String {
    let morph = format_source("shapes", "IDREF", "lifted", &["IDREF"])
        + &format_source("amounts", "float", "0", &["MORPH_WEIGHT"]);
    let skin = format_source("joints", "Name", "bone", &["JOINT"])
        + &format_source("binds", "float", "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", &["MATRIX"])
        + &format_source("weights", "float", "1", &["WEIGHT"]);
    let controllers = format!(
        r##"<library_controllers><controller id="morph"><morph source="#base" method="NORMALIZED">{morph}<targets>
        <input semantic="MORPH_TARGET" source="#shapes"/><input semantic="MORPH_WEIGHT" source="#amounts"/></targets>
        </morph></controller><controller id="skin"><skin source="#morph">{skin}<joints>
        <input semantic="JOINT" source="#joints"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights count="3"><input semantic="JOINT" source="#joints" offset="0"/>
        <input semantic="WEIGHT" source="#weights" offset="1"/><vcount> 0 0 1</vcount><v> 0 0</v></vertex_weights>
        </skin></controller></library_controllers>"##
    );
    let animations = format_animation_library(&[
        format_animation("a", "bone/at.Y", "LINEAR"),
        format_animation("b", "amounts(0)", "LINEAR"),
    ]);
    let libraries = format_triangle_geometry("lifted", "0 0 0.5 1 0 0 0 1 0") + &controllers + &animations;
    let bone = r#"<node id="bone" sid="bone" type="JOINT"><translate sid="at">0 0 0</translate></node>"#;
    format_triangle_document(&libraries, &format!(r##"{bone}<instance_controller url="#skin"/>"##))
}

#[test]
fn animates_skin_and_morph_controller_together() {
    let scene = load_bytes("m.dae", format_deformed_document()).scene;
    assert_eq!(collect_triangles(&scene), [[DVec3::ZERO, DVec3::X, DVec3::Y]]);
    assert_eq!(collect_triangles_at(&scene, 2.0), [[2.0 * DVec3::Z, DVec3::X, 5.0 * DVec3::Y]]);
}

#[test]
fn reports_worker_stack_overflow_for_node_cycle() {
    let message = get_load_error("m.dae", format_triangle_document("", r##"<instance_node url="#n"/>"##));
    assert!(message.contains("contains a cycle"), "{message}");
}

#[test]
fn times_out_when_assimp_hangs() {
    let cyclic_sampler = r#"<newparam sid="s"><sampler2D><source>s</source></sampler2D></newparam>"#;
    let shader = format!(r#"{cyclic_sampler}<phong><diffuse><texture texture="s" texcoord="uv"/></diffuse></phong>"#);
    assert!(get_load_error("m.dae", format_document_with_effect("", &shader)).contains("timed out"));
}

#[test]
fn rejects_exponential_node_instancing() {
    let format_level = |level: u32| format!(r##"<instance_node url="#l{}"/>"##, level + 1).repeat(8);
    let levels: String = (0..20).map(|id| format!(r#"<node id="l{id}">{}</node>"#, format_level(id))).collect();
    let library = format!(r#"<library_nodes>{levels}<node id="l20"/></library_nodes>"#);
    let message = get_load_error("m.dae", format_triangle_document(&library, r##"<instance_node url="#l0"/>"##));
    assert!(message.contains("more memory") || message.contains("timed out"), "{message}");
}

#[test]
fn returns_valid_scene_or_error_for_mutated_bytes() {
    fuzz_reader("m.dae", format_deformed_document().as_bytes(), 60);
}

#[test]
fn preserves_precision_of_large_positions_and_translations() {
    let distant_geometry = format_triangle_geometry(
        "base",
        &format!("{LARGE_COORDINATE} 0 0 {} 0 0 {LARGE_COORDINATE} 1 0", LARGE_COORDINATE + 1.0),
    );
    let rotated = format!(
        "<rotate>0 0 1 90</rotate><translate>0 -{LARGE_COORDINATE} 0</translate><rotate>0 0 1 -90</rotate>{INSTANCE_ELEMENT}"
    );
    let translated = format!("<matrix>1 0 0 {LARGE_COORDINATE} 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{INSTANCE_ELEMENT}");
    for text in [
        format_document(&distant_geometry, &format!("<node>{INSTANCE_ELEMENT}</node>")),
        format_triangle_document("", &rotated),
        format_triangle_document("", &translated),
    ] {
        assert_large_coordinate_precision(&load_without_warnings("m.dae", text));
    }
}

#[test]
fn triangulates_polygon_with_hole() {
    let positions = "0 0 0 3 0 0 0 3 0 0.5 0.5 0 1.5 0.5 0 0.5 1.5 0";
    let text = format_document(
        &format_geometry(
            "base",
            positions,
            ("polygons", r#"count="2""#, "<ph><p>0 1 2</p><h>3 5 4</h></ph><p>3 4 5</p>"),
        ),
        &format!("<node>{INSTANCE_ELEMENT}</node>"),
    );
    assert_eq!(compute_area(&load_without_warnings("m.dae", &text)), 4.5);
    assert_eq!(compute_area(&load_without_warnings("m.dae", text.replace("<p>3 4 5</p>", ""))), 4.0);
}

#[test]
fn corrects_count_attributes_that_disagree_with_data() {
    for (tag, indices) in [
        ("triangles", "<p>0 1 2 2 1 0</p>"),
        ("triangles", "<p>0 1 2</p><p>2 1 0 1</p>"),
        ("polylist", "<vcount>3 3</vcount><p>0 1 2 2 1 0</p>"),
        ("polygons", "<p>0 1 2</p><p>2 1 0</p>"),
    ] {
        for count in [0, 1, 6] {
            let mesh = format_geometry("base", TRIANGLE, (tag, &format!(r#"count="{count}""#), indices))
                .replace(r#"count="9""#, r#"count="3""#);
            assert_eq!(
                collect_triangles(&load_without_warnings(
                    "m.dae",
                    format_document(&mesh, &format!("<node>{INSTANCE_ELEMENT}</node>"))
                ))
                .len(),
                2,
                "{tag} {count}"
            );
        }
    }
}

#[test]
fn preserves_precision_with_extra_vertex_at_origin() {
    let positions = format!("0 0 0 {LARGE_COORDINATE} 0 0 {} 0 0 {LARGE_COORDINATE} 1 0", LARGE_COORDINATE + 1.0);
    let mesh = format_geometry("base", &positions, ("triangles", r#"count="2""#, "<p>1 2 3 0 1 3</p>"));
    assert_large_coordinate_precision(
        &load_bytes("m.dae", format_document(&mesh, &format!("<node>{INSTANCE_ELEMENT}</node>"))).scene,
    );
}
