//! A material's texture slot: its image, channel controls and the source of the assignment.

use std::sync::Arc;

use imgui::Ui;
use lucide_icons::Icon;

use super::field;
use crate::{
    editor::{DocumentEdit, ImageOverride, ObjectEdit, TextureOverride, TextureSlotTarget, get_display_name},
    scene::{ColorChannel, Image, TextureContent, TextureMap},
    ui::{
        FilePurpose, UiContext, UiRequest,
        fonts::prepare_text,
        paint::{Rect, measure_text_width},
        theme::{self, Rgba, get_corner_radius, px, px2},
        widgets::{self, ButtonStyle, format_display_name},
    },
};

const PADDING: f32 = 8.0;
const ROW_HEIGHT: f32 = 20.0;

pub struct TextureSlotWidget<'a> {
    pub ui: &'a Ui,
    pub label: &'a str,
    pub target: TextureSlotTarget,
    /// With the edit applied.
    pub map: Option<(&'a TextureMap, &'a Arc<Image>)>,
    pub edit: Option<&'a TextureOverride>,
}

impl TextureSlotWidget<'_> {
    /// Returns the rectangle that the slot occupies.
    pub fn show_slot(&self, context: &mut UiContext) -> Rect {
        let ui = self.ui;
        let _id = ui.push_id_usize(self.target.slot as usize);
        let Some((map, image)) = self.map else { return self.show_empty_slot(context) };
        let (icon, source_text) = self.describe_source(map, image);
        let (source_text, width) =
            (prepare_text(&source_text), ui.content_region_avail()[0] - px(2.0 * PADDING + 22.0));
        let source_height = ui.calc_text_size_with_opts(&source_text, false, width)[1];
        let card = Rect::from_cursor_row(ui, px(3.0 * ROW_HEIGHT + 2.0 * PADDING + 6.0) + source_height);
        card.draw_filled(ui, theme::POPUP_BACKGROUND, px(8.0));
        let content = card.shrink_by(px2(PADDING, PADDING));

        let mut top = Rect::new(content.min, [content.size().x, px(3.0 * ROW_HEIGHT)]);
        self.show_thumbnail(context, top.cut_left(px(3.0 * ROW_HEIGHT)), map, image);
        top.cut_left(px(10.0));
        let [mut title, name, mut channel_row] =
            [0.0, 0.5, 1.0].map(|pivot_y| top.align_size([top.size().x, px(ROW_HEIGHT)], [0.0, pivot_y]));
        if widgets::show_icon_button(ui, title.cut_right(px(22.0)), ButtonStyle::Flat, Icon::X, "Clear") {
            self.apply_map_edit(context, Some(TextureOverride::CLEARED));
        }
        if self.edit.is_some() && field::show_reset_button(ui, title.cut_right(px(22.0))) {
            self.apply_map_edit(context, None);
        }
        title.draw_heading(ui, self.label);
        let image_name = format_display_name(&image.name, "Image", map.image.index());
        self.add_browse_button(context, name, "name", image);
        name.draw_text(ui, if ui.is_item_hovered() { theme::ACCENT_TEXT } else { theme::TEXT_MUTED }, &image_name);
        self.show_channel_controls(context, &mut channel_row, map);
        channel_row.draw_text(ui, theme::TEXT_DISABLED, &format!("{}×{}", image.width, image.height));

        let mut footer = Rect::new([content.min.x, top.max.y + px(6.0)], [content.size().x, ui.text_line_height()]);
        footer.cut_left(px(16.0)).draw_icon(ui, icon.1, icon.0);
        footer.cut_left(px(6.0));
        footer.move_cursor(ui);
        let wrapping = ui.push_text_wrap_pos_with_pos(ui.cursor_pos()[0] + width);
        ui.text_colored(theme::TEXT_DISABLED, &source_text);
        drop(wrapping);
        card.advance_cursor(ui);
        card
    }

    fn describe_source(&self, map: &TextureMap, image: &Image) -> ((Icon, Rgba), String) {
        let (default_color, accent_color) = (theme::TEXT_DISABLED, theme::ACCENT_TEXT);
        match (self.edit.and_then(|edit| edit.image.as_ref()), &map.match_reason, &map.requested_name) {
            (Some(ImageOverride::Assigned(_)), ..) => ((Icon::UserCheck, accent_color), "Set by user".to_owned()),
            (Some(ImageOverride::Missing(path)), ..) => (
                theme::get_level_icon(log::Level::Warn),
                format!("Using the model's texture: cannot read {}", get_display_name(path)),
            ),
            (_, Some(match_reason), _) => ((Icon::Sparkles, accent_color), format!("Auto-assigned: {match_reason}")),
            (_, _, Some(name)) => {
                ((Icon::Search, accent_color), format!("Inexact match: the model file references {name}"))
            }
            _ if image.path.is_some() => ((Icon::Link, default_color), "Referenced by the model file".to_owned()),
            _ => ((Icon::Package, default_color), "Embedded in the model file".to_owned()),
        }
    }

    fn show_thumbnail(&self, context: &mut UiContext, rect: Rect, map: &TextureMap, image: &Arc<Image>) {
        let channel = matches!(self.target.slot.content(), TextureContent::Scalar(_)).then_some(map.channel);
        rect.draw_filled(self.ui, theme::BAR_BACKGROUND, px(5.0));
        context.viewport.thumbnails.draw_thumbnail(self.ui, rect, image, channel);
        self.add_browse_button(context, rect, "thumbnail", image);
        rect.draw_outline(self.ui, if self.ui.is_item_hovered() { theme::ACCENT } else { theme::BORDER }, px(5.0));
    }

    fn add_browse_button(&self, context: &mut UiContext, rect: Rect, id: &str, image: &Image) {
        if rect.add_button(self.ui, id) {
            context.requests.push(UiRequest::ChooseFile(FilePurpose::Texture(self.target.clone())));
        }
        let source = image.path.as_ref().map_or(image.name.clone(), |path| path.display().to_string());
        widgets::show_tooltip(self.ui, &format!("{source}\nClick, or drop an image here, to replace it"));
    }

    /// Cuts the channel, invert and flip-green controls from the right of `area`.
    fn show_channel_controls(&self, context: &mut UiContext, area: &mut Rect, map: &TextureMap) {
        let (ui, mut edit) = (self.ui, self.edit.cloned().unwrap_or_default());
        let mut show_toggle = |label: &str, tooltip: &str, is_on: bool| {
            let rect = area.cut_right(measure_text_width(ui, label) + px(if label.len() > 1 { 14.0 } else { 9.0 }));
            let style = if is_on || label.len() == 1 { ButtonStyle::from_selected(is_on) } else { ButtonStyle::Normal };
            let is_clicked = widgets::show_button(ui, rect, style, None, label);
            widgets::show_tooltip(ui, tooltip);
            is_clicked
        };
        match self.target.slot.content() {
            TextureContent::Color => {
                return area.cut_right(px(34.0)).draw_aligned_text(ui, theme::TEXT_DISABLED, "RGB", 0.8);
            }
            TextureContent::Direction => {
                let tooltip =
                    "Treats the image as a DirectX normal map (green points down). Use it if bumps look inverted";
                edit.inverted =
                    show_toggle("Flip green", tooltip, map.flip_green).then_some(!map.flip_green).or(edit.inverted);
            }
            TextureContent::Scalar(_) => {
                for channel in ColorChannel::ALL.into_iter().rev() {
                    let tooltip = format!("Reads the {} channel", channel.name().to_lowercase());
                    if show_toggle(&channel.name()[..1], &tooltip, channel == map.channel) && channel != map.channel {
                        edit.channel = Some(channel);
                    }
                }
                let (is_inverted, tooltip) =
                    (map.range[0] > map.range[1], "Invert, for example to use a gloss map as roughness");
                let rect = area.cut_right(px(22.0));
                if widgets::show_icon_button(ui, rect, ButtonStyle::from_selected(is_inverted), Icon::Contrast, tooltip)
                {
                    edit.inverted = Some(!is_inverted);
                }
            }
        }
        if edit != self.edit.cloned().unwrap_or_default() {
            self.apply_map_edit(context, Some(edit));
        }
    }

    fn show_empty_slot(&self, context: &mut UiContext) -> Rect {
        let (ui, row_rect) = (self.ui, Rect::from_cursor_row(self.ui, self.ui.frame_height()));
        let is_reset = field::show_labeled_row(ui, self.label, "", self.edit.is_some(), |mut rect| {
            if rect.add_button(ui, "browse") {
                context.requests.push(UiRequest::ChooseFile(FilePurpose::Texture(self.target.clone())));
            }
            rect.draw_filled(ui, if ui.is_item_hovered() { theme::HOVERED } else { theme::FIELD }, get_corner_radius());
            rect.cut_left(px(8.0));
            match self.edit.and_then(TextureOverride::path) {
                Some(missing_path) => rect.draw_icon_label(
                    ui,
                    theme::get_level_icon(log::Level::Warn),
                    theme::TEXT_MUTED,
                    &get_display_name(missing_path),
                ),
                None => rect.draw_icon_label(
                    ui,
                    (Icon::Plus, theme::TEXT_DISABLED),
                    theme::TEXT_DISABLED,
                    "Drop or browse…",
                ),
            }
        });
        if is_reset {
            self.apply_map_edit(context, None);
        }
        row_rect
    }

    fn apply_map_edit(&self, context: &mut UiContext, edit: Option<TextureOverride>) {
        let TextureSlotTarget { object, material, slot } = self.target.clone();
        context
            .editor
            .document
            .apply_edit(DocumentEdit::Object(object, ObjectEdit::MaterialTexture(material, slot, edit)));
    }
}
