//! `histogram` again, in another file, further in, and with its helper below it.

pub use inner::histogram;

mod inner {
    use ruda::prelude::*;

    #[kernel(block = 32)]
    pub fn histogram(values: &[u8], bins: &mut [u32]) {
        let bin = bin_of(values[global_idx().x], bins.len());
        atomic::add(&mut bins[bin], 1);
    }

    #[device]
    fn bin_of(value: u8, bins: usize) -> usize {
        value as usize % bins
    }
}
