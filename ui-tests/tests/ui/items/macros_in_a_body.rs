use ruda::prelude::*;

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[kernel]
fn calls(x: &mut [u32]) {
    x[0] = square!(x[0]);
}

#[kernel]
fn defines(x: &mut [u32]) {
    macro_rules! twice {
        ($x:expr) => {
            $x * 2
        };
    }
    x[0] = twice!(x[0]);
}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    defines::launch(&device, Launch::threads(1), &mut device.zeros::<u32>(1)?)
}
