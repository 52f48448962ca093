use ruda::prelude::*;

#[kernel]
fn broken(names: Vec<u32>, x: &mut [u32]) {
    x[0] = names[0];
}

fn main() -> ruda::Result<()> {
    let device = Device::simulator();
    let mut x = device.zeros::<u32>(1)?;
    println!("{}", broken::ptx(Variant::Checked));
    broken::launch(&device, Launch::threads(1), vec![1], &mut x)
}
