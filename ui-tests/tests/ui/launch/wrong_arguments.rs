use ruda::prelude::*;

#[kernel]
fn scale(factor: f32, x: &mut [f32]) {
    x[0] *= factor;
}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    let mut x = device.zeros::<f32>(1)?;
    scale::launch(&device, Launch::threads(1), 2.5, &mut x)?;
    scale::launch(&device, Launch::threads(1), &mut x, 2.5)?;
    scale::launch(&device, Launch::threads(1), 2.5)
}
