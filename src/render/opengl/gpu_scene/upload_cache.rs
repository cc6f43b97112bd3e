//! GPU copies of shared data: uploaded once, and deleted with their last user.

use std::{
    cell::RefCell,
    hash::Hash,
    ops::Deref,
    rc::{Rc, Weak},
    sync::Arc,
};

use anyhow::Result;
use rustc_hash::FxHashMap;

pub struct Uploaded<Source, Resource> {
    resource: Resource,
    /// Held so that no other source can take its address, which is the cache key.
    pub source: Arc<Source>,
}

impl<Source, Resource> Deref for Uploaded<Source, Resource> {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

/// A source may have several resources, which `Variant` distinguishes.
pub struct UploadCache<Source, Variant, Resource>(RefCell<Entries<Source, Variant, Resource>>);

type Entries<Source, Variant, Resource> = FxHashMap<(*const Source, Variant), Weak<Uploaded<Source, Resource>>>;

impl<Source, Variant, Resource> Default for UploadCache<Source, Variant, Resource> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<Source, Variant: Copy + Hash + Eq, Resource> UploadCache<Source, Variant, Resource> {
    pub fn get(&self, source: &Arc<Source>, variant: Variant) -> Option<Rc<Uploaded<Source, Resource>>> {
        self.0.borrow().get(&(Arc::as_ptr(source), variant))?.upgrade()
    }

    pub fn insert(&self, source: &Arc<Source>, variant: Variant, resource: Resource) -> Rc<Uploaded<Source, Resource>> {
        let (uploaded, mut entries) = (Rc::new(Uploaded { resource, source: source.clone() }), self.0.borrow_mut());
        // Dead entries are removed instead of growing the table, so their cost is amortized.
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
            let live_count = entries.len();
            entries.reserve(live_count);
        }
        entries.insert((Arc::as_ptr(source), variant), Rc::downgrade(&uploaded));
        uploaded
    }

    pub async fn get_or_upload(
        &self,
        source: &Arc<Source>,
        variant: Variant,
        upload: impl Future<Output = Result<Resource>>,
    ) -> Result<Rc<Uploaded<Source, Resource>>> {
        match self.get(source, variant) {
            Some(uploaded) => Ok(uploaded),
            None => Ok(self.insert(source, variant, upload.await?)),
        }
    }
}
