use ruda::prelude::*;

macro_rules! with_offset {
    ($x:ident, $label:lifetime) => {
        #[kernel]
        fn locals($x: u32, out: &mut [u32]) {
            let value = 1;
            out[0] = $x + value;
        }

        #[kernel]
        fn labels(out: &mut [u32]) {
            $label: loop {
                'search: loop {
                    if out[0] == 0 {
                        break 'search;
                    }
                    break $label;
                }
                out[0] = 1;
            }
        }
    };
}

with_offset!(value, 'search);

fn main() {}
