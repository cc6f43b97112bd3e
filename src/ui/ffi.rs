//! Dear ImGui functions that the `imgui` crate does not wrap. A [`Ui`] parameter proves that a frame is open.

#![expect(unsafe_code)]

use std::{ffi::CStr, ptr, sync::LazyLock};

use imgui::{Context, DrawData, Ui, WindowFlags, sys};

use crate::math::color::encode_srgb;

/// The panel titles of the default layout, with the size in pixels of each side panel.
pub struct DefaultDockLayout {
    pub center: &'static CStr,
    pub right: (&'static CStr, f32),
    pub left: (&'static CStr, f32),
    pub bottom: (&'static CStr, f32),
}

/// Fills the window with a dock space, and applies `layout` if `should_reset`.
pub fn show_dock_space(ui: &Ui, layout: &DefaultDockLayout, should_reset: bool) {
    let flags = sys::ImGuiDockNodeFlags_NoWindowMenuButton | sys::ImGuiDockNodeFlags_NoCloseButton;
    let [width, height] = ui.io().display_size.map(|length| length.max(1.0));
    // SAFETY: a frame is open, the names are NUL-terminated, and each node that is split exists and is a leaf.
    unsafe {
        let root = sys::igDockSpaceOverViewport(sys::igGetMainViewport(), flags, ptr::null());
        let split = |node: &mut sys::ImGuiID, (name, size): (&CStr, f32), side, parent_size: f32| {
            let edge = sys::igDockBuilderSplitNode(*node, side, (size / parent_size).min(0.45), ptr::null_mut(), node);
            sys::igDockBuilderDockWindow(name.as_ptr(), edge);
        };
        if !should_reset {
            // A layout that was saved by a version without the left panel has no node for it.
            let has_left_panel = !sys::igFindWindowSettings(sys::igImHashStr(layout.left.0.as_ptr(), 0, 0)).is_null();
            if !has_left_panel && let Some(center) = sys::igDockBuilderGetCentralNode(root).as_ref() {
                let (mut node, parent_size) = (center.ID, center.Size.x.max(1.0));
                split(&mut node, layout.left, sys::ImGuiDir_Left, parent_size);
                sys::igDockBuilderFinish(root);
            }
            return;
        }
        sys::igDockBuilderRemoveNode(root);
        let mut center = sys::igDockBuilderAddNode(root, sys::ImGuiDockNodeFlags_DockSpace);
        sys::igDockBuilderSetNodeSize(root, [width, height].into());
        split(&mut center, layout.right, sys::ImGuiDir_Right, width);
        split(&mut center, layout.left, sys::ImGuiDir_Left, (width - layout.right.1).max(1.0));
        split(&mut center, layout.bottom, sys::ImGuiDir_Down, height);
        sys::igDockBuilderDockWindow(layout.center.as_ptr(), center);
        sys::igDockBuilderFinish(root);
    }
}

/// Shows a bar at the bottom of the window, outside the dock space.
pub fn show_bottom_bar(_ui: &Ui, height: f32, show_contents: impl FnOnce()) {
    let flags = (WindowFlags::NO_SCROLLBAR | WindowFlags::NO_SAVED_SETTINGS).bits() as i32;
    // SAFETY: a frame is open and the name is NUL-terminated.
    if unsafe {
        sys::igBeginViewportSideBar(c"Status".as_ptr(), sys::igGetMainViewport(), sys::ImGuiDir_Down, height, flags)
    } {
        show_contents();
    }
    // SAFETY: this ends the window begun above, which is required even if it is hidden.
    unsafe { sys::igEnd() }
}

pub fn is_window_docked(_ui: &Ui) -> bool {
    // SAFETY: a frame is open, so there is a current window.
    unsafe { sys::igIsWindowDocked() }
}

/// `pivot` is the point of the window that is placed at `position`, from (0, 0) at the top left to (1, 1).
pub fn set_next_window_position(_ui: &Ui, position: [f32; 2], pivot: [f32; 2]) {
    // SAFETY: a frame is open.
    unsafe { sys::igSetNextWindowPos(position.into(), 0, pivot.into()) }
}

pub fn is_any_popup_open(_ui: &Ui) -> bool {
    // SAFETY: a frame is open, and the name is not read with `AnyPopup`.
    unsafe { sys::igIsPopupOpen_Str(c"".as_ptr(), sys::ImGuiPopupFlags_AnyPopup as i32) }
}

pub fn close_popups(ui: &Ui) {
    if is_any_popup_open(ui) {
        // SAFETY: a frame is open, and so is the popup at level 0.
        unsafe { sys::igClosePopupToLevel(0, true) }
    }
}

/// Returns the draw data of the last frame, with the sRGB transfer function applied to its vertex colors.
///
/// The renderer's vertex shader always decodes sRGB. Cancelling that here lets all pixels, including the viewport's, be
/// written without sRGB conversion, which is exact and much cheaper on a software driver than encoding each pixel.
pub fn encode_vertex_colors(_context: &mut Context) -> &DrawData {
    static ENCODED: LazyLock<[u8; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| (encode_srgb(byte as f32 / 255.0) * 255.0).round() as u8));
    // SAFETY: the context is current and borrowed exclusively, so nothing else refers to its draw lists; `data` is not
    // null; each index is below its vector's size; and `DrawData` has the layout of `ImDrawData`.
    unsafe {
        let data = sys::igGetDrawData();
        assert!(!data.is_null(), "no frame has been rendered");
        for list in 0..(*data).CmdListsCount as usize {
            let vertices = &(**(*data).CmdLists.add(list)).VtxBuffer;
            for vertex in 0..vertices.Size as usize {
                let color = &mut (*vertices.Data.add(vertex)).col;
                let [red, green, blue, alpha] = color.to_le_bytes();
                let [red, green, blue] = [red, green, blue].map(|component| ENCODED[usize::from(component)]);
                *color = u32::from_le_bytes([red, green, blue, alpha]);
            }
        }
        &*data.cast()
    }
}
