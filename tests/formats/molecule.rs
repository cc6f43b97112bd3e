//! PDB and mmCIF.

use std::fmt::Write;

use glam::DVec3;
use micro3d::{
    import::{self, ImportOptions, MoleculeOptions},
    scene::{Atom, Molecule, Scene},
    util::task::ProgressReporter,
};

use crate::support::{
    TestDirectory, assert_warning_contains, compress_gzip, encode_utf16, fuzz_reader, get_load_error, load_bytes,
    load_without_warnings,
};

const PDB: &str = "\
REMARK 350 BIOMOLECULE: 1
REMARK 350 APPLY THE FOLLOWING TO CHAINS: X,
REMARK 350                    AND CHAINS: A
REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000
REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000
REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000
REMARK 350   BIOMT1   2  0.000000 -1.000000  0.000000       10.00000
REMARK 350   BIOMT2   2  1.000000  0.000000  0.000000        0.00000
REMARK 350   BIOMT3   2  0.000000  0.000000  1.000000        0.00000
MODEL        1
ATOM  A0000  CA BGLY AA001       1.000   0.000   0.000  0.50 20.00           C
ATOM  A0001  CA AALA AA001       2.000   0.000   0.000  0.50 20.00           C
HETATM***** CA    CA B   3       6.000   4.000   0.000
ENDMDL
MODEL        2
ATOM      1  CA  GLY A   1       3.000   0.000   0.000  1.00 20.00           C
ENDMDL
END
";

const CIF: &str = "\
data_X
_struct.title
;loop_
_atom_site.id
;
_pdbx_struct_assembly_gen.assembly_id 1
_pdbx_struct_assembly_gen.oper_expression '(1-2)(S)'
_pdbx_struct_assembly_gen.asym_id_list
;L,
M
;
loop_
_atom_site.Cartn_z _atom_site.Cartn_y _atom_site.Cartn_x
_atom_site.label_atom_id _atom_site.label_comp_id _atom_site.label_asym_id _atom_site.auth_asym_id
0 0 1
\"O5'\" DA L A
0 0 5 ZN ZN N A # not in the assembly
loop_
_pdbx_struct_oper_list.id
_pdbx_struct_oper_list.matrix[1][1] _pdbx_struct_oper_list.matrix[1][2] _pdbx_struct_oper_list.matrix[1][3]
_pdbx_struct_oper_list.matrix[2][1] _pdbx_struct_oper_list.matrix[2][2] _pdbx_struct_oper_list.matrix[2][3]
_pdbx_struct_oper_list.matrix[3][1] _pdbx_struct_oper_list.matrix[3][2] _pdbx_struct_oper_list.matrix[3][3]
_pdbx_struct_oper_list.vector[1] _pdbx_struct_oper_list.vector[2] _pdbx_struct_oper_list.vector[3]
1 1 0 0 0 1 0 0 0 1 0 0 0
2 0 -1 0 1 0 0 0 0 1 0 0 0
S 1 0 0 0 1 0 0 0 1 10 0 0
";

fn get_molecule(scene: &Scene) -> &Molecule {
    scene.molecule.as_ref().unwrap()
}

/// Returns the symbol and position of every atom of every copy, sorted by X.
fn list_atoms(scene: &Scene) -> Vec<(&'static str, [f64; 3])> {
    let mut atoms = Vec::new();
    for unit in &get_molecule(scene).units {
        for copy in &unit.copies {
            let transform_position = |atom: &Atom| copy.transform_point3(atom.position.as_dvec3()).to_array();
            atoms.extend(unit.atoms.iter().map(|atom| (atom.element.symbol(), transform_position(atom))));
        }
    }
    atoms.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    atoms
}

fn load_atoms(name: &str, bytes: impl AsRef<[u8]>) -> Vec<(&'static str, [f64; 3])> {
    list_atoms(&load_bytes(name, bytes).scene)
}

/// An atom on the X axis. `identity` fills columns 13-26, and `tail` follows the coordinates.
fn format_atom(identity: &str, x: f64, tail: &str) -> String {
    format!("ATOM      1 {identity}    {x:8.3}   0.000   0.000{tail}\n")
}

fn load_with_options(name: &str, text: &str, model: usize, assembly: &str) -> Result<Scene, String> {
    let options = ImportOptions {
        molecule: MoleculeOptions { model, assembly: Some(assembly.into()) },
        ..ImportOptions::default()
    };
    let directory = TestDirectory::with_files(&[(name, text.as_bytes())]);
    let imported = import::load_model(&directory.join_path(name), &options, &ProgressReporter::default());
    imported.map(|imported| imported.scene).map_err(|error| format!("{error:#}"))
}

#[test]
fn selects_first_conformer_model_and_assembly_by_default() {
    let scene = load_bytes("a.pdb", PDB).scene;
    assert_eq!(list_atoms(&scene), [("C", [1.0, 0.0, 0.0]), ("C", [10.0, 1.0, 0.0])]);
    let Molecule { units, residues, bounds, contents, .. } = get_molecule(&scene);
    assert_eq!((units[0].atoms.len(), contents.model_count, contents.deposited_atom_count), (1, 2, 2));
    assert_eq!((residues[0].name.as_bytes(), residues[0].number), (&b"GLY"[..], 10_001));
    assert!(bounds.max.abs_diff_eq(DVec3::new(11.7, 2.7, 1.7), 1e-5), "{bounds:?}");
}

#[test]
fn selects_requested_model_and_assembly() {
    assert_eq!(
        list_atoms(&load_with_options("a.pdb", PDB, 0, "deposited").unwrap()),
        [("C", [1.0, 0.0, 0.0]), ("Ca", [6.0, 4.0, 0.0])]
    );
    assert_eq!(
        list_atoms(&load_with_options("a.pdb", PDB, 1, "1").unwrap()),
        [("C", [3.0, 0.0, 0.0]), ("C", [10.0, 3.0, 0.0])]
    );
    assert!(load_with_options("a.pdb", PDB, 2, "1").unwrap_err().ends_with("there is no model 3; the file has 2"));
    assert!(load_with_options("a.pdb", PDB, 0, "7").unwrap_err().ends_with("the choices are 1, deposited"));
}

#[test]
fn infers_element_from_atom_name() {
    let names = [
        ("ATOM  ", " CA ", "GLY", "C"),
        ("ATOM  ", "CA  ", "GLY", "C"),
        ("ATOM  ", "HG11", "VAL", "H"),
        ("ATOM  ", "1HG1", "VAL", "H"),
        ("ATOM  ", "NA  ", " NA", "Na"),
        ("HETATM", "FE  ", "HEM", "Fe"),
        ("HETATM", " NA ", "HEM", "N"),
        ("HETATM", "HO5'", "ATP", "H"),
        ("ATOM  ", "NA  ", "UNK", "Na"),
        ("ATOM  ", "CA  ", "UNK", "Ca"),
        ("ATOM  ", "BA1 ", "MOL", "Ba"),
        ("ATOM  ", "HG1 ", "LIG", "H"),
        ("ATOM  ", " Cl1", "LIG", "Cl"),
        ("ATOM  ", " FE ", "HEM", "Fe"),
        ("ATOM  ", " SOD", "SOD", "Na"),
        ("ATOM  ", " CLA", "CLA", "Cl"),
        ("ATOM  ", " CES", "CES", "Cs"),
        ("ATOM  ", " CD ", "CD2", "Cd"),
        ("ATOM  ", " CAL", "LIG", "C"),
        ("ATOM  ", " XE1", "GLX", "?"),
        ("HETATM", " UNK", "UNX", "?"),
    ];
    for (record, name, residue, symbol) in names {
        let line = format!("{record}    1 {name} {residue} A   1       0.000   0.000   0.000");
        assert_eq!(list_atoms(&load_without_warnings("a.ent", &line))[0].0, symbol, "{line}");
    }
}

#[test]
fn applies_last_factor_of_operator_product_first() {
    assert_eq!(list_atoms(&load_bytes("a.cif", CIF).scene), [("O", [0.0, 11.0, 0.0]), ("O", [11.0, 0.0, 0.0])]);
    assert_eq!(list_atoms(&load_with_options("a.cif", CIF, 0, "deposited").unwrap())[1].0, "Zn");
}

#[test]
fn accepts_bom_crlf_utf16_and_gzip() {
    for (name, text) in [("a.pdb", PDB), ("a.mmcif", CIF)] {
        let expected = load_atoms(name, text);
        let with_bom_and_crlf = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(load_atoms(name, with_bom_and_crlf), expected);
        assert_eq!(load_atoms(&format!("{name}.GZ"), compress_gzip(text)), expected);
        assert_eq!(load_atoms(name, encode_utf16(text)), expected);
        assert_eq!(load_atoms("other.cif", compress_gzip(text)), expected);
    }
}

#[test]
fn parses_cif_rows_across_line_and_chunk_boundaries() {
    for separator in [" ", "\n"] {
        let mut text =
            "data_X\nloop_\n_atom_site.Cartn_x\n_atom_site.note\n_atom_site.Cartn_y\n_atom_site.Cartn_z\n".to_owned();
        let (count, note) = (30_000, "n".repeat(300));
        (0..count).for_each(|x| writeln!(text, "{x} {note}{separator}-1 -2").unwrap());
        let expected = (0..count).map(|x| [f64::from(x), -1.0, -2.0]);
        assert!(
            list_atoms(&load_without_warnings("a.cif", text)).into_iter().map(|(_, position)| position).eq(expected)
        );
    }
}

#[test]
fn falls_back_to_deposited_unit_for_invalid_assembly() {
    let too_many = "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)".repeat(4);
    for (expression, cause) in [("(1-4000000000)", "operator 3 is not in the file"), (&too_many, "the limit")] {
        let imported = load_bytes("a.cif", CIF.replace("(1-2)(S)", expression));
        assert_warning_contains(&imported, cause);
        assert_eq!(list_atoms(&imported.scene).len(), 2);
    }
}

#[test]
fn reports_cause_of_invalid_input() {
    assert_warning_contains(&load_bytes("a.pdb", PDB.replace("   6.000", "     nan")), "skipped (1)");
    assert!(get_load_error("a.pdb", "HEADER\nEND\n").contains("no atoms"));
    let coincident_atoms = "ATOM      1  CA  GLY A   1       0.000   0.000   0.000\n".repeat(1000);
    assert!(get_load_error("a.pdb", coincident_atoms).contains("1000 atoms exceed a density"));
    assert!(get_load_error("a.pdb.gz", &compress_gzip(PDB)[..100]).contains("truncated"));
    assert!(
        get_load_error("a.cif", "data_x loop_ _atom_site_label _atom_site_fract_x C1 0.5").contains("small-molecule")
    );
}

#[test]
fn returns_valid_scene_or_error_for_mutated_bytes() {
    fuzz_reader("a.pdb", PDB.as_bytes(), 300);
    fuzz_reader("a.cif", CIF.as_bytes(), 300);
}

#[test]
fn infers_carbon_from_left_justified_ca_name() {
    let text = format_atom("N    UNK A   1", 0.0, "") + &format_atom("CA   UNK A   1", 1.5, "");
    assert_eq!(load_atoms("a.pdb", text)[1].0, "C");
}

#[test]
fn treats_symbol_x_as_unknown_element() {
    assert_eq!(load_atoms("a.pdb", format_atom(" U1  LIG A   1", 0.0, "  1.00 20.00           X"))[0].0, "?");
}

#[test]
fn preserves_largest_van_der_waals_radii() {
    for (symbol, expected_radius) in [("CS", 3.43), ("FR", 3.48), ("SN", 2.17)] {
        let scene = load_without_warnings("a.pdb", format_atom(&format!("{symbol}    {symbol} A   1"), 0.0, ""));
        assert!((get_molecule(&scene).units[0].atoms[0].radius() - expected_radius).abs() < 0.008, "{symbol}");
    }
}

#[test]
fn converts_autodock_types_to_elements() {
    for (atom_type, expected) in
        [("A ", "C"), ("NA", "N"), ("OA", "O"), ("SA", "S"), ("HD", "H"), ("Cl", "Cl"), ("ZN", "Zn")]
    {
        let text = format_atom(" Q1  UNL     1", 0.0, &format!("  1.00  0.00    -0.120 {atom_type}"));
        let scene = load_without_warnings("a.pdbqt", text);
        assert_eq!((list_atoms(&scene)[0].0, get_molecule(&scene).residues[0].chain.as_bytes()), (expected, &[][..]));
    }
}

#[test]
fn parses_columns_shifted_by_field_overflow() {
    for (line, expected_x, expected_number) in [
        ("ATOM      7  OW  SOL  10000      20.500  58.250-112.750  1.00  0.00          NA", 20.5, 10_000),
        ("ATOM      7  OW  SOL  10000     20.500  58.250-112.750  1.00  0.00          NA", 20.5, 10_000),
        ("ATOM  100000  OW  SOL    12      20.500  58.250-112.750  1.00  0.00          NA", 20.5, 12),
        ("ATOM  100000  OW  SOL  123456      20.500  58.250-112.750  1.00  0.00          NA", 20.5, 123_456),
        ("ATOM      7  OW  SOL    12    -1020.500  58.250-112.750  1.00  0.00          NA", -1020.5, 12),
    ] {
        let scene = load_without_warnings("a.pdb", line);
        assert_eq!(list_atoms(&scene), [("Na", [expected_x, 58.25, -112.75])], "{line}");
        let residue = get_molecule(&scene).residues[0];
        assert_eq!((residue.name.as_bytes(), residue.number), (&b"SOL"[..], expected_number), "{line}");
        fuzz_reader("a.pdb", line.as_bytes(), 100);
    }
}

#[test]
fn distinguishes_trajectory_frames_from_concatenated_files() {
    let (receptor, ligand) = (format_atom(" CA  GLY A   1", 0.0, ""), format_atom(" C1  LIG B   1", 5.0, ""));
    let poses = format!("MODEL 1\n{ligand}ENDMDL\nMODEL 2\n{ligand}ENDMDL\n");
    for (text, expected) in [
        (format!("{receptor}END\n{receptor}END\n{receptor}"), (1, 3)),
        (format!("{receptor}END\n{ligand}END\n"), (2, 1)),
        (format!("{receptor}END\n{poses}"), (2, 2)),
        (format!("{poses}END\n{receptor}"), (2, 2)),
    ] {
        let scene = load_without_warnings("a.pdb", &text);
        assert_eq!((scene.atom_count(), get_molecule(&scene).contents.model_count), expected, "{text}");
    }
}

#[test]
fn merges_models_of_assembly_file() {
    let text = [0.0, 9.0].map(|x| format!("MODEL\n{}ENDMDL\n", format_atom(" CA  GLY A   1", x, ""))).concat();
    assert_eq!(load_without_warnings("a.pdb1", &text).atom_count(), 2);
    assert_eq!(load_without_warnings("a.pdb12.gz", compress_gzip(&text)).atom_count(), 2);
    assert_eq!(load_without_warnings("a.pdb1", format!("EXPDTA    SOLUTION NMR\n{text}")).atom_count(), 1);
    assert_eq!(load_without_warnings("a.pdb", &text).atom_count(), 1);
}

#[test]
fn removes_overlapping_alternate_ligand() {
    let sites = [(" C1 ALG1 A 301", 9.0), (" C1 BLG2 A 302", 9.5), (" O  BHOH A 401", 20.0)];
    let text = sites.map(|(identity, x)| format_atom(identity, x, "")).concat();
    assert_eq!(load_atoms("a.pdb", text), [("C", [9.0, 0.0, 0.0]), ("O", [20.0, 0.0, 0.0])]);
}

#[test]
fn reports_chains_omitted_from_assembly() {
    assert_warning_contains(&load_bytes("a.pdb", PDB), "Assembly 1 omits chains with 1 of the 2");
}

#[test]
fn treats_no_break_spaces_as_spaces() {
    for (name, text) in [("a.pdb", PDB), ("a.cif", CIF)] {
        let expected = load_atoms(name, text);
        assert_eq!(load_atoms(name, text.replace(' ', "\u{a0}")), expected);
        assert_eq!(load_atoms(name, text.replace("ATOM ", "ATOM\u{202f}")), expected);
        let latin1_bytes: Vec<_> = text.bytes().map(|byte| if byte == b' ' { 0xa0 } else { byte }).collect();
        assert_eq!(load_atoms(name, latin1_bytes), expected);
    }
}
