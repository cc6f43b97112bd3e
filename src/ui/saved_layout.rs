//! Validates and rescales the panel layout in `window.toml`, which is in Dear ImGui's `.ini` format.
//!
//! Dear ImGui does not validate that text, and aborts on an inconsistent dock tree. The grammar here is that of
//! `WindowSettingsHandler_WriteAll` and `DockSettingsHandler_WriteAll` in `imgui.cpp`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

/// Several times the node count that four panels can need.
const MAX_NODE_COUNT: usize = 64;
const NODE_FLAGS: [&str; 4] = ["NoTabBar", "HiddenTabBar", "NoWindowMenuButton", "NoCloseButton"];

struct DockNode {
    root_id: u32,
    is_split: bool,
    is_central: bool,
    child_count: usize,
}

/// Fails unless Dear ImGui can load `layout`.
pub fn validate_layout(layout: &str) -> Result<()> {
    let (mut nodes, mut section) = (BTreeMap::new(), "");
    ensure!(!layout.contains('\0'), "the layout contains a NUL character");
    for line in layout.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        let result = if line.starts_with('[') {
            section = line;
            Ok(())
        } else if section == "[Docking][Data]" {
            add_node(line, &mut nodes)
        } else if section.starts_with("[Window][") {
            validate_window_line(line)
        } else {
            bail!("unknown layout section `{section}`")
        };
        result.with_context(|| format!("invalid layout line `{}`", line.trim()))?;
    }
    for (id, node) in &nodes {
        let expected_count = if node.is_split { 2 } else { 0 };
        ensure!(node.child_count == expected_count, "dock node {id:#X} has {} children", node.child_count);
    }
    Ok(())
}

fn validate_window_line(line: &str) -> Result<()> {
    match line.split_once('=').context("expected KEY=VALUE")? {
        ("DockId", value) => parse_id(value.split_once(',').map_or(value, |(id, _tab_index)| id)).map(drop),
        ("Pos", value) => parse_pair(value, i16::MIN).map(drop),
        ("Size", value) => parse_pair(value, 0).map(drop),
        ("Collapsed", "0" | "1") => Ok(()),
        (key, _) => bail!("unexpected key `{key}`"),
    }
}

fn add_node(line: &str, nodes: &mut BTreeMap<u32, DockNode>) -> Result<()> {
    let mut tokens = line.split(' ').filter(|token| !token.is_empty()).peekable();
    let kind = tokens.next().unwrap_or_default();
    let mut take_field = |key: &str| {
        let token = tokens.next_if(|token| token.split_once('=').is_some_and(|(actual_key, _)| actual_key == key))?;
        Some(&token[key.len() + 1..])
    };
    let id = parse_id(take_field("ID").context("missing ID")?)?;
    let root_id = if let Some(parent_id) = take_field("Parent") {
        ensure!(kind == "DockNode", "expected DockNode");
        parse_pair(take_field("SizeRef").context("missing SizeRef")?, 0)?;
        let parent = nodes.get_mut(&parse_id(parent_id)?).context("the parent is not defined")?;
        parent.child_count += 1;
        parent.root_id
    } else {
        ensure!(matches!(kind, "DockNode" | "DockSpace"), "expected DockNode or DockSpace");
        take_field("Window").map(parse_id).transpose()?;
        parse_pair(take_field("Pos").context("missing Pos")?, i16::MIN)?;
        parse_pair(take_field("Size").context("missing Size")?, 0)?;
        id
    };
    let split_axis = take_field("Split");
    ensure!(matches!(split_axis, None | Some("X" | "Y")), "invalid Split");
    let mut take_flag = |key| take_field(key).map_or(Ok(false), |value| anyhow::Ok(value.parse::<u8>()? != 0));
    take_flag("NoResize")?;
    let node =
        DockNode { root_id, is_split: split_axis.is_some(), is_central: take_flag("CentralNode")?, child_count: 0 };
    NODE_FLAGS.into_iter().try_for_each(|key| take_flag(key).map(drop))?;
    take_field("Selected").map(parse_id).transpose()?;
    ensure!(tokens.next().is_none(), "unexpected field");
    let has_central_node = nodes.values().any(|other| other.is_central && other.root_id == root_id);
    ensure!(!node.is_central || !(node.is_split || has_central_node), "the central node must be a single leaf");
    ensure!(nodes.len() < MAX_NODE_COUNT, "more than {MAX_NODE_COUNT} dock nodes");
    ensure!(nodes.insert(id, node).is_none(), "duplicate ID");
    Ok(())
}

fn parse_id(text: &str) -> Result<u32> {
    let digits = text.strip_prefix("0x").filter(|digits| digits.len() <= 8);
    let id = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).filter(|&id| id != 0);
    id.with_context(|| format!("invalid ID `{text}`"))
}

fn parse_pair(text: &str, min: i16) -> Result<[i16; 2]> {
    let parse = |number: &str| number.parse().ok().filter(|&number| number >= min);
    let pair = text.split_once(',').and_then(|(x, y)| Some([parse(x)?, parse(y)?]));
    pair.with_context(|| format!("expected two numbers from {min} to {}", i16::MAX))
}

/// Multiplies the positions and sizes in `layout` by `factor`. Sizes remain positive 16-bit integers.
pub fn rescale_layout(layout: &str, factor: f32) -> String {
    let rescale_token = |token: &str| {
        let (key, value) =
            token.trim_end().split_once('=').filter(|(key, _)| ["Pos", "Size", "SizeRef"].contains(key))?;
        let min = if key == "Pos" { i16::MIN } else { 1 };
        let [x, y] =
            parse_pair(value, i16::MIN).ok()?.map(|number| min.max((f32::from(number) * factor).round() as i16));
        Some(format!("{key}={x},{y}{}", &token[token.trim_end().len()..]))
    };
    layout.split_inclusive([' ', '\n']).map(|token| rescale_token(token).unwrap_or_else(|| token.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;
    use crate::ui::dock_layout::{DockLayout, PanelId};

    fn get_saved_layout() -> String {
        let state: toml::Table = include_str!("../../tests/fixtures/window-without-outliner.toml").parse().unwrap();
        state["layout"].as_str().unwrap().to_owned()
    }

    /// Docks the panels as the window does, and returns the layout that Dear ImGui then saves.
    fn run_frames(layout: &str) -> String {
        let mut context = imgui::Context::create();
        context.set_ini_filename(None);
        context.io_mut().config_flags |= imgui::ConfigFlags::DOCKING_ENABLE;
        context.io_mut().display_size = [1280.0, 720.0];
        context.fonts().build_alpha8_texture();
        context.load_ini_settings(&(rescale_layout(layout, 1.0) + "\n"));
        let mut panels = DockLayout::default();
        panels.needs_reset = !layout.contains("DockSpace");
        for frame_index in 0..6 {
            let ui = context.new_frame();
            panels.show_dock_space(ui);
            let panel_ids = [PanelId::Properties, PanelId::Console, PanelId::Scene, PanelId::Outliner];
            panel_ids
                .into_iter()
                .take(3 + frame_index / 3)
                .for_each(|panel| panels.show_panel(ui, panel, false, || {}));
            context.render();
        }
        let mut saved = String::new();
        context.save_ini_settings(&mut saved);
        saved
    }

    #[test]
    fn rescales_only_lengths() {
        let layout = "[Window][Scene]\nPos=0,40\nDockId=0x03,0\n  DockNode ID=0x02 SizeRef=340,701 Selected=0x1\n";
        let expected = "[Window][Scene]\nPos=0,80\nDockId=0x03,0\n  DockNode ID=0x02 SizeRef=680,1402 Selected=0x1\n";
        assert_eq!(rescale_layout(layout, 2.0), expected);
        assert_eq!(rescale_layout("Size=0,30000", 2.0), "Size=1,32767");
    }

    #[test]
    fn rejects_inconsistent_dock_tree() {
        let layout = get_saved_layout();
        validate_layout(&layout).unwrap();
        for (valid, corrupt, expected) in [
            ("ID=0x00000004", "ID=0x00000003", "duplicate ID"),
            ("Parent=0x00000001 SizeRef=938,150", "Parent=0x00000009 SizeRef=938,150", "parent is not defined"),
            ("SizeRef=340,720", "SizeRef=340,720 Split=X", "has 0 children"),
            ("SizeRef=340,720", "SizeRef=340,720 CentralNode=1", "single leaf"),
            ("Size=340,652", "Size=-5,99999", "two numbers"),
        ] {
            let message = format!("{:#}", validate_layout(&layout.replace(valid, corrupt)).unwrap_err());
            assert!(message.contains(expected), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// A layout that is wrongly accepted aborts the test process.
        #[test]
        fn loads_and_saves_every_accepted_layout(
            uses_default_layout: bool,
            edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4), 0..3),
        ) {
            let layout = if uses_default_layout { run_frames("") } else { get_saved_layout() };
            validate_layout(&layout).unwrap();
            let mut tokens: Vec<_> = layout.split_inclusive([' ', '\n', '=', ',']).map(str::to_owned).collect();
            for (target, source, operation) in edits {
                let (source, target) = (source.get(&tokens).clone(), target.get_mut(&mut tokens));
                let separator = target.pop().map(String::from).unwrap_or_default();
                *target = match operation {
                    0 => String::new(),
                    1 => format!("0{separator}"),
                    2 => format!("0x00000007{separator}"),
                    _ => source.trim_end_matches([' ', '\n', '=', ',']).to_owned() + &separator,
                };
            }
            let corrupt = tokens.concat();
            if validate_layout(&corrupt).is_ok() {
                validate_layout(&run_frames(&corrupt)).unwrap();
            }
        }
    }
}
