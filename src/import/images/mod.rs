//! Loads the images of one import. They decode on the thread pool, concurrently with the geometry.

mod avif;
mod budget;
mod cache;
mod dds;
mod decode;
mod extended_tiff;
mod grayscale_exr;
mod high_precision;
mod ktx;
pub mod pixel_analysis;
mod texel_format;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::Result;
pub use budget::ImageMemoryBudget;
use cache::ContentHash;
pub use decode::DecodedImage;
use rustc_hash::FxHashMap;

use super::{WarningKind, panic_guard::catch_reader_panic, source::VirtualFileSystem, warnings::WarningList};
use crate::{
    scene::{ImageFile, ImageId},
    util::{file_system::to_file_name, task::ProgressReporter},
};

#[derive(Clone, PartialEq, Eq, Hash)]
enum ImageOrigin {
    File(PathBuf),
    Embedded(ContentHash),
    Missing(String),
}

struct ImageEntry {
    get_name: String,
    /// `None` for an image that was not found.
    decode_result: Option<Arc<OnceLock<Result<DecodedImage>>>>,
    /// Whether the image is missing or unreadable, and a fallback image is used instead.
    is_replaced: bool,
}

pub struct ImageLoader {
    /// The encoded bytes of embedded and zipped images. `None` if the import options do not request them.
    pub retained_files: Option<Vec<(ImageId, Vec<u8>)>>,
    entries: Vec<ImageEntry>,
    ids: FxHashMap<ImageOrigin, ImageId>,
    budget: Arc<ImageMemoryBudget>,
    progress: ProgressReporter,
}

impl ImageLoader {
    pub fn new(progress: &ProgressReporter) -> Self {
        Self {
            retained_files: None,
            entries: Vec::new(),
            ids: FxHashMap::default(),
            budget: Arc::default(),
            progress: progress.clone(),
        }
    }

    pub fn add_file(&mut self, source: &Arc<VirtualFileSystem>, path: PathBuf) -> ImageId {
        let origin = ImageOrigin::File(path.clone());
        self.retain_file(&origin, || source.is_zipped(&path).then(|| source.read_file(&path).ok()).flatten());
        let source = source.clone();
        self.spawn_decode(origin, to_file_name(&path), move |budget| read_image_file(&source, &path, budget))
    }

    pub fn add_embedded(&mut self, name: &str, bytes: Vec<u8>) -> ImageId {
        let (content_hash, name) = (ContentHash::from_bytes(&bytes), name.to_owned());
        let origin = ImageOrigin::Embedded(content_hash);
        self.retain_file(&origin, || Some(bytes.clone()));
        self.spawn_decode(origin, name.clone(), move |budget| {
            cache::get_or_decode_image(name, None, content_hash, &bytes, budget)
        })
    }

    pub fn add_missing(&mut self, name: &str) -> ImageId {
        self.get_or_add_entry(ImageOrigin::Missing(name.into()), |_| ImageEntry {
            get_name: name.into(),
            decode_result: None,
            is_replaced: false,
        })
    }

    /// Must be called immediately before the entry for `origin` is added.
    fn retain_file(&mut self, origin: &ImageOrigin, bytes: impl FnOnce() -> Option<Vec<u8>>) {
        if let Some(retained_files) = self.retained_files.as_mut().filter(|_| !self.ids.contains_key(origin)) {
            retained_files.extend(bytes().map(|bytes| (ImageId::new(self.entries.len()), bytes)));
        }
    }

    /// `decoded` is the result of [`Self::wait_for_images`].
    pub fn take_files(&mut self, decoded: &[Option<DecodedImage>]) -> Vec<ImageFile> {
        let retained_files = self.retained_files.take().into_iter().flatten();
        retained_files
            .filter_map(|(id, bytes)| Some(ImageFile { image: decoded[id.index()].as_ref()?.image.clone(), bytes }))
            .collect()
    }

    fn get_or_add_entry(&mut self, origin: ImageOrigin, create_entry: impl FnOnce(&Self) -> ImageEntry) -> ImageId {
        if let Some(&id) = self.ids.get(&origin) {
            return id;
        }
        self.entries.push(create_entry(self));
        *self.ids.entry(origin).or_insert(ImageId::new(self.entries.len() - 1))
    }

    fn spawn_decode(
        &mut self,
        origin: ImageOrigin,
        name: String,
        decode: impl FnOnce(&ImageMemoryBudget) -> Result<DecodedImage> + Send + 'static,
    ) -> ImageId {
        self.get_or_add_entry(origin, |images| {
            let decode_result = Arc::new(OnceLock::new());
            let (weak_result, budget, progress) =
                (Arc::downgrade(&decode_result), images.budget.clone(), images.progress.clone());
            rayon::spawn(move || {
                // The upgrade fails if the import has already failed and dropped its entries.
                if let Some(decode_result) = weak_result.upgrade() {
                    decode_result.get_or_init(|| {
                        progress.check_cancelled().and_then(|()| catch_reader_panic(|| decode(&budget)))
                    });
                }
            });
            ImageEntry { get_name: name, decode_result: Some(decode_result), is_replaced: false }
        })
    }

    pub fn get_name(&self, id: ImageId) -> &str {
        &self.entries[id.index()].get_name
    }

    pub fn is_missing(&self, id: ImageId) -> bool {
        self.entries.get(id.index()).is_none_or(|entry| entry.decode_result.is_none())
    }

    /// Blocks until the image has been decoded.
    pub fn is_readable(&self, id: ImageId) -> bool {
        self.entries[id.index()]
            .decode_result
            .as_deref()
            .is_some_and(|decode_result| run_jobs_until_set(decode_result).is_ok())
    }

    pub fn mark_replaced(&mut self, id: ImageId) {
        self.entries[id.index()].is_replaced = true;
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.ids.contains_key(&ImageOrigin::File(path.into()))
    }

    pub fn iter_files(&self) -> impl Iterator<Item = (ImageId, &Path)> {
        self.ids
            .iter()
            .filter_map(|(origin, &id)| if let ImageOrigin::File(path) = origin { Some((id, &**path)) } else { None })
    }

    /// Returns the names as the model file spells them.
    pub fn list_missing_names(&self) -> Vec<String> {
        self.entries
            .iter()
            .filter(|entry| entry.decode_result.is_none() && !entry.is_replaced)
            .map(|entry| entry.get_name.clone())
            .collect()
    }

    /// Blocks until all images are decoded. An item is `None` if its image is missing or unreadable.
    pub fn wait_for_images(&self, warnings: &mut WarningList) -> Result<Vec<Option<DecodedImage>>> {
        let mut images = Vec::new();
        for ImageEntry { get_name: name, decode_result, is_replaced } in &self.entries {
            self.progress
                .report_progress("Decoding images", 0.8 + 0.2 * images.len() as f32 / self.entries.len() as f32)?;
            let decode_result = decode_result.as_deref().map(run_jobs_until_set);
            match decode_result {
                _ if *is_replaced => warnings.add_note(
                    WarningKind::HeuristicApplied,
                    format!("The texture {name} is missing or unreadable, so its fallback image is used."),
                ),
                None => {
                    warnings.add_warning(WarningKind::MissingResource, format!("The texture {name} was not found."))
                }
                Some(Err(error)) => warnings.add_warning(
                    WarningKind::UnreadableResource,
                    format!("The texture {name} cannot be read: {error:#}."),
                ),
                Some(Ok(decoded)) => decoded.warnings.iter().for_each(|warning| {
                    warnings.record_warning(warning.with_text(format!("The texture {name} {warning}.")))
                }),
            }
            images.push(decode_result.and_then(|decode_result| decode_result.as_ref().ok().cloned()));
        }
        Ok(images)
    }
}

/// Runs queued rayon jobs while waiting: an import on a pool thread would otherwise deadlock on its own decode jobs.
fn run_jobs_until_set<T>(cell: &OnceLock<T>) -> &T {
    while cell.get().is_none() && rayon::yield_now() == Some(rayon::Yield::Executed) {}
    cell.wait()
}

pub fn read_image_file(source: &VirtualFileSystem, path: &Path, budget: &ImageMemoryBudget) -> Result<DecodedImage> {
    let bytes = source.read_file(path)?;
    let disk_path = (!source.is_zipped(path)).then(|| path.to_owned());
    cache::get_or_decode_image(to_file_name(path), disk_path, ContentHash::from_bytes(&bytes), &bytes, budget)
}
