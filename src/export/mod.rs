//! Writes images, movies and models for other programs.

mod contact_sheet;
mod model;
mod movie;
mod output_pattern;
mod protected_paths;
mod staging;
mod still_image;
mod svg;

pub use self::{
    contact_sheet::*, model::*, movie::*, output_pattern::OutputPattern, protected_paths::ProtectedPaths, staging::*,
    still_image::*, svg::*,
};
