//! What kernels may use of `bytemuck`.

#[marker] pub trait Zeroable {}
#[marker] pub trait Pod: Copy + Zeroable {}
