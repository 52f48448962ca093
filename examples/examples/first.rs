//! A right result, then a fault report, then a right result again on the same device.
//!
//!     cargo run --example first

use ruda::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

fn main() -> ruda::Result<()> {
    let device = Device::auto()?;
    let x = device.upload(&[1.0f32, 2.0, 3.0])?;

    let mut y = device.upload(&[10.0f32, 20.0, 30.0])?;
    saxpy::launch(&device, Launch::threads(y.len()), 2.0, &x, &mut y)?;
    println!("2x + y = {:?}", y.to_vec()?);
    assert_eq!(y.to_vec()?, [12.0, 24.0, 36.0]);

    println!("\nNow on purpose with a `y` that is longer than `x`:\n");
    let mut longer = device.zeros::<f32>(4)?;
    saxpy::launch(&device, Launch::threads(longer.len()), 2.0, &x, &mut longer)?;
    let report = device.synchronize().expect_err("thread 3 reads past the end of `x`");
    println!("{report}");

    saxpy::launch(&device, Launch::threads(y.len()), -2.0, &x, &mut y)?;
    println!("\nThe device still works: y - 2x = {:?}", y.to_vec()?);
    assert_eq!(y.to_vec()?, [10.0, 20.0, 30.0]);
    Ok(())
}
