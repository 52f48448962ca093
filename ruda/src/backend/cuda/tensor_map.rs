//! Describes a matrix to Hopper's copy engine. The call is looked up by name, because the bindings
//! that cudarc picks beside a CUDA 11 toolkit lack it.

use cudarc::driver::sys::CUresult;

use super::Gpu;
use crate::Result;

#[repr(C, align(128))]
pub(super) struct Map([u64; 16]);

/// `cuTensorMapEncodeTiled`.
pub(super) type Encode = unsafe extern "C" fn(
    map: *mut Map,
    data_type: u32,
    rank: u32,
    address: u64,
    extents: *const u64,
    strides: *const u64,
    tile: *const u32,
    element_strides: *const u32,
    interleave: u32,
    swizzle: u32,
    promotion: u32,
    fill: u32,
) -> CUresult;

const UINT16: u32 = 1;
const UINT32: u32 = 2;
const NOT_INTERLEAVED: u32 = 0;
const SWIZZLE_128_BYTES: u32 = 3;
const PROMOTE_128_BYTES: u32 = 2;
const FILL_WITH_ZEROS: u32 = 0;

impl Gpu {
    /// A dense row-major matrix of 2- or 4-byte elements. Extents are columns first.
    pub fn encode_tensor_map(
        &self,
        address: u64,
        element_bytes: usize,
        extents: [u64; 2],
        tile: [u32; 2],
    ) -> Result<[u64; 16]> {
        // The engine only moves bits, so an integer of the element's size will do.
        let data_type = if element_bytes == 2 { UINT16 } else { UINT32 };
        let mut map = Map([0; 16]);
        // SAFETY: each array has an entry for both dimensions, but for the strides, which leave
        // out the first. The driver writes only `map`.
        self.call("making a tensor map, which needs sm_90,", || unsafe {
            (self.driver.encode_tensor_map)(
                &mut map,
                data_type,
                2,
                address,
                extents.as_ptr(),
                [extents[0] * element_bytes as u64].as_ptr(),
                tile.as_ptr(),
                [1, 1].as_ptr(),
                NOT_INTERLEAVED,
                SWIZZLE_128_BYTES,
                PROMOTE_128_BYTES,
                FILL_WITH_ZEROS,
            )
        })?;
        Ok(map.0)
    }
}
