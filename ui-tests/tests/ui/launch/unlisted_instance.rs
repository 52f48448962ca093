use ruda::prelude::*;

#[kernel(instances(<f32, 16>, <f16, 32>))]
fn fill<T: Float, const N: usize>(x: &mut [T]) {
    x[N] = T::ONE;
}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    let mut x = device.zeros::<f64>(1)?;
    fill::launch::<f64, 8>(&device, Launch::threads(1), &mut x)
}
