//! Assigns the atoms of a PDB file to models.
//!
//! `MODEL` and `ENDMDL` always separate models. `END` separates either the frames of a trajectory or two concatenated
//! files, such as a receptor and its ligand; a frame is recognized by repeating the atoms before it.

use anyhow::Result;

use super::atom_sites::{AtomSite, AtomSiteCollector};
use crate::scene::{InlineName, Residue};

/// The number of atoms at the start of a segment that are compared with the previous segment.
const PREFIX_LENGTH: usize = 256;

pub struct ModelSplitter<'a> {
    sites: &'a mut AtomSiteCollector,
    /// For a biological assembly file, whose models are the copies of one structure.
    pub merges_models: bool,
    model: i32,
    is_model_empty: bool,
    is_first_segment: bool,
    /// The first atoms since the last `END`, buffered until their model is determined. `None` afterwards.
    pending: Option<Vec<AtomSite>>,
    previous_prefix: Vec<(InlineName<4>, Residue)>,
}

impl<'a> ModelSplitter<'a> {
    pub fn new(sites: &'a mut AtomSiteCollector, merges_models: bool) -> Self {
        let (pending, previous_prefix) = (Some(Vec::new()), Vec::new());
        Self { sites, merges_models, model: 0, is_model_empty: true, is_first_segment: true, pending, previous_prefix }
    }

    /// `None` is an atom record that could not be parsed.
    pub fn add_site(&mut self, site: Option<AtomSite>) -> Result<()> {
        match (site, &mut self.pending) {
            (Some(site), Some(pending)) => {
                pending.push(site);
                if pending.len() == PREFIX_LENGTH { self.flush_pending() } else { Ok(()) }
            }
            (site, _) => {
                self.is_model_empty &= site.is_none();
                self.sites.add_site(site.map(|site| AtomSite { model: self.model, ..site }))
            }
        }
    }

    /// For `MODEL` and `ENDMDL`.
    pub fn end_model(&mut self) -> Result<()> {
        self.flush_pending()?;
        if !self.merges_models {
            self.advance_model();
        }
        Ok(())
    }

    /// For `END` and the end of the file.
    pub fn end_segment(&mut self) -> Result<()> {
        self.flush_pending()?;
        self.pending.get_or_insert_default();
        Ok(())
    }

    fn advance_model(&mut self) {
        if !std::mem::replace(&mut self.is_model_empty, true) {
            self.model = self.model.saturating_add(1);
        }
    }

    fn flush_pending(&mut self) -> Result<()> {
        let Some(pending) = self.pending.take_if(|pending| !pending.is_empty()) else { return Ok(()) };
        let prefix: Vec<_> = pending.iter().map(|site| (site.atom.name, site.residue)).collect();
        if !std::mem::take(&mut self.is_first_segment) {
            if prefix.iter().zip(&self.previous_prefix).all(|(atom, previous)| atom == previous) && !self.merges_models
            {
                self.advance_model();
            } else {
                (self.model, self.sites.is_concatenated) = (0, true);
            }
        }
        self.previous_prefix = prefix;
        pending.into_iter().try_for_each(|site| self.add_site(Some(site)))
    }
}
