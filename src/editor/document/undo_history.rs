//! Undo and redo stacks of snapshots.

use std::collections::VecDeque;

const MAX_STEP_COUNT: usize = 500;

pub struct UndoHistory<T> {
    undo_stack: VecDeque<T>,
    redo_stack: Vec<T>,
    is_step_open: bool,
    revision: u64,
}

impl<T> Default for UndoHistory<T> {
    fn default() -> Self {
        Self { undo_stack: VecDeque::new(), redo_stack: Vec::new(), is_step_open: false, revision: 0 }
    }
}

impl<T> UndoHistory<T> {
    /// Records `previous`, the state before a change. Changes merge into one step until [`Self::end_step`].
    pub fn record_snapshot(&mut self, previous: T) {
        self.revision += 1;
        if !std::mem::replace(&mut self.is_step_open, true) {
            self.redo_stack.clear();
            self.undo_stack.push_back(previous);
            if self.undo_stack.len() > MAX_STEP_COUNT {
                self.undo_stack.pop_front();
            }
        }
    }

    pub fn end_step(&mut self) {
        self.is_step_open = false;
    }

    /// Increases whenever the current state may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn clear(&mut self) {
        *self = Self { revision: self.revision + 1, ..Self::default() };
    }

    /// Returns every snapshot, for applying a change that must not be undoable.
    pub fn amend_snapshots(&mut self) -> impl Iterator<Item = &mut T> {
        self.revision += 1;
        self.undo_stack.iter_mut().chain(&mut self.redo_stack)
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub fn undo_step(&mut self, current: &mut T) {
        self.end_step();
        self.revision += 1;
        self.redo_stack.extend(self.undo_stack.pop_back().map(|previous| std::mem::replace(current, previous)));
    }

    pub fn redo_step(&mut self, current: &mut T) {
        self.end_step();
        self.revision += 1;
        self.undo_stack.extend(self.redo_stack.pop().map(|next| std::mem::replace(current, next)));
    }
}
