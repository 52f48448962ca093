//! Layer normalisation and softmax, each one kernel that is generic over `f32` and `bf16`.
//!
//!     cargo run --release --example normalise -- 4096
//!
//! The argument is the number of rows. One block takes each row, and sums in `f32`.

use std::process::ExitCode;

use ruda::prelude::*;
use ruda_examples::{Result, count_argument, exit_code};

const COLUMNS: usize = 1000;

#[device]
const THREADS: usize = 128;

#[device]
const EPSILON: f32 = 1e-5;

#[kernel(block = 128, instances(<f32>, <bf16>))]
fn layernorm<T: Float>(x: &[T], gain: &[T], bias: &[T], y: &mut [T]) {
    let columns = gain.len();
    let start = block_idx().x * columns;
    let row = &x[start..start + columns];
    let mine = || row.iter().skip(thread_idx().x).step_by(THREADS).map(|x| x.to_f32());

    let mean = block::sum(mine().sum::<f32>()) / columns as f32;
    let variance = block::sum(mine().map(|x| (x - mean).powi(2)).sum::<f32>()) / columns as f32;
    let scale = math::rsqrt(variance + EPSILON);
    for i in (thread_idx().x..columns).step_by(THREADS) {
        let normal = (row[i].to_f32() - mean) * scale;
        y[start + i] = T::from_f32(normal.mul_add(gain[i].to_f32(), bias[i].to_f32()));
    }
}

#[kernel(block = 128, instances(<f32>, <bf16>))]
fn softmax<T: Float>(x: &[T], y: &mut [T], columns: usize) {
    let start = block_idx().x * columns;
    let row = &x[start..start + columns];
    let mine = || row.iter().skip(thread_idx().x).step_by(THREADS).map(|x| x.to_f32());

    let top = block::max(mine().fold(f32::NEG_INFINITY, f32::max));
    let total = block::sum(mine().map(|x| (x - top).exp()).sum::<f32>());
    let outputs = y[start..start + columns].iter_mut().skip(thread_idx().x).step_by(THREADS);
    for (y, x) in outputs.zip(mine()) {
        *y = T::from_f32((x - top).exp() / total);
    }
}

fn host_layernorm<T: Float>(row: &[T], gain: &[T], bias: &[T]) -> Vec<f64> {
    let values = || row.iter().map(|x| x.to_f64());
    let mean = values().sum::<f64>() / row.len() as f64;
    let variance = values().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
    let normal = values().map(|x| (x - mean) / (variance + f64::from(EPSILON)).sqrt());
    normal.enumerate().map(|(i, x)| x * gain[i].to_f64() + bias[i].to_f64()).collect()
}

fn host_softmax<T: Float>(row: &[T]) -> Vec<f64> {
    let total: f64 = row.iter().map(|x| x.to_f64().exp()).sum();
    row.iter().map(|x| x.to_f64().exp() / total).collect()
}

/// Errors count against the expected magnitude plus `floor`.
fn check<T: Float>(
    name: &str,
    got: &[T],
    expected: impl Iterator<Item = f64>,
    floor: f64,
) -> Result {
    let errors = got.iter().zip(expected).map(|(y, e)| (y.to_f64() - e).abs() / (e.abs() + floor));
    let worst = errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0);
    let summary = format!("{name} in {} bits: relative error {worst:.1e}", 8 * size_of::<T>());
    if worst <= T::EPSILON.to_f64() / 2.0 + 2e-6 {
        println!("{summary}");
        Ok(())
    } else {
        Err(format!("{summary}, which is more than rounding explains").into())
    }
}

fn run_both<T: Float>(device: &Device, rows: usize) -> Result
where
    layernorm: layernorm_instance<T>,
    softmax: softmax_instance<T>,
{
    let mut random = fastrand::Rng::with_seed(1);
    let mut numbers = |len: usize, low: f32, high: f32| -> Vec<T> {
        (0..len).map(|_| T::from_f32(low + (high - low) * random.f32())).collect()
    };
    let x = numbers(rows * COLUMNS, -3.0, 5.0);
    let (gain, bias) = (numbers(COLUMNS, 0.5, 1.5), numbers(COLUMNS, -1.0, 1.0));
    let (input, shape) = (device.upload(&x)?, Launch::blocks(rows));
    let mut y = device.zeros::<T>(x.len())?;

    let (gains, biases) = (device.upload(&gain)?, device.upload(&bias)?);
    layernorm::launch::<T>(device, shape, &input, &gains, &biases, &mut y)?;
    let expected = x.chunks(COLUMNS).flat_map(|row| host_layernorm(row, &gain, &bias));
    check("layernorm", &y.to_vec()?, expected, 1.0)?;

    softmax::launch::<T>(device, shape, &input, &mut y, COLUMNS)?;
    check("softmax", &y.to_vec()?, x.chunks(COLUMNS).flat_map(host_softmax), 0.0)
}

fn run() -> Result {
    let rows = count_argument("rows", 8, 1 << 18)?;
    let device = Device::auto()?;
    run_both::<f32>(&device, rows)?;
    run_both::<bf16>(&device, rows)
}

fn main() -> ExitCode {
    exit_code(run())
}
