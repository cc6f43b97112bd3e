//! Draw commands that the CPU has built, submitted in bursts.
//!
//! llvmpipe otherwise sets up every triangle on one thread, and keeps them all, before its other threads rasterize any.

use std::{cell::Cell, ops::Range, rc::Rc, time::Duration};

use anyhow::Result;

use super::cluster_culling::VisibleCluster;
use crate::{
    gl::{Buffer, DrawCommand, Fence, Gl, IndirectDraw},
    render::opengl::gpu_scene::{DrawList, DrawSet, OptionalDrawList},
};

/// The number of indices after which the driver is told to start on what it has.
const BURST_INDEX_COUNT: usize = 48_000;

pub struct BurstDrawList {
    gl: Gl,
    commands: Buffer,
    /// Replaces the draw set's own.
    index_buffer: Option<Buffer>,
    command_ranges: Vec<Range<u32>>,
    /// For each command, whether it ends a burst.
    ends_burst: Vec<bool>,
    previous_burst: Cell<Option<Fence>>,
}

/// `clusters` are in the order of the batches. Their ranges are into `indices`, if that is given.
pub fn build_draw_list<'a>(
    gl: &Gl,
    set: &DrawSet,
    clusters: impl IntoIterator<Item = &'a VisibleCluster>,
    indices: Option<&[u32]>,
) -> Result<OptionalDrawList> {
    let (mut commands, mut ends_burst) = (Vec::<DrawCommand>::new(), Vec::new());
    let (mut command_ranges, mut burst_length) = (vec![0..0; set.batches.len()], 0);
    for cluster in clusters {
        let (instance, range) =
            (&set.instances[cluster.instance_index as usize], &mut command_ranges[cluster.batch_index as usize]);
        let mut command =
            instance.draw_command(cluster.instance_index, set.find_mesh(instance), cluster.indices.clone());
        if indices.is_some() {
            command.first_index = cluster.indices.start;
        }
        if range.start == range.end {
            range.start = commands.len() as u32;
        }
        if burst_length == 0 || !commands[range.start as usize..].last_mut().is_some_and(|last| last.try_merge(command))
        {
            commands.push(command);
            ends_burst.push(false);
        }
        range.end = commands.len() as u32;
        burst_length += cluster.indices.len();
        if burst_length >= BURST_INDEX_COUNT {
            (ends_burst[commands.len() - 1], burst_length) = (true, 0);
        }
    }
    if commands.is_empty() {
        return Ok(None);
    }
    Ok(Some(Rc::new(BurstDrawList {
        gl: gl.clone(),
        commands: Buffer::new(gl, &commands)?,
        index_buffer: indices.map(|indices| Buffer::new(gl, indices)).transpose()?,
        command_ranges,
        ends_burst,
        previous_burst: Cell::new(None),
    })))
}

impl DrawList for BurstDrawList {
    fn has_commands(&self, batch_index: usize) -> bool {
        !self.command_ranges[batch_index].is_empty()
    }

    fn draw(&self, set: &DrawSet, batch_index: usize) {
        let Range { mut start, end } = self.command_ranges[batch_index];
        for burst in self.ends_burst[start as usize..end as usize].split_inclusive(|&ends_burst| ends_burst) {
            set.vertex_array.draw_indirect(IndirectDraw {
                primitive: set.geometry.primitive,
                indices: self.index_buffer.as_ref().or(set.geometry.index_buffer.as_ref()),
                commands: &self.commands,
                command_range: start..start + burst.len() as u32,
                command_count: None,
            });
            start += burst.len() as u32;
            if burst.ends_with(&[true]) {
                // Waiting for the burst before bounds the memory of the triangles that are queued.
                self.previous_burst.replace(Fence::new(&self.gl).ok()).map(|fence| fence.wait(Duration::from_secs(1)));
            }
        }
    }
}
