//! Wavefront OBJ and MTL.
//!
//! tobj parses the geometry and builds the indexed vertices. It is single-threaded, rejects much of what exporters
//! write, and has no smoothing groups, so the reader wraps it in five stages:
//!
//! 1. [`prescan`] locates and validates the vertex statements, in parallel.
//! 2. [`faces`] groups the faces into batches, and records the node, material and smoothing group of each.
//! 3. [`tobj_input`] collects the statements of a batch for one tobj instance per thread.
//! 4. [`merge`] triangulates and concatenates tobj's meshes in file order.
//! 5. [`assemble`] generates normals, and splits the result by node and material.

mod assemble;
mod back_faces;
mod faces;
mod map_statement;
mod merge;
mod mtl;
mod prescan;
mod syntax;
mod tobj_input;

use std::{
    sync::{Mutex, PoisonError},
    thread,
};

use anyhow::{Context, Result, ensure};

use self::{
    faces::{FaceReader, PerPrimitiveClass},
    merge::{BatchMerger, MergedGeometry},
    mtl::MtlMaterialTable,
    prescan::{ObjPrescan, POSITION},
    tobj_input::TobjInputBuilder,
};
use super::{ImportContext, READER_PANIC_MESSAGE, limits, text};

/// [`FaceReader`] is sequential and does about a fifth of the work, so more threads would only wait for it.
const MAX_THREAD_COUNT: usize = 8;
const MIN_BYTES_PER_THREAD: usize = 1 << 20;

pub fn read_obj(bytes: &[u8], context: &mut ImportContext) -> Result<()> {
    let text = text::decode_text(bytes);
    let prescan = ObjPrescan::scan_text(text.as_bytes(), context)?;
    ensure!(prescan.count_attributes()[POSITION] > 0, "no vertices: no line begins with \"v\"");
    limits::VERTICES.check_count(prescan.count_vertices())?;
    let library = MtlMaterialTable::read_libraries(&prescan, context);
    let mut face_reader = FaceReader::new(&prescan, library, context);
    let geometry = parse_batches(&mut face_reader, &prescan)?;
    assemble::add_to_scene(face_reader.into_assignments(), geometry, prescan.count_vertices(), context)
}

/// Each thread reads the next batch under a lock, then parses it. These are not rayon threads, because reading a batch
/// may open a texture, which uses the rayon pool while the lock is held.
fn parse_batches(face_reader: &mut FaceReader, prescan: &ObjPrescan) -> Result<PerPrimitiveClass<MergedGeometry>> {
    let options = tobj::LoadOptions { single_index: true, ..tobj::LoadOptions::default() };
    let batches = Mutex::new(std::iter::from_fn(|| face_reader.read_batch().transpose()).enumerate());
    let take_batch = || batches.lock().unwrap_or_else(PoisonError::into_inner).next();
    let merger = Mutex::new(BatchMerger::new(prescan));
    let run_worker = || -> Result<()> {
        let mut input_builder = TobjInputBuilder::new(prescan);
        while let Some((batch_index, batch)) = take_batch() {
            let batch = batch?;
            let parsed =
                tobj::load_obj_buf(&mut input_builder.build_input(&batch), &options, |_| Ok(Default::default()));
            let model = parsed.ok().and_then(|(mut models, _)| models.pop()).context(READER_PANIC_MESSAGE)?;
            merger.lock().unwrap_or_else(PoisonError::into_inner).add_batch(batch_index, batch.layout, model.mesh);
        }
        Ok(())
    };
    let max_thread_count = rayon::current_num_threads().min(MAX_THREAD_COUNT);
    let thread_count = (prescan.text.len() / MIN_BYTES_PER_THREAD).clamp(1, max_thread_count);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..thread_count).map(|_| scope.spawn(run_worker)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    Ok(merger.into_inner().unwrap_or_else(PoisonError::into_inner).geometry)
}
