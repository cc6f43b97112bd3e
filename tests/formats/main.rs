//! Importer and exporter tests, on small files that the tests generate.

mod access;
mod assimp;
mod avif;
mod collada;
mod dxf;
mod fbx;
mod gltf;
mod gzip;
mod heuristics;
mod images;
mod molecule;
mod mtl;
mod obj;
mod off;
mod path_resolution;
mod ply;
mod precision;
mod solid;
mod stl;
pub mod support;
mod threemf;
mod warning_kinds;
mod writing;
