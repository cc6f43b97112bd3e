//! Imports binary and ASCII FBX files through ufbx.

mod animation;
mod conversions;
mod deformers;
mod instances;
mod material;
mod mesh;
mod nodes;
mod texture;

use anyhow::{Result, anyhow};
use ufbx::{AllocatorOpts, ErrorType, ProgressResult, WarningType};

use super::{ImportContext, WarningKind, limits};

/// The fraction of the reported progress that parsing accounts for.
const PARSE_PROGRESS_FRACTION: f32 = 0.7;

pub fn read_fbx(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let memory_limit = UfbxMemoryLimit::from_file_size(bytes.len());
    let file = parse_scene(bytes, memory_limit, context)?;
    report_parser_warnings(&file, context);
    nodes::add_nodes(&file, context)?;
    let morph_bindings = instances::add_mesh_instances(&file, memory_limit, context)?;
    animation::add_animations(&file, &morph_bindings, memory_limit, context)
}

/// The maximum number of bytes that ufbx may allocate for one operation.
#[derive(Clone, Copy)]
struct UfbxMemoryLimit(usize);

impl UfbxMemoryLimit {
    /// The compressed arrays of valid files expand by a factor of a few tens.
    fn from_file_size(byte_count: usize) -> Self {
        Self(byte_count.saturating_mul(100).saturating_add(512 << 20))
    }

    fn to_allocator_options(self) -> AllocatorOpts {
        AllocatorOpts { memory_limit: self.0, ..AllocatorOpts::default() }
    }
}

fn parse_scene(bytes: &[u8], memory_limit: UfbxMemoryLimit, context: &ImportContext) -> Result<ufbx::SceneRoot> {
    let on_progress = |progress: &ufbx::Progress| {
        let fraction = progress.bytes_read as f32 / progress.bytes_total as f32;
        if context.report_progress(PARSE_PROGRESS_FRACTION * fraction).is_ok() {
            ProgressResult::Continue
        } else {
            ProgressResult::Cancel
        }
    };
    let options = ufbx::LoadOpts {
        temp_allocator: memory_limit.to_allocator_options(),
        result_allocator: memory_limit.to_allocator_options(),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: limits::NESTING_DEPTH.max_count as u32,
        progress_cb: ufbx::ProgressCb::Ref(&on_progress),
        // These two modes yield a plain hierarchy, in which a child inherits its parent's full transform.
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        target_camera_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..ufbx::LoadOpts::default()
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    ufbx::load_memory(bytes, options).map_err(|error| anyhow!(describe_error(&error)))
}

fn describe_error(error: &ufbx::Error) -> String {
    match error.type_ {
        ErrorType::Cancelled => "cancelled".into(),
        ErrorType::TruncatedFile => "the file is truncated".into(),
        ErrorType::UnrecognizedFileFormat => "not an FBX file".into(),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => limits::MEMORY_LIMIT_MESSAGE.into(),
        ErrorType::NodeDepthLimit => {
            format!("the node hierarchy exceeds the limit of {} levels of nesting", limits::NESTING_DEPTH.max_count)
        }
        ErrorType::UnsupportedVersion => "unsupported FBX version; export as FBX 2020 or glTF".into(),
        ErrorType::Unknown => "the FBX data is corrupt or truncated".into(),
        _ => format!("the FBX data is corrupt: {}", error.description),
    }
}

fn report_parser_warnings(file: &ufbx::Scene, context: &mut ImportContext) {
    for warning in &file.metadata.warnings {
        if !matches!(warning.type_, WarningType::BadUnicode | WarningType::DuplicateConnection) {
            context.add_warning(
                WarningKind::CorruptData,
                format!("Invalid FBX data was repaired: {}.", warning.description),
            );
        }
    }
}
