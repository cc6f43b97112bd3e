//! Integration tests of the editor, with real files and background tasks.

mod directory_navigation;
mod editing;
mod fixture;
mod hot_reload;
mod loading;
mod permissions;
mod real_size;
mod saving;
mod selection;
