//! The viewport tools, in the order of their priority for pointer input.

use std::task::Poll;

use super::{
    UiContext,
    canvas::ViewportCanvas,
    gizmos::{GizmoTool, show_navigation_gizmo, show_section_gizmo},
    measure_tool, widgets, wipe,
};
use crate::{
    editor::{Editor, SelectionTarget, pick_atom},
    scene::{Atom, PickRay, Residue},
};

#[derive(Default)]
pub struct ViewportTools {
    gizmo: GizmoTool,
    select: SelectTool,
}

impl ViewportTools {
    pub fn show_tools(&mut self, canvas: &mut ViewportCanvas, context: &mut UiContext) {
        wipe::show_wipe_handle(canvas, context);
        if context.settings().navigation.axes {
            show_navigation_gizmo(canvas, context.editor);
        }
        self.gizmo.show_gizmo(canvas, context.editor);
        show_section_gizmo(canvas, context.editor);
        measure_tool::show_measure_tool(canvas, context.editor);
        self.select.handle_click(canvas, context.editor);
        show_atom_tooltip(canvas, context);
    }
}

/// A click selects the node under the pointer, and a double click also makes the hit point the focus point.
#[derive(Default)]
struct SelectTool {
    /// The pick ray, and whether it is from a double click. It is kept until the model's BVH is built.
    pending_click: Option<(PickRay, bool)>,
}

impl SelectTool {
    fn handle_click(&mut self, canvas: &mut ViewportCanvas, editor: &mut Editor) {
        if let Some(position) = canvas.pointer.take_click() {
            self.pending_click = Some((canvas.create_pick_ray(position), canvas.pointer.is_double_click()));
        }
        let Some((ray, is_double_click)) = self.pending_click else { return };
        let Poll::Ready(pick_result) = editor.queries.pick_surface(&editor.document, ray) else { return };
        self.pending_click = None;
        let Some((object, hit)) = pick_result.and_then(|(id, hit)| Some((editor.document.find_object(id)?, hit)))
        else {
            return editor.selection.clear_selection();
        };
        let node = hit.primitive.map(|(instance, _)| object.model().scene.instances[instance].node);
        let target = SelectionTarget { object: object.id, node };
        editor.selection.select_target(&mut editor.document, target, Some(hit.material));
        if is_double_click {
            editor.viewport.set_focus(ray.point_at(hit.distance).as_vec3());
        }
    }
}

fn show_atom_tooltip(canvas: &ViewportCanvas, context: &UiContext) {
    if let Some((atom, residue)) = canvas
        .pointer
        .get_hover_position()
        .and_then(|position| pick_atom(&context.editor.document, canvas.create_pick_ray(position)))
    {
        widgets::show_tooltip(canvas.ui, &format_atom_tooltip(atom, residue));
    }
}

/// Formats the residue and atom names on one line, and the element and B-factor on a second.
fn format_atom_tooltip(atom: &Atom, Residue { name, number, insertion, chain }: &Residue) -> String {
    let chain = if chain.is_empty() { String::new() } else { format!(", chain {chain}") };
    let (symbol, b_factor) = (atom.element.symbol(), atom.b_factor.to_f32());
    format!("{name} {number}{insertion} {}", atom.name).trim().to_owned()
        + &format!("{chain}\nElement {symbol}, B-factor {b_factor:.1}")
}
