//! File content that is never rendered, but that export preserves.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Application-specific data, such as glTF's `extras`, as JSON text.
pub type Extras = Option<Arc<str>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SceneMetadata {
    pub copyright: Option<String>,
    /// The `KHR_xmp_json_ld` packet that describes the whole file.
    pub xmp_packet: Extras,
    pub asset_extras: Extras,
    pub root_extras: Extras,
    pub scene_extras: Extras,
    /// Names the data in the file that was not read, so that export can list it as lost.
    pub unread_data: Vec<String>,
}
