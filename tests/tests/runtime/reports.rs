use ruda::prelude::*;
use ruda::{Error, FaultKind};

use crate::kernels::{SAXPY_LINE, require, saxpy};
use crate::support::*;

#[test]
fn the_report_names_line_thread_and_values_and_the_device_lives_on() -> ruda::Result<()> {
    let device = device();
    let x = device.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = device.zeros::<f32>(4)?;
    let launch_line = line!() + 1;
    saxpy::launch(&device, Launch::threads(y.len()), 2.0, &x, &mut y)?;
    let error = device.synchronize().unwrap_err();

    let (host, kernels) = (file!(), file!().replace("reports", "kernels"));
    let report = format!(
        "\
error: kernel `saxpy` panicked: index out of bounds: the len is 3 but the index is 3
  --> {kernels}:{SAXPY_LINE}:26
   |
{SAXPY_LINE} |         y[i] = a.mul_add(x[i], y[i]);
   |                          ^^^^ read by thread (3, 0, 0) of block (0, 0, 0)
   = 1 thread failed
   = launched at {host}:{launch_line}:5 with grid (1, 1, 1), block (256, 1, 1)"
    );
    assert_eq!(error.to_string(), report);
    assert_eq!(format!("{error:?}"), report);

    let fault = fault::<()>(Err(error));
    let at = fault.location();
    assert_eq!((fault.kind(), fault.kernel()), (FaultKind::OutOfBounds, "saxpy"));
    assert_eq!((at.file(), at.line(), at.column()), (&*kernels, SAXPY_LINE, 26));
    assert_eq!((fault.thread(), fault.block().x), (Dim3 { x: 3, y: 0, z: 0 }, 0));
    assert_eq!((fault.launched_at().line(), fault.is_compiler_bug()), (launch_line, false));

    device.synchronize()?;
    let mut y = device.zeros::<f32>(3)?;
    saxpy::launch(&device, Launch::threads(3), 2.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
    Ok(())
}

const RATIO_LINE: u32 = line!() + 3;
#[device]
fn ratio(a: i32, b: i32) -> i32 {
    a / b
}

#[device]
fn percent(a: i32, b: i32) -> i32 {
    ratio(a, b) * 100
}

#[kernel]
fn percentages(x: &[i32], y: &mut [i32]) {
    let i = global_idx().y * global_dim().x + global_idx().x;
    y[i] = percent(1, x[i]);
}

#[test]
fn a_fault_in_a_helper_shows_the_device_call_stack() -> ruda::Result<()> {
    let device = device();
    let mut divisors = [1; 32];
    divisors[29] = 0;
    let (x, mut y) = (device.upload(&divisors)?, device.zeros(32)?);
    percentages::launch(&device, Launch::new((2, 2), (4, 2)), &x, &mut y)?;
    let fault = fault(y.to_vec());
    assert_eq!(fault.kind(), FaultKind::DivideByZero);
    assert_eq!(
        (fault.thread(), fault.block()),
        (Dim3 { x: 1, y: 1, z: 0 }, Dim3 { x: 1, y: 1, z: 0 })
    );
    let stack: Vec<_> =
        fault.stack().iter().map(|at| (at.function(), at.line() - RATIO_LINE)).collect();
    assert_eq!(stack, [("ratio", 0), ("percent", 5), ("percentages", 11)]);
    assert_says(
        &fault,
        &[
            &format!("= in `ratio`, called from `percent` at {}:{}:5", file!(), RATIO_LINE + 5),
            "= in `percent`, called from `percentages` at",
            "with grid (2, 2, 1), block (4, 2, 1)",
        ],
    );
    Ok(())
}

#[test]
fn the_first_failed_launch_is_reported_and_later_ones_are_counted() -> ruda::Result<()> {
    let device = device();
    require::launch(&device, Launch::new(1, 1), true, 0)?;
    require::launch(&device, Launch::new(3, 50), false, 1)?;
    require::launch(&device, Launch::new(1, 7), false, 2)?;
    require::launch(&device, Launch::new(1, 7), false, 3)?;
    let first = fault(device.synchronize());
    assert_eq!((first.kind(), first.message()), (FaultKind::Panic, "planted 1"));
    assert_says(&first, &["= 150 threads failed", "= 2 launches queued behind it failed too"]);

    require::launch(&device, Launch::new(1, 2), false, 4)?;
    let second = fault(device.synchronize());
    assert_eq!((second.message(), second.failed_threads()), ("planted 4", 2));
    assert!(!second.to_string().contains("behind"));
    device.synchronize()
}

#[kernel]
fn last_writer(y: &mut [u32]) {
    y[0] = thread_idx().x as u32;
}

#[test]
fn a_race_shows_both_threads_and_spoils_its_buffer() -> ruda::Result<()> {
    let device = Device::simulator();
    device.set_checks(Checks::Validate);
    let mut y = device.zeros(1)?;
    last_writer::launch(&device, Launch::new(1, 2), &mut y)?;
    let race = fault(device.synchronize());
    assert_eq!((race.kind(), race.witnesses().len()), (FaultKind::Race, 2));
    assert_ne!(race.witnesses()[0].thread(), race.witnesses()[1].thread());
    assert_eq!(race.to_string().matches("y[0] = thread_idx().x as u32;").count(), 2);
    assert_eq!(fault(y.to_vec()).kind(), FaultKind::Race);
    last_writer::launch(&device, Launch::new(1, 1), &mut y)?;
    assert_eq!(y.to_vec()?, [0]);
    Ok(())
}

#[test]
fn a_fault_that_nobody_collected_is_printed_when_the_device_is_dropped() {
    let errors = in_process(&[], || {
        let (collected, forgotten) = (device(), device());
        require::launch(&collected, Launch::new(1, 1), false, 1).unwrap();
        fault(collected.synchronize());
        require::launch(&forgotten, Launch::new(1, 1), false, 2).unwrap();
    });
    assert_eq!(errors.matches("panicked: planted").count(), 1, "{errors}");
    assert_says(errors, &["error: kernel `require` panicked: planted 2"]);
}

#[test]
fn an_error_crosses_threads_as_a_boxed_error() {
    let boxed: Box<dyn std::error::Error + Send + Sync> =
        device().zeros::<u64>(usize::MAX).unwrap_err().into();
    assert!(matches!(boxed.downcast_ref(), Some(Error::OutOfMemory(_))));
}
