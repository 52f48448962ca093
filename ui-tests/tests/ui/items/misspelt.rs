use ruda::prelude::*;

#[device]
fn helper(x: u32) -> u32 {
    x
}

#[kernel]
fn typo(x: &mut [u32]) {
    x[0] = helpr(1);
}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    typo::launch(&device, Launch::threads(1), &mut device.zeros::<u32>(1)?)
}
