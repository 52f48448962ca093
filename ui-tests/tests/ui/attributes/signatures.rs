use ruda::prelude::*;

#[kernel]
fn returns(x: &[f32]) -> f32 {
    x[0]
}

#[kernel]
async fn asynchronous() {}

#[kernel]
fn anonymous(_scale: impl Float) {}

#[kernel]
fn unlisted<T: Float, const N: usize>(_x: &[T]) {}

#[kernel(instances(<f32>))]
fn too_few<T: Float, const N: usize>(_x: &[T]) {}

#[kernel(instances(<f32>))]
fn not_generic() {}

#[kernel(instances(<f32>, <f32>))]
fn twice<T: Float>(_x: &[T]) {}

#[kernel(instances(f32))]
fn no_brackets<T: Float>(_x: &[T]) {}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    let x = device.zeros::<f32>(1)?;
    returns::launch(&device, Launch::threads(1), &x)?;
    unlisted::launch::<f32, 4>(&device, Launch::threads(1), &x)
}
