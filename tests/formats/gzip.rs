//! Meshes that are compressed with gzip.

use crate::support::*;

#[test]
fn reads_gzipped_mesh() {
    let off = "OFF 3 1\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    assert_eq!(collect_triangles(&load_without_warnings("m.OFF.GZ", compress_gzip(off))), UNIT_TRIANGLE);
    assert_eq!(collect_triangles(&load_without_warnings("m.off", compress_gzip(off))), UNIT_TRIANGLE);
    assert!(get_load_error("m.off.gz", &compress_gzip(off)[..20]).contains("gzip"));
    fuzz_reader("m.off.gz", &compress_gzip(off), 100);
}

#[test]
fn resolves_mtl_and_model_name_of_gzipped_obj() {
    let imported =
        load_files(&[("crate.obj.gz", &compress_gzip(TEXTURED_OBJ)), ("crate.mtl", b"newmtl paint\nKd 1 0 0")]);
    assert_eq!(get_mesh_material(&imported.scene, 0).base_color, glam::Vec3::X);
    assert_eq!((imported.scene.nodes.first().unwrap().name.as_str(), imported.warnings.len()), ("crate", 0));
}
