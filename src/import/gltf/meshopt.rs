//! Buffer views compressed with `KHR_meshopt_compression` or its predecessor, `EXT_meshopt_compression`.

use anyhow::{Result, bail, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use meshopt::ffi;

use super::schema::GltfMeshoptCompression;

pub fn decode_buffer_view(encoded: &[u8], view: &GltfMeshoptCompression) -> Result<Vec<u8>> {
    let (count, stride, mode) = (view.count.0, view.byte_stride.0, view.mode.as_str());
    // The library asserts these conditions, which would abort.
    let decoder = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => bail!("meshopt has no mode \"{mode}\" for {count} items of {stride} bytes"),
    };
    let length = count * stride;
    // The decoders and filters require 4-byte alignment.
    let mut words = vec![0_u32; length.div_ceil(4)];
    // The crate's safe wrapper needs the stride at compile time.
    #[expect(unsafe_code)]
    // SAFETY: `words` has `count * stride` aligned bytes, and the decoders bounds-check untrusted input.
    let status = unsafe { decoder(words.as_mut_ptr().cast(), count, stride, encoded.as_ptr(), encoded.len()) };
    ensure!(status == 0, "corrupt meshopt data (status {status})");

    match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", 4..) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        (filter, _) => bail!("meshopt has no filter \"{filter}\" for items of {stride} bytes"),
    }
    Ok(cast_slice(&words)[..length].to_vec())
}
