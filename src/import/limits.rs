//! Resource limits for untrusted files. Each is far above real models, and is checked before memory is allocated.

use anyhow::{Result, ensure};

use super::{ImportError, WarningKind};

#[derive(Clone, Copy, Debug)]
pub struct ResourceLimit {
    pub max_count: u64,
    /// The counted items, as a plural noun phrase.
    description: &'static str,
}

const GIB: u64 = 1 << 30;

pub const FILE_BYTES: ResourceLimit = ResourceLimit { max_count: 16 * GIB, description: "bytes in one file" };
/// Per zip entry, compressed buffer or compressed image.
pub const DECOMPRESSED_BYTES: ResourceLimit =
    ResourceLimit { max_count: 4 * GIB, description: "bytes after decompression" };
pub const UNZIPPED_BYTES: ResourceLimit =
    ResourceLimit { max_count: 16 * GIB, description: "bytes extracted from one zip" };
pub const ZIP_ENTRIES: ResourceLimit = ResourceLimit { max_count: 200_000, description: "files in one zip" };
pub const ZIP_NESTING_DEPTH: ResourceLimit = ResourceLimit { max_count: 3, description: "nested zips" };
/// Per file, and therefore also per mesh or attribute.
pub const VERTICES: ResourceLimit = ResourceLimit { max_count: 500_000_000, description: "vertices" };
/// Points, lines and triangles, without instancing.
pub const PRIMITIVES: ResourceLimit = ResourceLimit { max_count: 500_000_000, description: "primitives" };
pub const NODES: ResourceLimit = ResourceLimit { max_count: 5_000_000, description: "nodes" };
pub const NESTING_DEPTH: ResourceLimit = ResourceLimit { max_count: 10_000, description: "levels of nesting" };
pub const INSTANCES: ResourceLimit = ResourceLimit { max_count: 5_000_000, description: "instances" };
pub const INSTANCED_PRIMITIVES: ResourceLimit =
    ResourceLimit { max_count: 4_000_000_000, description: "primitives over all instances" };
/// Per model, without assembly copies.
pub const ATOMS: ResourceLimit = ResourceLimit { max_count: 100_000_000, description: "atoms" };
pub const ASSEMBLED_ATOMS: ResourceLimit =
    ResourceLimit { max_count: 1_000_000_000, description: "atoms in one assembly" };
pub const ASSEMBLY_COPIES: ResourceLimit = ResourceLimit { max_count: 100_000, description: "copies in one assembly" };
pub const ASSEMBLY_GENERATORS: ResourceLimit =
    ResourceLimit { max_count: 2_000, description: "sets of chains in one assembly" };
pub const OPERATOR_FACTORS: ResourceLimit =
    ResourceLimit { max_count: 8, description: "factors in one product of operators" };
pub const ASSEMBLY_TABLE_VALUES: ResourceLimit =
    ResourceLimit { max_count: 5_000_000, description: "values that describe assemblies" };
pub const IMAGE_PIXELS: ResourceLimit =
    ResourceLimit { max_count: 32_768 * 16_384, description: "pixels in one image" };
pub const IMAGE_BYTES: ResourceLimit = ResourceLimit { max_count: 16 * GIB, description: "bytes of decoded images" };

/// The error message for a library that exceeds a memory limit derived from the file size.
pub const MEMORY_LIMIT_MESSAGE: &str =
    "the file needs more memory than the limit for its size, and is probably corrupt";

impl ResourceLimit {
    /// Fails if `count` is negative or exceeds the limit.
    pub fn check_count(self, count: impl TryInto<u64>) -> Result<()> {
        let Self { max_count, description } = self;
        ensure!(
            count.try_into().is_ok_and(|count| count <= max_count),
            ImportError::new(
                WarningKind::UnsupportedFeature,
                format!("the file exceeds the limit of {max_count} {description}")
            )
        );
        Ok(())
    }
}

/// Arrays and nested blocks multiply, so a few hundred bytes can describe millions of nodes.
pub fn compute_placement_limit(file_bytes: u64) -> ResourceLimit {
    ResourceLimit {
        max_count: (250_000 + file_bytes).min(NODES.max_count),
        description: "nodes or instances for a file of this size",
    }
}

/// Rejects a decompression bomb. Real models compress about 10:1; only small, uniform files compress much further.
pub fn check_decompression(compressed_bytes: u64, decompressed_bytes: u64) -> Result<()> {
    const UNCHECKED_BYTES: u64 = GIB / 4;
    const MAX_RATIO: u64 = 200;
    DECOMPRESSED_BYTES.check_count(decompressed_bytes)?;
    ensure!(
        decompressed_bytes <= UNCHECKED_BYTES || decompressed_bytes / MAX_RATIO <= compressed_bytes,
        "the compression ratio exceeds the limit of {MAX_RATIO}:1"
    );
    Ok(())
}
