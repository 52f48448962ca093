use ruda::Error;
use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

/// Keeps 120 values live across a loop.
#[device]
fn churn(turns: u32, x: &[f32]) -> f32 {
    let mut live = [0.0f32; 120];
    #[unroll]
    for i in 0..120 {
        live[i] = 2.0 * x[i];
    }
    for _ in 0..turns {
        #[unroll]
        for i in 0..120 {
            live[i] = live[i].mul_add(live[(i + 1) % 120], 1.0);
        }
    }
    live[0]
}

#[kernel]
fn hungry(turns: u32, x: &[f32], y: &mut [f32]) {
    y[thread_idx().x] = churn(turns, x) + thread_idx().x as f32;
}

#[kernel(block = 1024)]
fn squeezed(turns: u32, x: &[f32], y: &mut [f32]) {
    y[thread_idx().x] = churn(turns, x);
}

#[kernel]
fn tabulate(x: &[u32], y: &mut [u32]) {
    let mut counts = [0; 201];
    for &value in x {
        counts[value as usize] += 1;
    }
    y[0] = counts[y[1] as usize];
}

#[test]
#[ignore = "needs a GPU"]
fn too_many_resources() -> ruda::Result<()> {
    let device = gpu();
    let (x, mut y) = (device.zeros(120)?, device.zeros(1024)?);
    let error = hungry::launch(&device, Launch::new(1, 1024), 1, &x, &mut y).unwrap_err();
    assert!(matches!(error, Error::Launch(_)));
    hungry::launch(&device, Launch::new(1, 256), 1, &x, &mut y)?;
    assert_eq!(y.to_vec()?[255], 256.0);

    let needs = hungry::kernel().resources(&device, device.last_launch().unwrap().variant())?;
    let (allowed, registers) = (needs.max_threads_per_block(), needs.registers());
    assert!(registers >= 120 && hungry::kernel().suggested_block(&device, 0)?.x <= allowed);
    assert_says(
        error,
        &[
            "`hungry`",
            "1024 threads",
            &format!("at most {allowed}"),
            &format!("{registers} registers"),
        ],
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn resources_show_spills_and_occupancy() -> ruda::Result<()> {
    let device = gpu();
    let spilled = squeezed::kernel().resources(&device, Variant::Proved)?;
    assert!(
        spilled.registers() <= 64 && spilled.spill_bytes() > 0 && spilled.local_bytes() > 0,
        "{spilled}"
    );
    let indexed = tabulate::kernel().resources(&device, Variant::Proved)?;
    assert!(indexed.local_bytes() >= 804 && indexed.spill_bytes() == 0, "{indexed}");
    let light = saxpy::kernel().resources(&device, Variant::Proved)?;
    assert_eq!((light.spill_bytes(), light.local_bytes(), light.shared_bytes()), (0, 0, 0));
    assert!(light.occupancy(256, 0)? > light.occupancy(256, 60 << 10)?);
    assert_eq!(light.occupancy(2048, 0)?, 0.0);
    Ok(())
}

#[kernel]
fn far_end(y: &mut [usize]) {
    let scratch = dynamic_shared::<u32>();
    let last = scratch.len().max(1) - 1;
    scratch[last] = 7;
    y[0] = last + scratch[last] as usize;
}

#[test]
fn all_of_the_dynamic_shared_memory_needs_no_opting_in() -> ruda::Result<()> {
    let device = device();
    let (most, mut y) = (device.properties().max_shared_bytes_per_block(), device.zeros(1)?);
    far_end::launch(&device, Launch::new(1, 1).shared_bytes(most), &mut y)?;
    assert_eq!(y.to_vec()?, [most / 4 + 6]);
    far_end::launch(&device, Launch::new(1, 1), &mut y)?;
    assert_says(fault(y.to_vec()), &["help: `dynamic_shared` is empty unless"]);
    assert!(matches!(far_end::kernel().suggested_block(&device, most + 1), Err(Error::Launch(_))));
    assert_eq!(squeezed::kernel().suggested_block(&device, 0)?.x, 1024);
    Ok(())
}

#[device]
fn mark(y: &mut [u32], index: usize) {
    y[index] = 1;
}

#[kernel]
fn wild(index: usize, y: &mut [u32]) {
    mark(y, index);
}

#[test]
#[ignore = "needs a GPU"]
fn a_hardware_fault_names_the_recent_launches() {
    in_process(&[("RUDA_CHECKS", "auto")], || {
        let device = gpu();
        let mut y = device.zeros(1).unwrap();
        increment::launch(&device, Launch::new(1, 1), &mut y).unwrap();
        // SAFETY: not met, on purpose. The address is unmapped, and the process is this test's own.
        unsafe { wild::launch_unchecked(&device, Launch::new(1, 1), 1 << 44, &mut y).unwrap() };
        for error in [device.synchronize().unwrap_err(), device.zeros::<u8>(1).unwrap_err()] {
            assert!(matches!(error, Error::ContextLost(_)), "{error}");
            let latest = format!("latest launch: `wild` (Unchecked) at {}", file!());
            assert_says(error, &[&latest, "`increment`", "must restart", "RUDA_CHECKS=validate"]);
        }
    });
}
