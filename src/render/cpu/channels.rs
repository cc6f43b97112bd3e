//! Channel views, which display one surface attribute instead of the shaded colour.

use glam::Vec3A;

use super::{fragment::Fragment, lighting::Surface};
use crate::settings::{Settings, ViewChannel};

/// Returns the colour to display. The fragment is `None` for atoms and bonds.
pub type ChannelShader = fn(&Surface, Option<&Fragment>, &Settings) -> Vec3A;

/// Returns `None` if only the OpenGL back end supports `channel`.
pub fn select_channel_shader(channel: ViewChannel) -> Option<ChannelShader> {
    Some(match channel {
        ViewChannel::BaseColor | ViewChannel::UvLayout => |surface, _, _| surface.base_color,
        ViewChannel::Normal => |surface, _, _| surface.normal.normalize_or_zero() * 0.5 + 0.5,
        ViewChannel::Roughness => |surface, _, _| Vec3A::splat(surface.roughness),
        ViewChannel::Metallic => |surface, _, _| Vec3A::splat(surface.metallic),
        ViewChannel::Occlusion => |surface, _, _| Vec3A::splat(surface.occlusion),
        ViewChannel::Emissive => |surface, _, _| surface.emissive,
        ViewChannel::Opacity => |surface, _, _| Vec3A::splat(surface.opacity),
        ViewChannel::VertexColor => |surface, fragment, _| {
            fragment.map_or(surface.base_color, |fragment| Vec3A::from_vec4(fragment.fetch_vertex_color()))
        },
        ViewChannel::Uv => |_, fragment, settings| {
            let uv_set = settings.view.uv_set as usize - 1;
            fragment.map_or(Vec3A::ZERO, |fragment| fragment.interpolate_uv(uv_set).fract_gl().extend(0.0).into())
        },
        _ => return None,
    })
}
