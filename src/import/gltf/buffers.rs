//! Buffers, buffer views and the memory budget for the data that is decoded from them.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, Result, ensure};
use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::{
    meshopt, resolve_index,
    schema::{GltfBufferView, GltfRoot, JsonInteger},
};
use crate::import::{ImportContext, ImportError, WarningKind};

/// Accessors can be shared, sparse or compressed, so a small file can request unbounded memory. The budget is this many
/// bytes, plus [`MAX_EXPANSION_RATIO`] times the size of the file and its buffers.
const BASE_BUDGET_BYTES: u64 = 512 << 20;
const MAX_EXPANSION_RATIO: u64 = 128;

/// The bytes, or the load error, which is reported only if the bytes are used.
type BufferResult<'a> = Result<Cow<'a, [u8]>>;

/// The buffers that views reference, by URI. The key of the GLB binary chunk is `None`.
pub type BuffersByUri<'a> = HashMap<Option<&'a str>, BufferResult<'a>>;

pub enum ResourceUri<'a> {
    Data(Vec<u8>),
    File(Cow<'a, str>),
}

impl<'a> ResourceUri<'a> {
    pub fn parse(uri: &'a str) -> Result<Self> {
        const BASE64: GeneralPurpose = GeneralPurpose::new(
            &alphabet::STANDARD,
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        let Some(data) = uri.strip_prefix("data:") else {
            return Ok(Self::File(percent_decode_str(uri).decode_utf8_lossy()));
        };
        let (media_type, payload) = data.split_once(',').context("a data URI has no data")?;
        let payload = Cow::from(percent_decode_str(payload));
        Ok(Self::Data(if media_type.ends_with("base64") {
            BASE64.decode(payload).context("invalid Base64 in a data URI")?
        } else {
            payload.into_owned()
        }))
    }
}

pub fn load_buffers<'a>(root: &'a GltfRoot, binary: Option<&'a [u8]>, context: &mut ImportContext) -> BuffersByUri<'a> {
    let mut load_buffer = |uri: Option<&str>| match uri.map(ResourceUri::parse).transpose()? {
        None => binary.map(Cow::from).context("the binary chunk is missing"),
        Some(ResourceUri::Data(bytes)) => Ok(bytes.into()),
        Some(ResourceUri::File(name)) => {
            context.read_companion(&name).map(Cow::from).with_context(|| format!("cannot read the buffer {name}"))
        }
    };
    let mut buffers = BuffersByUri::new();
    let mut is_visited = vec![false; root.buffers.len()];
    for (JsonInteger(index), ..) in root.buffer_views.iter().map(get_stored_range) {
        if is_visited.get_mut(index).is_some_and(|is_visited| !std::mem::replace(is_visited, true)) {
            let uri = root.buffers[index].uri.as_deref();
            buffers.entry(uri).or_insert_with(|| load_buffer(uri));
        }
    }
    buffers
}

/// Returns the buffer, offset and length of the stored data of `view`: the compressed range if it uses meshopt.
fn get_stored_range(view: &GltfBufferView) -> (JsonInteger, usize, usize) {
    match &view.extensions.meshopt {
        Some(compression) => (compression.buffer, compression.byte_offset.0, compression.byte_length.0),
        None => (view.buffer, view.byte_offset.0, view.byte_length.0),
    }
}

pub struct BufferStorage<'a> {
    pub root: &'a GltfRoot,
    views: Vec<BufferResult<'a>>,
    budget_bytes: u64,
    reserved_bytes: AtomicU64,
}

impl<'a> BufferStorage<'a> {
    pub fn new(root: &'a GltfRoot, buffers: &'a BuffersByUri, file_size: usize) -> Self {
        let size = file_size + buffers.values().flatten().map(|buffer| buffer.len()).sum::<usize>();
        let allowed_bytes = BASE_BUDGET_BYTES + MAX_EXPANSION_RATIO * size as u64;
        let mut storage =
            Self { root, views: Vec::new(), budget_bytes: allowed_bytes, reserved_bytes: AtomicU64::new(0) };
        let buffers_by_index: Vec<_> = root.buffers.iter().map(|buffer| buffers.get(&buffer.uri.as_deref())).collect();
        storage.views = root.buffer_views.par_iter().map(|view| storage.open_view(view, &buffers_by_index)).collect();
        storage
    }

    fn open_view(&self, view: &GltfBufferView, buffers: &[Option<&'a BufferResult>]) -> BufferResult<'a> {
        let (buffer, offset, length) = get_stored_range(view);
        let bytes = borrow_bytes(resolve_index(buffers, buffer, "buffer")?.context("a buffer was not loaded")?)?;
        let stored = bytes.get(offset..).and_then(|tail| tail.get(..length));
        let stored = stored.with_context(|| {
            ImportError::new(
                WarningKind::TruncatedData,
                format!("buffer {} is truncated, or a buffer view exceeds its length", buffer.0),
            )
        })?;
        let Some(compression) = &view.extensions.meshopt else { return Ok(stored.into()) };
        self.reserve_memory(compression.count.0, compression.byte_stride.0)?;
        Ok(meshopt::decode_buffer_view(stored, compression)?.into())
    }

    pub fn get_view(&self, index: JsonInteger) -> Result<&[u8]> {
        borrow_bytes(resolve_index(&self.views, index, "buffer view")?)
    }

    /// Charges `count * item_size` bytes to the budget. Call it before allocating.
    pub fn reserve_memory(&self, count: usize, item_size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(item_size as u64);
        self.reserved_bytes.update(Ordering::Relaxed, Ordering::Relaxed, |reserved| reserved.saturating_add(bytes));
        self.check_budget()
    }

    pub fn get_remaining_budget(&self) -> u64 {
        self.budget_bytes.saturating_sub(self.reserved_bytes.load(Ordering::Relaxed))
    }

    pub fn check_budget(&self) -> Result<()> {
        let is_within_budget = self.reserved_bytes.load(Ordering::Relaxed) <= self.budget_bytes;
        ensure!(
            is_within_budget,
            "the file expands to more than {} MiB, the limit for its size",
            self.budget_bytes >> 20
        );
        Ok(())
    }
}

fn borrow_bytes<'a>(bytes: &'a BufferResult) -> Result<&'a [u8]> {
    bytes.as_deref().map_err(|error| ImportError::from_chain(error).into())
}
