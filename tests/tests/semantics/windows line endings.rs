//! Has a byte order mark, carriage returns and tabs, on purpose.
use ruda::prelude::*;

#[kernel]
pub fn größe(länge: &mut [u32]) {
	/* é */	länge[2] = 1;
}
