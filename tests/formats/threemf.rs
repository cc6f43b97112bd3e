//! 3MF packages.

use std::io::{Cursor, Write};

use glam::{DVec3, Vec3};
use micro3d::{
    geometry::MeshAnalysis,
    math::SignedAxis,
    scene::{AlphaMode, Scene, TextureSlot},
};

use crate::support::*;

const MESH: &str = r#"<mesh><vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/>
    </vertices><triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh>"#;

fn format_model_part(resources: &str) -> String {
    format!(
        r#"<model unit="inch" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" xmlns:m="m"
        xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06">
        <resources>{resources}</resources><build><item objectid="1"/></build></model>"#
    )
}

fn create_package(resources: &str, extra_parts: &[(&str, &[u8])]) -> Vec<u8> {
    let relationships = br#"<Relationships><Relationship Id="r" Target="/3D/3dmodel.model"
        Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
    let (mut writer, root) = (zip::ZipWriter::new(Cursor::new(Vec::new())), format_model_part(resources));
    for (name, bytes) in
        [("_rels/.rels", &relationships[..]), ("3D/3dmodel.model", root.as_bytes())].iter().chain(extra_parts)
    {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn reads_units_and_base_material_color() {
    let properties = r##"<basematerials id="2"><base name="blue" displaycolor="#0000FF"/></basematerials>"##;
    let imported = load_bytes(
        "m.3mf",
        create_package(&format!(r#"{properties}<object id="1" pid="2" pindex="0">{MESH}</object>"#), &[]),
    );
    let scene = imported.scene;
    assert_eq!(
        (scene.up, scene.meters_per_unit, collect_triangles(&scene)),
        (SignedAxis::PositiveZ, Some(0.0254), UNIT_TRIANGLE.into())
    );
    assert_eq!((get_mesh_material(&scene, 0).base_color, get_mesh_material(&scene, 0).opacity), (Vec3::Z, 1.0));
    assert_eq!(imported.warnings, []);
}

#[test]
fn reads_per_triangle_materials_and_colors() {
    let groups = r##"<basematerials id="2"><base displaycolor="#FF0000"/><base displaycolor="#00FF00"/></basematerials>
        <m:colorgroup id="3"><m:color color="#0000FF"/><m:color color="#FFFF00"/></m:colorgroup>"##;
    let triangle_properties = ["", r#"p1="1""#, r#"pid="3" p1="0""#, r#"pid="3" p1="1""#];
    let triangles =
        triangle_properties.map(|properties| format!(r#"<triangle v1="0" v2="1" v3="2" {properties}/>"#)).concat();
    let mesh = MESH.replace(r#"<triangle v1="0" v2="1" v3="2"/>"#, &triangles);
    let scene = load_bytes(
        "m.3mf",
        create_package(&format!(r#"{groups}<object id="1" pid="2" pindex="0">{mesh}</object>"#), &[]),
    )
    .scene;
    assert_eq!([0, 1, 2].map(|mesh| get_mesh_material(&scene, mesh).base_color), [Vec3::X, Vec3::Y, Vec3::ONE]);
    let colors = [[[0, 0, 65535, 65535]; 3], [[65535, 65535, 0, 65535]; 3]];
    assert_eq!(scene.meshes.last().unwrap().colors, colors.as_flattened());
}

#[test]
fn loads_texture_from_package() {
    let resources = format!(
        r#"<m:texture2d id="2" path="/3D/wood.png"/><m:texture2dgroup id="3" texid="2"><m:tex2coord u="0" v="0"/>
        </m:texture2dgroup><object id="1" pid="3" pindex="0">{MESH}</object>"#
    );
    let scene =
        load_bytes("m.3mf", create_package(&resources, &[("3D/wood.png", &encode_png(&[[1, 2, 3, 255]]))])).scene;
    assert_eq!(get_slot_image(&scene, TextureSlot::BaseColor).unwrap().to_rgba_bytes(), [1, 2, 3, 255]);
}

#[test]
fn resolves_object_ids_per_model_part() {
    let root = r#"<object id="1"><components>
        <component p:path="/3D/part.model" objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 5"/></components></object>"#;
    let part = format_model_part(&format!(r#"<object id="1">{MESH}</object>"#));
    let scene = load_bytes("m.3mf", create_package(root, &[("3D/part.model", part.as_bytes())])).scene;
    assert_eq!(collect_triangles(&scene), [UNIT_TRIANGLE[0].map(|corner| corner + 5.0 * DVec3::Z)]);
    assert!(get_load_error("m.3mf", create_package(root, &[])).contains("has no part /3D/part.model"));
}

#[test]
fn preserves_precision_of_large_coordinates() {
    let mesh = MESH
        .replace(r#"x="0""#, &format!(r#"x="{LARGE_COORDINATE}""#))
        .replace(r#"x="1""#, &format!(r#"x="{}""#, LARGE_COORDINATE + 1.0));
    assert_large_coordinate_precision(&load_without_warnings(
        "m.3mf",
        create_package(&format!(r#"<object id="1">{mesh}</object>"#), &[]),
    ));
}

#[test]
fn rejects_recursive_components() {
    let load_with_self_references = |reference_count: usize| {
        let components = r#"<component objectid="1"/>"#.repeat(reference_count);
        get_load_error(
            "m.3mf",
            create_package(&format!(r#"<object id="1"><components>{components}</components></object>"#), &[]),
        )
    };
    assert!(load_with_self_references(1).contains("nesting") && load_with_self_references(2).contains("nodes"));
    fuzz_reader("m.3mf", &create_package(&format!(r#"<object id="1">{MESH}</object>"#), &[]), 100);
}

const BAMBU_COLORS: (&str, &[u8]) =
    ("Metadata/project_settings.config", br##"{"filament_colour": ["#FF0000", "#00FF00", "#0000FF"]}"##);

/// The area of the triangles with each of the colours red, green and blue.
fn measure_area_by_color(scene: &Scene) -> [f32; 3] {
    let areas = scene.instances.iter().flat_map(|instance| {
        let mesh = &scene.meshes[instance.mesh];
        mesh.indices.as_chunks().0.iter().map(|corners| {
            let [a, b, c] = corners.map(|vertex| mesh.shape.positions[vertex as usize]);
            (b - a).cross(c - a).length() / 2.0 * scene.appearance.materials[mesh.material].base_color
        })
    });
    areas.sum::<Vec3>().to_array()
}

#[test]
fn reads_roles_and_filaments_of_bambu_parts() {
    let components = [2, 2, 3, 4].map(|id| format!(r#"<component objectid="{id}"/>"#)).concat();
    let parts = [2, 3, 4].map(|id| format!(r#"<object id="{id}">{MESH}</object>"#)).concat();
    let settings = br#"<config><object id="1"><metadata key="extruder" value="2"/><part id="2" subtype="normal_part"/>
        <part id="2" subtype="normal_part"><metadata key="extruder" value="3"/></part>
        <part id="3" subtype="modifier_part"/><part id="4" subtype="negative_part"/></object></config>"#;
    let resources = format!(r#"{parts}<object id="1"><components>{components}</components></object>"#);
    let scene =
        load_bytes("m.3mf", create_package(&resources, &[("Metadata/model_settings.config", settings), BAMBU_COLORS]))
            .scene;
    assert_eq!((measure_area_by_color(&scene), scene.has_negative_parts), ([0.0, 0.5, 0.5], true));
}

#[test]
fn reads_prusa_volumes_as_triangle_ranges() {
    let triangle = r#"<triangle v1="0" v2="1" v3="2"/>"#;
    let resources = format!(r#"<object id="1">{}</object>"#, MESH.replace(triangle, &triangle.repeat(4)));
    let settings = br#"<config><object id="1"><volume firstid="0" lastid="0"/>
        <volume firstid="1" lastid="2"><metadata type="volume" key="extruder" value="2"/></volume>
        <volume firstid="3" lastid="3"><metadata type="volume" key="volume_type" value="SupportEnforcer"/></volume></object></config>"#;
    let colors = b"; extruder_colour = \"\";#0000FF\n; filament_colour = #FF0000;#00FF00\n";
    let parts = [("Metadata/Slic3r_PE_model.config", &settings[..]), ("Metadata/Slic3r_PE.config", colors)];
    let scene = load_bytes("m.3mf", create_package(&resources, &parts)).scene;
    assert_eq!((measure_area_by_color(&scene), scene.has_negative_parts), ([0.5, 0.0, 1.0], false));
}

#[test]
fn subdivides_triangles_by_paint_color_code() {
    for (code, expected) in [
        ("8", [0.0, 0.5, 0.0]),
        ("0C", [0.0, 0.0, 0.5]),
        ("081", [0.25, 0.25, 0.0]),
        ("80C02", [0.25, 0.125, 0.125]),
        ("00083", [0.375, 0.125, 0.0]),
    ] {
        let resources =
            format!(r#"<object id="1">{}</object>"#, MESH.replace("v3=", &format!(r#"paint_color="{code}" v3="#)));
        assert_eq!(
            measure_area_by_color(&load_without_warnings("m.3mf", create_package(&resources, &[BAMBU_COLORS]))),
            expected,
            "{code}"
        );
    }
}

proptest::proptest! {
    #![proptest_config(create_seeded_config(12))]
    #[test]
    fn keeps_mesh_watertight_for_any_segmentation(codes in proptest::array::uniform4("[048]{40}[0-9A-F]{0,8}")) {
        let faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].into_iter().zip(codes);
        let faces: String = faces.map(|([a, b, c], code)| format!(r#"<triangle v1="{a}" v2="{b}" v3="{c}" s:mmu_segmentation="{code}"/>"#)).collect();
        let mesh = MESH.replace("</vertices>", r#"<vertex x="0" y="0" z="6"/></vertices>"#).replace(r#"<triangle v1="0" v2="1" v3="2"/>"#, &faces);
        let scene = load_bytes("m.3mf", create_package(&format!(r#"<object id="1">{mesh}</object>"#), &[BAMBU_COLORS])).scene;
        proptest::prop_assert!((MeshAnalysis::from_rest_pose(&scene).volume().unwrap() - 1.0).abs() < 1e-6);
    }
}

/// Group 3 has a texture with one transparent and one red texel. `properties` may define group 4.
fn load_textured_object(tile_style: &str, properties: &str, group: u32) -> Scene {
    let resources = format!(
        r#"<m:texture2d id="2" path="/3D/D%C5%99evo%20a.PNG" tilestyleu="{tile_style}"/><m:texture2dgroup id="3" texid="2">
        <m:tex2coord u="0" v="0"/></m:texture2dgroup>{properties}<object id="1" pid="{group}" pindex="0">{MESH}</object>"#
    );
    load_without_warnings(
        "m.3mf",
        create_package(&resources, &[("3d/dřevo a.png", &encode_png(&[[0; 4], [255, 0, 0, 255]]))]),
    )
}

#[test]
fn ignores_alpha_of_base_layer() {
    let colors = r##"<m:colorgroup id="4"><m:color color="#FF000080"/></m:colorgroup>"##;
    for scene in [3, 4].map(|group| load_textured_object("wrap", colors, group)) {
        assert_eq!(get_mesh_material(&scene, 0).alpha_mode, AlphaMode::Opaque);
    }
}

#[test]
fn blends_texture_layer_over_base_color() {
    const BLUE_TEXEL: [u8; 4] = [0, 0, 255, 255];
    let colors = r##"<m:colorgroup id="5"><m:color color="#0000FF"/></m:colorgroup>"##;
    let materials = r##"<basematerials id="5"><base displaycolor="#0000FF"/></basematerials>"##;
    for (base, method, tile_style, expected) in [
        (colors, "mix", "wrap", &[BLUE_TEXEL, [255, 0, 0, 255]][..]),
        (materials, "mix", "none", &[BLUE_TEXEL, BLUE_TEXEL, [255, 0, 0, 255], BLUE_TEXEL]),
        (colors, "multiply", "wrap", &[[0, 0, 0, 255]; 2]),
    ] {
        let layers = format!(
            r#"{base}<m:multiproperties id="4" pids="5 3" blendmethods="{method}"><m:multi pindices="0"/></m:multiproperties>"#
        );
        assert_eq!(
            get_slot_image(&load_textured_object(tile_style, &layers, 4), TextureSlot::BaseColor)
                .unwrap()
                .to_rgba_bytes(),
            expected.concat()
        );
    }
}

#[test]
fn mixes_constituents_of_composite_material() {
    let groups = r##"<basematerials id="5"><base displaycolor="#FF0000"/><base displaycolor="#0000FF"/></basematerials>
        <m:compositematerials id="4" matid="5" matindices="0 1"><m:composite values="0.1 0.3"/></m:compositematerials>"##;
    assert!(
        get_mesh_material(&load_textured_object("wrap", groups, 4), 0)
            .base_color
            .abs_diff_eq(Vec3::new(0.25, 0.0, 0.75), 1e-6)
    );
}

#[test]
fn skips_slices_and_reports_required_extensions() {
    let slices =
        r#"<s:slicestack id="2"><s:slice><s:vertices><s:vertex x="0" y="0"/></s:vertices></s:slice></s:slicestack>"#;
    assert_eq!(
        collect_triangles(&load_without_warnings(
            "m.3mf",
            create_package(&format!(r#"{slices}<object id="1">{MESH}</object>{slices}"#), &[])
        )),
        UNIT_TRIANGLE
    );

    let part = format_model_part(&format!(r#"<object id="1">{MESH}</object>"#))
        .replace("<model", r#"<model xmlns:q="urn:example" requiredextensions="p q""#);
    let root = r#"<object id="1"><components><component p:path="/3D/Part.model" objectid="1"/></components></object>"#;
    let imported = load_bytes("m.3mf", create_package(root, &[("3D/part.model", part.as_bytes())]));
    assert_warning_contains(&imported, "urn:example");
    assert_eq!(imported.warnings.len(), 1);
}
