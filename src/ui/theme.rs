//! Theme colors and metrics. Lengths are written in logical pixels and converted with [`px`].

use std::cell::Cell;

use imgui::{Direction, Style, StyleColor};
use log::Level;
use lucide_icons::Icon;

/// Encoded as sRGB, with straight alpha.
pub type Rgba = [f32; 4];

const fn decode_hex_color(hex: u32) -> Rgba {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0, 1.0]
}

pub const fn with_alpha([red, green, blue, _]: Rgba, alpha: f32) -> Rgba {
    [red, green, blue, alpha]
}

pub const TRANSPARENT: Rgba = [0.0; 4];
/// The window's clear color, which is also the background of docked panels.
pub const PANEL: Rgba = decode_hex_color(0x1a1b22);
pub const BAR_BACKGROUND: Rgba = decode_hex_color(0x121318);
pub const POPUP_BACKGROUND: Rgba = decode_hex_color(0x21232c);
pub const FIELD: Rgba = decode_hex_color(0x292b36);
pub const HOVERED: Rgba = decode_hex_color(0x343745);
pub const BORDER: Rgba = decode_hex_color(0x30323e);
pub const TEXT: Rgba = decode_hex_color(0xe9eaf1);
pub const TEXT_MUTED: Rgba = decode_hex_color(0xa4a8b8);
pub const TEXT_DISABLED: Rgba = decode_hex_color(0x73778a);
pub const WHITE: Rgba = decode_hex_color(0xffffff);
pub const ACCENT: Rgba = decode_hex_color(0x6366f1);
pub const ACCENT_HOVERED: Rgba = decode_hex_color(0x777af5);
pub const ACCENT_TEXT: Rgba = decode_hex_color(0xa5b4fc);
pub const ACCENT_BACKGROUND: Rgba = with_alpha(ACCENT, 0.3);
pub const WARNING: Rgba = decode_hex_color(0xf5b94d);
pub const ERROR: Rgba = decode_hex_color(0xf87171);
pub const SUCCESS: Rgba = decode_hex_color(0x4ade80);
pub const AXIS_COLORS: [Rgba; 3] = [decode_hex_color(0xe5737a), decode_hex_color(0x7cc47f), decode_hex_color(0x6fa3f2)];

thread_local! {
    static SCALE: Cell<f32> = const { Cell::new(1.0) };
}

/// Converts logical pixels to whole physical pixels, which keeps the UI sharp at fractional scale factors.
pub fn px(length: f32) -> f32 {
    (length * SCALE.get()).round()
}

pub fn px2(width: f32, height: f32) -> [f32; 2] {
    [px(width), px(height)]
}

pub fn get_corner_radius() -> f32 {
    px(6.0)
}

pub fn get_level_icon(level: Level) -> (Icon, Rgba) {
    match level {
        Level::Error => (Icon::CircleAlert, ERROR),
        Level::Warn => (Icon::TriangleAlert, WARNING),
        _ => (Icon::Info, TEXT_DISABLED),
    }
}

pub fn apply_theme(style: &mut Style, scale: f32) {
    SCALE.set(scale);
    style.window_padding = px2(12.0, 10.0);
    style.window_min_size = px2(32.0, 24.0);
    style.frame_padding = px2(8.0, 5.0);
    style.item_spacing = px2(6.0, 6.0);
    style.item_inner_spacing = px2(4.0, 4.0);
    style.scrollbar_size = px(10.0);
    style.grab_min_size = px(12.0);
    style.window_rounding = px(10.0);
    style.child_rounding = px(10.0);
    style.popup_rounding = px(10.0);
    style.frame_rounding = get_corner_radius();
    style.grab_rounding = get_corner_radius();
    style.tab_rounding = get_corner_radius();
    style.scrollbar_rounding = get_corner_radius();
    style.window_border_size = 0.0;
    style.window_menu_button_position = Direction::None;
    style.display_safe_area_padding = [0.0; 2];

    use StyleColor::*;
    let colors: [(Rgba, &[StyleColor]); 13] = [
        (TEXT, &[Text]),
        (TEXT_DISABLED, &[TextDisabled, ScrollbarGrabHovered, ScrollbarGrabActive]),
        (with_alpha(PANEL, 0.0), &[WindowBg, DockingEmptyBg]),
        (TRANSPARENT, &[ChildBg, BorderShadow, ScrollbarBg, ResizeGrip, NavHighlight, ModalWindowDimBg]),
        (BAR_BACKGROUND, &[TitleBg, TitleBgActive, TitleBgCollapsed, MenuBarBg, Tab, TabUnfocused]),
        (PANEL, &[TabActive, TabUnfocusedActive]),
        (POPUP_BACKGROUND, &[PopupBg]),
        (BORDER, &[Border, Separator]),
        (FIELD, &[FrameBg, Button, Header, TabHovered]),
        (
            HOVERED,
            &[FrameBgHovered, FrameBgActive, ButtonHovered, ButtonActive, HeaderHovered, HeaderActive, ScrollbarGrab],
        ),
        (ACCENT, &[SeparatorHovered, SeparatorActive, ResizeGripHovered, ResizeGripActive, SliderGrab, CheckMark]),
        (ACCENT_HOVERED, &[SliderGrabActive, DragDropTarget]),
        (with_alpha(ACCENT, 0.55), &[DockingPreview, TextSelectedBg]),
    ];
    for (color, targets) in colors {
        targets.iter().for_each(|&target| style[target] = color);
    }
}
