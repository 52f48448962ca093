//! The host's cost of a launch and of a wait, beside the driver's own calls. Needs a GPU.
//!
//! `cargo run --release -p ruda-benches --bin launch`

use std::ffi::CString;
use std::process::Command;
use std::ptr::null_mut;
use std::time::Instant;

use cudarc::driver::{CudaContext, result, sys};
use ruda::prelude::*;
use ruda_benches::Result;

const ROUNDS: usize = 201;
/// Few enough that the driver's queue never fills, so the host's time is all that is measured.
const CALLS: usize = 200;
const LEN: usize = 256;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some("--first-result") {
        return first_result();
    }
    let device = Device::cuda(0)?;
    device.set_checks(Checks::Auto);
    let (x, mut y) = (device.upload(&[1.0; LEN])?, device.zeros(LEN)?);
    // On a stream that the application has a handle to, ruda also looks for a foreign capture.
    let shared = device.stream()?;
    let (mut raw_y, mut shared_y) = (device.upload(&[0.0; LEN])?, shared.zeros(LEN)?);
    let stream = shared.cudarc()?.cu_stream();
    let mut raw_launch = raw_launcher(stream, &x, &mut raw_y)?;
    // SAFETY: `shared` keeps the stream alive.
    let raw_wait = || Ok(unsafe { result::stream::synchronize(stream) }?);
    let mut launch = || Ok(saxpy::launch(&device, Launch::threads(LEN), 2.0, &x, &mut y)?);
    let mut shared_launch =
        || Ok(saxpy::launch(&shared, Launch::threads(LEN), 2.0, &x, &mut shared_y)?);
    let wait = || Ok(device.synchronize()?);

    let mut times: [[Vec<f64>; 2]; 4] = Default::default();
    for _ in 0..ROUNDS {
        times[0][0].push(time(&mut raw_launch)?);
        raw_wait()?;
        times[0][1].push(time(&mut launch)?);
        wait()?;
        times[1][0].push(time(&mut raw_launch)?);
        raw_wait()?;
        times[1][1].push(time(&mut shared_launch)?);
        shared.synchronize()?;
        times[2][0].push(time(|| raw_launch().and_then(|()| raw_wait()))?);
        times[2][1].push(time(|| launch().and_then(|()| wait()))?);
        times[3][0].push(time(raw_wait)?);
        times[3][1].push(time(wait)?);
    }
    drop(raw_launch);
    for (y, series) in [(y, 2), (raw_y, 3), (shared_y, 1)] {
        if y.to_vec()? != [(2 * series * ROUNDS * CALLS) as f32; LEN] {
            return Err("the launches gave wrong results".into());
        }
    }

    println!("{}\n", device.properties().name());
    println!("| call | driver, µs | ruda, µs | ratio |\n|---|---|---|---|");
    let names = [
        "launch",
        "launch, on a stream shared with cudarc",
        "launch and synchronize",
        "synchronize, idle stream",
    ];
    for (name, times) in names.into_iter().zip(times) {
        let [driver, ruda] = times.map(median);
        println!("| {name} | {driver:.3} | {ruda:.3} | {:.2} |", ruda / driver);
    }

    // The kernel is in the driver's cache by now.
    let mut firsts = Vec::new();
    for _ in 0..3 {
        let output = Command::new(std::env::current_exe()?).arg("--first-result").output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        firsts.push(String::from_utf8(output.stdout)?.trim().parse()?);
    }
    println!("\nFrom having a context to the first result: {:.1} ms", median(firsts));
    Ok(())
}

/// Launches the same PTX with `cuLaunchKernel` alone.
fn raw_launcher<'a>(
    stream: sys::CUstream,
    x: &'a Buffer<f32>,
    y: &'a mut Buffer<f32>,
) -> Result<impl FnMut() -> Result<()> + 'a> {
    let ptx = saxpy::ptx(Variant::Unchecked);
    let entry = ptx.split(".entry ").nth(1).and_then(|rest| rest.split('(').next());
    let (ptx, entry) = (CString::new(ptx)?, CString::new(entry.ok_or("no entry")?.trim())?);
    // SAFETY: both strings end in NUL, and the device's context is current.
    let function = unsafe {
        result::module::get_function(result::module::load_data(ptx.as_ptr().cast())?, entry)?
    };
    Ok(move || {
        // The header is read only by a thread that fails.
        let (header, a, slices) =
            ([0u64; 4], 2.0f32, [x.address(), LEN as u64, y.address(), LEN as u64]);
        let [x, x_len, y, y_len] = slices.each_ref().map(|word| std::ptr::from_ref(word).cast());
        let mut params: [*const u8; 6] =
            [header.as_ptr().cast(), (&raw const a).cast(), x, x_len, y, y_len];
        let params = params.as_mut_ptr().cast();
        // SAFETY: these are the kernel's parameters, and both buffers have `LEN` elements.
        let code = unsafe {
            sys::cuLaunchKernel(function, 1, 1, 1, LEN as u32, 1, 1, 0, stream, params, null_mut())
        };
        Ok(code.result()?)
    })
}

fn first_result() -> Result<()> {
    let _context = CudaContext::new(0)?;
    let start = Instant::now();
    let device = Device::cuda(0)?;
    device.set_checks(Checks::Auto);
    let (x, mut y) = (device.upload(&[1.0; LEN])?, device.zeros(LEN)?);
    saxpy::launch(&device, Launch::threads(LEN), 2.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [2.0; LEN]);
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}

/// Microseconds a call.
fn time(mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / CALLS as f64)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
