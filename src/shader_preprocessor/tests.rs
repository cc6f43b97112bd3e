use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn preprocess_first_file<'a>(files: &[(&str, &'a str)]) -> Result<PreprocessedShader<'a>, PreprocessorError> {
    preprocess_shader(files[0].0, &|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| *text))
}

fn format_error(files: &[(&str, &str)]) -> String {
    preprocess_first_file(files).unwrap_err().to_string()
}

#[test]
fn expands_includes_and_tracks_origins() {
    let shader =
        preprocess_first_file(&[("a", "one\r\n  @include \"b\" // why\r\nfour"), ("b", "two\nthree")]).unwrap();
    assert_eq!(shader.to_source(), "one\ntwo\nthree\nfour\n");
    let origins: Vec<_> = (1..=4).map(|line| shader.find_origin(line).unwrap().to_string()).collect();
    assert_eq!(origins, ["a:1", "b:1", "b:2", "a:3"]);
}

#[test]
fn sections_fill_slots_and_other_lines_are_dropped() {
    let child = "@extends \"parent\"\ndropped\n@section \"body\"\n@include \"part\"\n@endsection\ndropped";
    let files = [("child", child), ("parent", "top\n@has \"body\"\n@has \"unused\"\nbottom"), ("part", "middle")];
    assert_eq!(preprocess_first_file(&files).unwrap().to_source(), "top\nmiddle\nbottom\n");
}

#[test]
fn fills_slots_across_two_inheritance_levels() {
    let files = [
        ("c", "@extends \"b\"\n@section \"inner\"\n2\n@endsection\n@section \"second\"\n3\n@endsection"),
        ("b", "@extends \"a\"\n@section \"first\"\n1\n@has \"inner\"\n@endsection"),
        ("a", "@has \"first\"\n@has \"second\""),
    ];
    assert_eq!(preprocess_first_file(&files).unwrap().to_source(), "1\n2\n3\n");
}

#[test]
fn reports_errors_with_file_and_line() {
    assert_eq!(format_error(&[("a", "@include \"b\""), ("b", "\n@extends \"a\"")]), "b:2: cycle: a -> b -> a");
    assert_eq!(format_error(&[("a", "x\n@include \"gone\"")]), "a:2: file \"gone\" not found");
    assert_eq!(format_error(&[("a", "@include gone")]), "a:1: @include requires a name in double quotes");
    assert_eq!(format_error(&[("a", "x\n@extends \"a\"")]), "a:2: `@extends \"a\"` is not allowed here");
    let parent = ("b", "@has \"body\"");
    let misspelled = "@extends \"b\"\n@section \"boddy\"\n@endsection";
    assert_eq!(format_error(&[("a", misspelled), parent]), "a:2: the parent has no slot \"boddy\"");
    let unclosed = "@extends \"b\"\n@section \"body\"";
    assert_eq!(format_error(&[("a", unclosed), parent]), "a:2: missing @endsection for this section");
}

#[test]
fn expansion_is_bounded() {
    let compose_chain = |file_count: usize, include_count: usize, last_text: &str| {
        let include_next = |index: usize| format!("@include \"{}\"\n", index + 1).repeat(include_count);
        let texts: Vec<_> = (0..file_count - 1).map(include_next).chain([last_text.to_owned()]).collect();
        preprocess_shader("0", &|path| Some(&texts[path.parse::<usize>().unwrap()]))
            .map(|shader| shader.to_source().len())
    };
    assert_eq!(compose_chain(11, 2, "x"), Ok(2 * 1024));
    for last_text in ["x", "", &"x".repeat(1 << 20)] {
        assert!(compose_chain(30, 2, last_text).unwrap_err().message.contains("exceeds the limit"));
    }
    assert!(compose_chain(10_000, 1, "x").unwrap_err().message.contains("more than 32 levels"));

    let child = format!("@extends \"parent\"\n@section \"body\"\n{}@endsection", "x\n".repeat(10_000));
    assert!(
        format_error(&[("child", &child), ("parent", &"@has \"body\"\n".repeat(10_000))]).contains("exceeds the limit")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn output_lines_match_their_origins(
        texts in [r#"((@(include|extends|has|section) "[012]"|@endsection|[a-z]{0,3}|[a-z]é)\n){0,5}"#; 3],
    ) {
        let files = [("0", &*texts[0]), ("1", &*texts[1]), ("2", &*texts[2])];
        if let Ok(shader) = preprocess_first_file(&files) {
            for (text, line) in shader.to_source().lines().zip(1..) {
                let origin = shader.find_origin(line).unwrap();
                prop_assert_eq!(texts[origin.file.parse::<usize>().unwrap()].lines().nth(origin.line - 1), Some(text));
                prop_assert!(!text.starts_with('@'));
            }
        }
    }
}
