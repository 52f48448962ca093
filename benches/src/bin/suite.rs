//! The twelve kernels beside unchecked CUDA C++. Needs a GPU and nvcc.
//!
//! `cargo run -p ruda-benches --bin suite [--chart FILE.svg] [KERNEL..]`

use ruda::prelude::*;
use ruda_benches::comparison::{Case, Comparison};
use ruda_benches::suite::*;
use ruda_benches::variations::sgemm_registers_one_check;
use ruda_benches::{Result, launch};

const N: usize = 1 << 26;
const ROWS: usize = 1 << 20;
const BODIES: usize = 1 << 17;
/// Eight blocks for each multiprocessor of an H100 or H200.
const GRID: usize = 132 * 8;

/// Sums in another order, and two implementations of `exp` or `rsqrt`, agree this well.
const ROUNDING: f32 = 1e-5;

fn main() -> Result<()> {
    let device = &Device::cuda(0)?;
    let mut arguments = std::env::args().skip(1).peekable();
    let chart = arguments
        .next_if_eq("--chart")
        .map(|_| arguments.next().ok_or("`--chart` takes a file name"));
    let (chart, filter) = (chart.transpose()?, arguments.collect());
    let mut bench = Comparison::new(device, include_str!("../../cuda/suite.cu"), filter)?;
    // SAFETY: each twin gets the arguments that its ruda kernel passes all its checks with.
    let (suite, others) = unsafe {
        streaming(device, &mut bench)?;
        computing(device, &mut bench)?;
        let suite = bench.take_table();
        one_check(device, &mut bench)?;
        (suite, bench.take_table())
    };
    let card = device.properties().name();
    println!("{card}");
    for table in [&suite, &others].into_iter().filter(|table| !table.rows.is_empty()) {
        print!("\n{table}");
    }
    if let Some(path) = chart {
        std::fs::write(path, suite.chart(card))?;
    }
    Ok(())
}

/// # Safety
///
/// `bench` must hold `suite.cu`.
unsafe fn streaming(device: &Device, bench: &mut Comparison) -> Result<()> {
    let x = &bench.floats::<f32>(N, 1)?;
    let bytes = &bench.words::<u8>(4 * N, u32::MAX, 0, 0)?;
    let starts = &device.upload(&(0..=ROWS as u32).map(|row| row * 64).collect::<Vec<_>>())?;
    let cols = &bench.words::<u32>(N, 64, 4096, ROWS as u32)?;
    let w = &bench.floats::<f32>(ROWS, 2)?;
    // SAFETY: the arguments are in the order of `suite.cu`, and its kernels index as ours do.
    unsafe {
        bench.measure(
            Case::new("saxpy", N / 256, 256, N),
            |args, y| args.value(0.5f32).slice(x).slice(y),
            |mode, shape, y| launch!(mode, saxpy(device, shape, 0.5, x, y)),
        )?;
        bench.measure(
            Case::new("stencil", (256, 1024), (32, 8), N),
            |args, v| args.slice(x).slice(v).int(8192),
            |mode, shape, v| launch!(mode, stencil(device, shape, x, v, 8192)),
        )?;
        bench.measure(
            Case::new("transpose", (256, 256), (32, 8), N),
            |args, b| args.slice(x).slice(b).int(8192),
            |mode, shape, b| launch!(mode, transpose(device, shape, x, b, 8192)),
        )?;
        bench.measure(
            Case::new("reduce", GRID, 256, GRID).within(ROUNDING),
            |args, sums| args.slice(x).slice(sums),
            |mode, shape, sums| launch!(mode, reduce(device, shape, x, sums)),
        )?;
        bench.measure(
            Case::new("histogram", GRID, 256, 256),
            |args, bins| args.slice(bytes).slice(bins),
            |mode, shape, bins| launch!(mode, histogram(device, shape, bytes, bins)),
        )?;
        bench.measure(
            Case::new("softmax", N / 4096, 256, N).within(ROUNDING),
            |args, y| args.slice(x).slice(y).int(4096),
            |mode, shape, y| launch!(mode, softmax(device, shape, x, y, 4096)),
        )?;
        bench.measure(
            Case::new("spmv", ROWS / 8, 256, ROWS).within(ROUNDING),
            |args, y| args.slice(starts).slice(cols).slice(x).slice(w).slice(y),
            |mode, shape, y| launch!(mode, spmv(device, shape, starts, cols, x, w, y)),
        )
    }
}

/// # Safety
///
/// `bench` must hold `suite.cu`.
unsafe fn computing(device: &Device, bench: &mut Comparison) -> Result<()> {
    let (a, b) = (&bench.floats::<f32>(4096 * 4096, 3)?, &bench.floats::<f32>(4096 * 4096, 4)?);
    let bodies = &bench.floats::<[f32; 4]>(BODIES, 5)?;
    // SAFETY: the arguments are in the order of `suite.cu`, and its kernels index as ours do.
    unsafe {
        bench.measure(
            Case::new("sgemm_naive", (64, 256), (32, 8), 2048 * 2048),
            |args, c| args.slice(a).slice(b).slice(c).int(2048),
            |mode, shape, c| launch!(mode, sgemm_naive(device, shape, a, b, c, 2048)),
        )?;
        bench.measure(
            Case::new("sgemm_tiled", (128, 128), (32, 32), a.len()),
            |args, c| args.slice(a).slice(b).slice(c).int(4096),
            |mode, shape, c| launch!(mode, sgemm_tiled(device, shape, a, b, c, 4096)),
        )?;
        bench.measure(
            Case::new("sgemm_registers", (32, 32), 256, a.len()),
            |args, c| args.slice(a).slice(b).slice(c).int(4096),
            |mode, shape, c| launch!(mode, sgemm_registers(device, shape, a, b, c, 4096)),
        )?;
        bench.measure(
            Case::new("nbody", BODIES / 256, 256, BODIES).within(ROUNDING),
            |args, forces| args.slice(bodies).slice(forces),
            |mode, shape, forces| launch!(mode, nbody(device, shape, bodies, forces)),
        )?;
        bench.measure(
            Case::new("mandelbrot", (128, 512), (32, 8), a.len()),
            |args, image| args.slice(image).int(4096),
            |mode, shape, image| launch!(mode, mandelbrot(device, shape, image, 4096)),
        )
    }
}

/// # Safety
///
/// `bench` must hold `suite.cu`.
unsafe fn one_check(device: &Device, bench: &mut Comparison) -> Result<()> {
    let (a, b) = (&bench.floats::<f32>(4096 * 4096, 3)?, &bench.floats::<f32>(4096 * 4096, 4)?);
    // SAFETY: these are the twin and the arguments of `sgemm_registers`.
    unsafe {
        bench.measure(
            Case::new("sgemm_registers_one_check", (32, 32), 256, a.len())
                .beside("sgemm_registers"),
            |args, c| args.slice(a).slice(b).slice(c).int(4096),
            |mode, shape, c| launch!(mode, sgemm_registers_one_check(device, shape, a, b, c, 4096)),
        )
    }
}
