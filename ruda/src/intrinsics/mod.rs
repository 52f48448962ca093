//! What kernels call, as the host sees it.
