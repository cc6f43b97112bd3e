//! Limits the work in flight, and measures how long the GPU takes for it.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::Result;
use glam::UVec2;

use crate::gl::{Fence, Gl, Query};

/// The CPU records one submission while the GPU executes another. More would only add latency.
const MAX_IN_FLIGHT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum SubmissionMode {
    /// The CPU never waits. Fences track completion, and timer queries give the times.
    Pipelined,
    /// Each submission is waited for and timed by the clock, since a software driver's timer queries are unreliable.
    Synchronous,
}

/// What a submission rendered, which tells its timing's consumer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    Frame {
        size: UVec2,
    },
    Rays {
        pixel_count: u32,
    },
    SelectionOutline,
    /// One of the two frames whose difference is shown.
    AtomComparison {
        index: usize,
    },
    Other,
}

#[derive(Clone, Debug)]
pub struct Timing {
    pub workload: Workload,
    pub total: Duration,
    /// Empty unless they were requested.
    pub passes: Vec<(&'static str, Duration)>,
}

pub struct SubmissionQueue {
    gl: Gl,
    mode: SubmissionMode,
    epoch: Instant,
    times_passes: bool,
    /// Of the submission that is being recorded: its start, and the end of each pass.
    timestamps: Vec<(&'static str, Timestamp)>,
    in_flight: VecDeque<Submission>,
    free_queries: Vec<Query>,
}

struct Submission {
    workload: Workload,
    timestamps: Vec<(&'static str, Timestamp)>,
    fence: Fence,
}

enum Timestamp {
    Gpu(Query),
    Cpu(Duration),
}

impl SubmissionQueue {
    pub fn new(gl: &Gl, mode: SubmissionMode) -> Self {
        let (timestamps, in_flight, free_queries) = Default::default();
        Self { gl: gl.clone(), mode, epoch: Instant::now(), times_passes: false, timestamps, in_flight, free_queries }
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    pub fn is_full(&self) -> bool {
        // A selection outline belongs to the frame before it.
        self.in_flight.iter().filter(|submission| submission.workload != Workload::SelectionOutline).count()
            >= MAX_IN_FLIGHT
    }

    pub fn begin(&mut self, times_passes: bool) -> Result<()> {
        self.timestamps.clear();
        self.times_passes = times_passes;
        self.record_timestamp("")
    }

    /// Attributes the time since the previous pass to `name`.
    pub fn end_pass(&mut self, name: &'static str) -> Result<()> {
        if self.times_passes { self.wait_and_record_timestamp(name) } else { Ok(()) }
    }

    pub fn end(&mut self, workload: Workload) -> Result<()> {
        self.wait_and_record_timestamp("")?;
        let (timestamps, fence) = (std::mem::take(&mut self.timestamps), Fence::new(&self.gl)?);
        self.in_flight.push_back(Submission { workload, timestamps, fence });
        Ok(())
    }

    /// Returns the timing of the oldest submission, if that finishes within `timeout`.
    pub fn poll(&mut self, timeout: Duration) -> Option<Timing> {
        let submission = self.in_flight.pop_front_if(|submission| submission.fence.wait(timeout))?;
        let mut timing = Timing { workload: submission.workload, total: Duration::ZERO, passes: Vec::new() };
        let mut previous = None;
        for (name, timestamp) in submission.timestamps {
            let Some(time) = self.resolve(timestamp) else { continue };
            let elapsed = time.saturating_sub(previous.replace(time).unwrap_or(time));
            timing.total += elapsed;
            match timing.passes.iter_mut().find(|(pass, _)| *pass == name) {
                Some((_, sum)) => *sum += elapsed,
                None if !name.is_empty() => timing.passes.push((name, elapsed)),
                None => {}
            }
        }
        Some(timing)
    }

    fn wait_and_record_timestamp(&mut self, name: &'static str) -> Result<()> {
        if self.mode == SubmissionMode::Synchronous {
            self.gl.finish();
        }
        self.record_timestamp(name)
    }

    fn record_timestamp(&mut self, name: &'static str) -> Result<()> {
        let timestamp = match self.mode {
            SubmissionMode::Synchronous => Timestamp::Cpu(self.epoch.elapsed()),
            SubmissionMode::Pipelined => {
                let query = self.free_queries.pop().map_or_else(|| Query::new(&self.gl), Ok)?;
                query.record_timestamp();
                Timestamp::Gpu(query)
            }
        };
        self.timestamps.push((name, timestamp));
        Ok(())
    }

    fn resolve(&mut self, timestamp: Timestamp) -> Option<Duration> {
        match timestamp {
            Timestamp::Cpu(time) => Some(time),
            Timestamp::Gpu(query) => self.free_queries.push_mut(query).timestamp(),
        }
    }
}
