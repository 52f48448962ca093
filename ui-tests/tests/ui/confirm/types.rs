use ruda::prelude::*;

#[device]
mod defaults {
    pub type Real = f32;
    pub struct Counter;

    impl Counter {
        pub fn count() -> u32 {
            1
        }
    }
}

mod shadowed_alias {
    use crate::defaults::*;

    type Real = f64;

    #[ruda::kernel]
    fn third(x: &mut [f64]) {
        x[0] = (x[0] as Real / 3.0) as f64;
    }
}

mod shadowed_struct {
    use crate::defaults::*;

    struct Counter;

    impl Counter {
        fn count() -> u32 {
            2
        }
    }

    #[ruda::kernel]
    fn count(x: &mut [u32]) {
        x[0] = Counter::count();
    }
}

mod renamed {
    use ruda::bf16 as f16;

    #[ruda::kernel]
    fn round(x: &mut [f32]) {
        x[0] = f16::from_f32(x[0]).to_f32();
    }
}

fn main() {}
