use ruda::Error;
use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

#[test]
fn no_driver() {
    // On a machine with a GPU, hiding it is as near as a test can come.
    let errors = in_process(&[("CUDA_VISIBLE_DEVICES", "-1"), ("RUDA_DEVICE", "")], || {
        let Err(Error::NoDevice(reason)) = Device::cuda(0) else { panic!("no GPU is visible") };
        assert!(reason.contains("libcuda.so.1") || reason.contains("NO_DEVICE"), "{reason}");
        assert_eq!(Device::gpu_count(), 0);
        for device in [device(), device()] {
            let mut y = device.upload(&[1]).unwrap();
            increment::launch(&device, Launch::threads(1), &mut y).unwrap();
            assert_eq!((device.is_simulator(), y.to_vec().unwrap()), (true, vec![2]));
        }
    });
    assert_eq!(errors.matches("using the simulator, because").count(), 1, "{errors}");
}

#[test]
fn a_bad_ordinal_is_an_error() {
    for ordinal in [Device::gpu_count(), 1 << 32, usize::MAX] {
        assert!(matches!(Device::cuda(ordinal), Err(Error::NoDevice(_))));
    }
}

#[kernel(block = (8, 4))]
fn shapes(out: &mut [usize]) {
    if global_idx().x == 0 && global_idx().y == 0 {
        (out[0], out[1], out[2], out[3]) =
            (grid_dim().x, grid_dim().y, block_dim().x, block_dim().y);
    }
}

#[test]
fn shapes_round_up_to_the_kernels_block_or_the_default() -> ruda::Result<()> {
    let device = device();
    let mut out = device.zeros(4)?;
    shapes::launch(&device, Launch::threads((17, 4)), &mut out)?;
    assert_eq!(out.to_vec()?, [3, 1, 8, 4]);
    shapes::launch(&device, Launch::blocks(2), &mut out)?;
    assert_eq!(out.to_vec()?, [2, 1, 8, 4]);

    let launched = |shape| {
        require::launch(&device, shape, true, 0).unwrap();
        let launch = device.last_launch().unwrap();
        format!("{} {}", launch.grid(), launch.block())
    };
    assert_eq!(launched(Launch::threads(257)), "(2, 1, 1) (256, 1, 1)");
    assert_eq!(launched(Launch::threads((17, 1))), "(2, 1, 1) (16, 16, 1)");
    assert_eq!(launched(Launch::blocks((1, 2, 3))), "(1, 2, 3) (16, 16, 1)");
    Ok(())
}

#[test]
fn an_impossible_shape_says_what_was_asked_and_what_is_allowed() -> ruda::Result<()> {
    let device = device();
    let most = device.properties().max_shared_bytes_per_block();
    let cases: [(Launch, &[&str]); 8] = [
        (Launch::new(1, 0), &["(0, 1, 1) has no threads"]),
        (Launch::new(1, (64, 32)), &["2048 threads", "may have 1024"]),
        (Launch::new(1, (usize::MAX, 2)), &["may have 1024"]),
        (Launch::new(1, (1, 1, 65)), &["(1, 1, 65)", "(1024, 1024, 64)"]),
        (Launch::blocks((1, 65536)), &["(1, 65536, 1)", "(2147483647, 65535, 65535)"]),
        (Launch::threads(usize::MAX), &["is past the largest"]),
        (Launch::blocks(1).shared_bytes(most + 1), &[&(most + 1).to_string(), &most.to_string()]),
        (Launch::blocks(1).shared_bytes(usize::MAX), &["dynamic shared memory"]),
    ];
    for (shape, parts) in cases {
        let error = require::launch(&device, shape, false, 0).unwrap_err();
        assert!(matches!(error, Error::Launch(_)), "{error}");
        assert_says(&error, &["kernel `require`"]);
        assert_says(&error, parts);
    }
    let error = shapes::launch(&device, Launch::new(1, 32), &mut device.zeros(4)?).unwrap_err();
    assert_says(error, &["(8, 4, 1)", "(32, 1, 1)"]);
    device.synchronize()
}

#[test]
fn an_empty_grid_does_nothing() -> ruda::Result<()> {
    let device = device();
    for shape in [Launch::threads(0), Launch::blocks((4, 0)), Launch::new((1, 1, 0), 32)] {
        require::launch(&device, shape, false, 0)?;
    }
    device.synchronize()
}

#[test]
fn running_out_of_memory_is_an_error_and_work_goes_on() -> ruda::Result<()> {
    let device = device();
    for len in [1 << 42, usize::MAX / 4 + 2, usize::MAX] {
        assert!(matches!(device.zeros::<u32>(len), Err(Error::OutOfMemory(_))));
    }
    assert_eq!(device.zeros::<u32>(2)?.to_vec()?, [0, 0]);
    Ok(())
}

#[test]
fn another_devices_buffer_is_refused_by_name() -> ruda::Result<()> {
    let (device, other) = (device(), device());
    let (x, mut y) = (other.zeros(1)?, device.zeros(1)?);
    let error = successor::launch(&device, Launch::threads(1), &x, &mut y).unwrap_err();
    assert!(matches!(error, Error::Usage(_)));
    assert_says(error, &["`successor`", "argument `x`", "another device"]);
    assert_says(y.copy_from(&x).unwrap_err(), &["another device"]);
    assert_says(other.fill(&mut y, 1).unwrap_err(), &["another device"]);
    successor::launch(&device.clone(), Launch::threads(1), &device.zeros(1)?, &mut y)
}

#[test]
fn the_simulator_refuses_what_only_a_gpu_has() -> ruda::Result<()> {
    let device = Device::simulator();
    let errors = [
        device.cudarc().unwrap_err(),
        device.free_memory().unwrap_err(),
        device.lend(&device.zeros::<u8>(1)?).unwrap_err(),
        increment::kernel().resources(&device, Variant::Proved).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Unsupported(_))), "{errors:?}");
    Ok(())
}
