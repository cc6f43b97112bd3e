//! The last stage of `render`: encodes frames, moves the files to their destinations, and reports failures.

use std::{path::PathBuf, sync::mpsc::Receiver};

use anyhow::{Context, Result};
use glam::UVec2;
use tempfile::TempPath;

use super::{job::RenderJob, output_names::OutputNames};
use crate::{
    capture::FrameStream,
    export::{
        ContactSheet, OutputPattern, ProtectedPaths, StagingDirectory, commit_file, create_thumbnail, save_image,
    },
    util::{file_system::resolve_path, task::ProgressReporter},
};

/// The frames of one input group, which arrive as they are rendered.
pub struct PendingOutput {
    pub frames: FrameStream,
    /// Every file that was read for them.
    pub source_paths: Vec<PathBuf>,
}

/// Never replaces an input, a texture or another output of the same job.
pub struct OutputWriter<'a> {
    pub staging: StagingDirectory,
    job: &'a RenderJob,
    names: OutputNames,
    protected_paths: ProtectedPaths,
    contact_sheet: Option<ContactSheet>,
}

impl<'a> OutputWriter<'a> {
    pub fn new(job: &'a RenderJob, image_size: UVec2) -> Result<Self> {
        let names = OutputNames::from_paths(job.input_groups.iter().map(|paths| &*paths[0]));
        let labels = (0..job.input_groups.len()).map(|index| names.get_name(index).to_string_lossy().into_owned());
        let contact_sheet =
            job.contact_sheet_path.as_ref().map(|_| ContactSheet::new(labels, image_size)).transpose()?;
        let output_path = job.output_pattern.as_ref().map(OutputPattern::to_unexpanded_path);
        let destination = output_path.or(job.contact_sheet_path.clone()).context("no output is specified")?;
        let staging = StagingDirectory::create_near(&destination)?;
        let mut protected_paths = ProtectedPaths::default();
        protected_paths.add_paths(job.input_groups.iter().flatten());
        Ok(Self { staging, job, names, protected_paths, contact_sheet })
    }

    /// `outputs` has one item for each of the job's input groups. Returns whether everything was written.
    pub fn write_outputs(mut self, outputs: Receiver<Result<PendingOutput>>) -> bool {
        let mut has_succeeded = true;
        let mut log_failure = |result: Result<()>| {
            has_succeeded &= result.inspect_err(|error| log::error!("{error:#}")).is_ok();
        };
        let mut deferred = Vec::new();
        for (index, output) in outputs.into_iter().enumerate() {
            match output.and_then(|output| self.encode_output(index, output)) {
                // An existing file may be a texture of a model that is not loaded yet.
                Ok(files) if self.expand_paths(index, files.len()).iter().any(|path| resolve_path(path).exists()) => {
                    deferred.push((index, files));
                }
                result => log_failure(result.and_then(|files| self.commit_files(index, files))),
            }
        }
        for (index, files) in deferred {
            log_failure(self.commit_files(index, files));
        }
        log_failure(self.write_contact_sheet());
        has_succeeded
    }

    /// Returns the staged files, of which there are none if the job writes only a contact sheet.
    fn encode_output(&mut self, index: usize, output: PendingOutput) -> Result<Vec<TempPath>> {
        let PendingOutput { mut frames, source_paths } = output;
        self.protected_paths.add_paths(source_paths);
        let first_frame = frames.next().context("the renderer stopped")??;
        if let Some(sheet) = &mut self.contact_sheet {
            sheet.set_thumbnail(index, &create_thumbnail(&first_frame, sheet.cell_size()));
        }
        let Some(first_path) = self.expand_paths(index, 1).pop() else { return Ok(Vec::new()) };
        let encoder = frames.encoder;
        encoder
            .encode_frames([Ok(first_frame)].into_iter().chain(frames), &self.staging, &ProgressReporter::default())
            .with_context(|| format!("cannot write {}", first_path.display()))
    }

    /// Moves the staged `files` of the input group at `index` to their destinations. If one of those is protected and
    /// the pattern has `{model}`, the model's name gets a numeric suffix.
    pub fn commit_files(&mut self, index: usize, files: Vec<TempPath>) -> Result<()> {
        let mut paths = self.expand_paths(index, files.len());
        while let Some(conflict) = paths.iter().find(|path| self.protected_paths.contains(path)).cloned() {
            if !self.job.output_pattern.as_ref().is_some_and(OutputPattern::has_model_placeholder) {
                return self.protected_paths.ensure_writable(&conflict);
            }
            self.names.append_number(index);
            paths = self.expand_paths(index, files.len());
            log::warn!("{} is a texture or another output, so {} is written", conflict.display(), paths[0].display());
        }
        for (file, path) in files.into_iter().zip(&paths) {
            commit_file(file, path)?;
            self.protected_paths.add_paths([path]);
        }
        Ok(())
    }

    /// Returns no paths if the job has no output pattern.
    fn expand_paths(&self, index: usize, file_count: usize) -> Vec<PathBuf> {
        let Some(pattern) = &self.job.output_pattern else { return Vec::new() };
        (0..file_count as u32).map(|frame_index| pattern.expand_path(self.names.get_name(index), frame_index)).collect()
    }

    fn write_contact_sheet(self) -> Result<()> {
        let Some((sheet, path)) = self.contact_sheet.zip(self.job.contact_sheet_path.as_ref()) else { return Ok(()) };
        self.protected_paths.ensure_writable(path)?;
        save_image(&sheet.into_image(), path)
    }
}
