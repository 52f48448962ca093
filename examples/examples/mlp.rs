//! Trains a small network with cuBLAS products and ruda kernels on the same buffers. One step is
//! captured as a graph and replayed, and the loss is checked against the same training on the host.
//! Needs a GPU and cuBLAS.
//!
//! `cargo run --release --example mlp`

use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use ruda::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BATCH: usize = 256;
const INPUTS: usize = 4;
const HIDDEN: usize = 64;
const RATE: f32 = 0.05;
const STEPS: usize = 500;

/// Adds each column's bias and applies ReLU.
#[kernel]
fn activate(bias: &[f32], hidden: &mut [f32]) {
    let i = global_idx().x;
    if i < hidden.len() {
        hidden[i] = (hidden[i] + bias[i % bias.len()]).max(0.0);
    }
}

/// Turns predictions into the gradient of their mean squared error, and stores that error.
#[kernel(block = 256)]
fn squared_error(targets: &[f32], predictions: &mut [f32], loss: &mut [f32]) {
    let (i, count) = (thread_idx().x, targets.len() as f32);
    let error = predictions[i] - targets[i];
    predictions[i] = 2.0 * error / count;
    let total = block::sum(error * error);
    if i == 0 {
        loss[0] = total / count;
    }
}

/// Passes the gradient back through ReLU, and steps the bias. One thread takes one column.
#[kernel]
fn deactivate(rate: f32, hidden: &[f32], gradient: &mut [f32], bias: &mut [f32]) {
    let (column, width) = (global_idx().x, bias.len());
    if column < width {
        let mut sum = 0.0;
        for i in (column..hidden.len()).step_by(width) {
            if hidden[i] <= 0.0 {
                gradient[i] = 0.0;
            }
            sum += gradient[i];
        }
        bias[column] -= rate * sum;
    }
}

#[kernel]
fn descend(rate: f32, gradient: &[f32], weights: &mut [f32]) {
    let i = global_idx().x;
    if i < weights.len() {
        weights[i] -= rate * gradient[i];
    }
}

/// A row-major operand of a product, as it is stored or transposed.
#[derive(Clone, Copy)]
enum Factor<'a> {
    Plain(&'a Buffer<f32>),
    Transposed(&'a Buffer<f32>),
}
use Factor::{Plain, Transposed};

/// `c = a b`, where `a` is `m` by `k` and `b` is `k` by `n`.
fn product(
    (stream, blas): (&Stream, &CudaBlas),
    [m, k, n]: [usize; 3],
    a: Factor,
    b: Factor,
    c: &mut Buffer<f32>,
) -> Result<()> {
    let describe = |factor, rows: usize, columns: usize| match factor {
        Plain(buffer) => (buffer, CUBLAS_OP_N, columns as i32),
        Transposed(buffer) => (buffer, CUBLAS_OP_T, rows as i32),
    };
    // cuBLAS is column-major, so it is asked for the transpose: `b` goes first.
    let ((a, transb, ldb), (b, transa, lda)) = (describe(a, m, k), describe(b, k, n));
    assert_eq!([a.len(), b.len(), c.len()], [m * k, k * n, m * n]);
    let (m, n, k) = (n as i32, m as i32, k as i32);
    let config = GemmConfig { transa, transb, m, n, k, alpha: 1.0, lda, ldb, beta: 0.0, ldc: m };
    // SAFETY: the buffers have the sizes that `config` describes.
    unsafe { blas.gemm(config, &stream.lend(b)?, &stream.lend(a)?, &mut stream.lend_mut(c)?)? };
    Ok(())
}

struct Problem {
    inputs: Vec<f32>,
    targets: Vec<f32>,
    first: Vec<f32>,
    second: Vec<f32>,
}

impl Problem {
    fn new() -> Problem {
        let mut random = fastrand::Rng::with_seed(1);
        let mut uniform = |len, scale: f32| -> Vec<f32> {
            (0..len).map(|_| (2.0 * random.f32() - 1.0) * scale).collect()
        };
        let inputs = uniform(BATCH * INPUTS, 1.0);
        let targets = inputs.chunks(INPUTS).map(|x| (2.0 * x[0]).sin() + x[1] * x[2] - x[3].abs());
        let (first, second) = (uniform(INPUTS * HIDDEN, 0.5), uniform(HIDDEN, 0.125));
        Problem { targets: targets.collect(), inputs, first, second }
    }
}

/// The loss at every hundredth step, from the first.
fn train_on_gpu(device: &Device, problem: &Problem) -> Result<Vec<f32>> {
    // SAFETY: this only loads the library, whose absence would make cudarc panic.
    if !unsafe { cudarc::cublas::sys::is_culib_present() } {
        return Err("cuBLAS cannot be loaded; install it, or put it on LD_LIBRARY_PATH".into());
    }
    let blas = CudaBlas::new(device.cudarc()?.clone())?;
    let on: (&Stream, _) = (device, &blas);
    let (x, targets) = (device.upload(&problem.inputs)?, device.upload(&problem.targets)?);
    let (mut w1, mut w2) = (device.upload(&problem.first)?, device.upload(&problem.second)?);
    let (mut dw1, mut dw2) = (device.zeros(w1.len())?, device.zeros(w2.len())?);
    let (mut h, mut dh) = (device.zeros(BATCH * HIDDEN)?, device.zeros(BATCH * HIDDEN)?);
    let (mut bias, mut y, mut loss) =
        (device.zeros(HIDDEN)?, device.zeros(BATCH)?, device.zeros(1)?);

    let step = device.capture(|| -> Result<()> {
        product(on, [BATCH, INPUTS, HIDDEN], Plain(&x), Plain(&w1), &mut h)?;
        activate::launch(device, Launch::threads(h.len()), &bias, &mut h)?;
        product(on, [BATCH, HIDDEN, 1], Plain(&h), Plain(&w2), &mut y)?;
        squared_error::launch(device, Launch::new(1, BATCH), &targets, &mut y, &mut loss)?;

        product(on, [HIDDEN, BATCH, 1], Transposed(&h), Plain(&y), &mut dw2)?;
        product(on, [BATCH, 1, HIDDEN], Plain(&y), Transposed(&w2), &mut dh)?;
        deactivate::launch(device, Launch::threads(HIDDEN), RATE, &h, &mut dh, &mut bias)?;
        product(on, [INPUTS, BATCH, HIDDEN], Transposed(&x), Plain(&dh), &mut dw1)?;
        descend::launch(device, Launch::threads(w1.len()), RATE, &dw1, &mut w1)?;
        Ok(descend::launch(device, Launch::threads(w2.len()), RATE, &dw2, &mut w2)?)
    })?;

    let mut losses = Vec::new();
    for index in 0..=STEPS {
        step.replay()?;
        if index % 100 == 0 {
            losses.extend(loss.to_vec()?);
        }
    }
    Ok(losses)
}

/// The same in `f64`, one sample at a time.
fn train_on_host(problem: &Problem) -> Vec<f64> {
    let widen = |values: &[f32]| -> Vec<f64> { values.iter().map(|&value| value.into()).collect() };
    let (inputs, targets) = (widen(&problem.inputs), widen(&problem.targets));
    let mut model = (widen(&problem.first), widen(&problem.second), [0.0; HIDDEN]);
    let losses = (0..=STEPS).map(|_| {
        let ((w1, w2, bias), mut loss) = (model.clone(), 0.0);
        for (x, target) in inputs.chunks(INPUTS).zip(&targets) {
            let h: [f64; HIDDEN] = std::array::from_fn(|j| {
                (bias[j] + (0..INPUTS).map(|i| x[i] * w1[i * HIDDEN + j]).sum::<f64>()).max(0.0)
            });
            let error = h.iter().zip(&w2).map(|(h, w)| h * w).sum::<f64>() - target;
            loss += error * error / BATCH as f64;
            let step = f64::from(RATE) * 2.0 * error / BATCH as f64;
            for j in (0..HIDDEN).filter(|&j| h[j] > 0.0) {
                (0..INPUTS).for_each(|i| model.0[i * HIDDEN + j] -= step * w2[j] * x[i]);
                model.1[j] -= step * h[j];
                model.2[j] -= step * w2[j];
            }
        }
        loss
    });
    losses.step_by(100).collect()
}

fn main() -> Result<()> {
    let problem = Problem::new();
    let losses = train_on_gpu(&Device::cuda(0)?, &problem)?;
    println!("step  GPU loss  host loss");
    for (index, (gpu, host)) in losses.into_iter().zip(train_on_host(&problem)).enumerate() {
        println!("{:4}  {gpu:.6}  {host:.6}", index * 100);
        let agrees = (f64::from(gpu) / host - 1.0).abs() < 1e-3;
        if !agrees {
            return Err("the losses differ".into());
        }
    }
    Ok(())
}
