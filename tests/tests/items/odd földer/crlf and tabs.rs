use ruda::prelude::*;

#[kernel]
pub fn past_the_end(out: &mut [u32]) {
	let é = 1;	out[é] = 0;
}
