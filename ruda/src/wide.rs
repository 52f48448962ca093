//! Loads and stores of 4, 8 or 16 bytes as one instruction.
//!
//! The optimiser widens accesses by itself where it can prove their alignment. These do so always,
//! and check the alignment on the device instead.

use bytemuck::Pod;

/// `slice[start..start + N]`, in one load.
///
/// In a kernel, the elements must take 4, 8 or 16 bytes, and it panics unless their address is a
/// multiple of that. A buffer's own start always is.
///
/// ```
/// assert_eq!(ruda::wide::load::<u32, 2>(&[1, 2, 3, 4], 2), [3, 4]);
/// ```
#[track_caller]
pub fn load<T: Pod, const N: usize>(slice: &[T], start: usize) -> [T; N] {
    let elements = &slice[start..][..N];
    std::array::from_fn(|index| elements[index])
}

/// Sets `slice[start..start + N]`, in one store, under the rules of [`load`].
///
/// ```
/// let mut words = [0u32; 4];
/// ruda::wide::store(&mut words, 2, [3, 4]);
/// assert_eq!(words, [0, 0, 3, 4]);
/// ```
#[track_caller]
pub fn store<T: Pod, const N: usize>(slice: &mut [T], start: usize, values: [T; N]) {
    slice[start..][..N].copy_from_slice(&values);
}
