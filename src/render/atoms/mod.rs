//! Atoms in view space, and a CPU ray caster for them. Both back ends use these.

pub mod tiles;
mod view_space;

pub use self::view_space::ViewSpaceAtomBatch;
