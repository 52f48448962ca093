//! Six more kernels beside unchecked CUDA C++. Needs a GPU and nvcc.
//!
//! `cargo run -p ruda-benches --bin held_out [KERNEL..]`

use ruda::prelude::*;
use ruda_benches::comparison::{Case, Comparison};
use ruda_benches::held_out::*;
use ruda_benches::{Result, launch};

const N: usize = 1 << 26;
const DIM: usize = 512;
const VOCABULARY: usize = 50_000;

fn main() -> Result<()> {
    let device = &Device::cuda(0)?;
    let filter = std::env::args().skip(1).collect();
    let mut bench = Comparison::new(device, include_str!("../../cuda/held_out.cu"), filter)?;
    let (x, words) = (&bench.floats::<f32>(N, 1)?, &bench.words::<u32>(N, u32::MAX, 0, 0)?);
    let gain = &bench.floats::<f32>(4096, 2)?;
    // Outputs stay far from zero, where a relative tolerance would mean nothing.
    let bias = &device.upload(&gain.to_vec()?.iter().map(|gain| 4.0 - gain).collect::<Vec<_>>())?;
    let weights = &bench.floats::<f32>(25, 3)?;
    let ids = &bench.words::<u32>(N / DIM, u32::MAX, 0, VOCABULARY as u32)?;
    let table = &bench.floats::<f32>(VOCABULARY * DIM, 4)?;
    let (a, b) = (&bench.floats::<f32>(4000 * 4000, 5)?, &bench.floats::<f32>(4000 * 4000, 6)?);
    // SAFETY: the arguments are in the order of `held_out.cu`, and its kernels index as ours do.
    unsafe {
        bench.measure(
            Case::new("layernorm", N / 4096, 256, N).within(1e-5),
            |args, y| args.slice(x).slice(gain).slice(bias).slice(y).int(4096),
            |mode, shape, y| launch!(mode, layernorm(device, shape, x, gain, bias, y, 4096)),
        )?;
        bench.measure(
            Case::new("convolution", (256, 1024), (32, 8), N),
            |args, out| args.slice(x).slice(weights).slice(out).int(8192).int(8192),
            |mode, shape, out| {
                launch!(mode, convolution(device, shape, x, weights, out, 8192, 8192))
            },
        )?;
        bench.measure(
            Case::new("scan", N / 256, 256, N),
            |args, y| args.slice(words).slice(y),
            |mode, shape, y| launch!(mode, scan(device, shape, words, y)),
        )?;
        bench.measure(
            Case::new("bitonic_step", N / 256, 256, N),
            |args, keys| args.slice(keys).int(1 << 12).int(1 << 16),
            |mode, shape, keys| launch!(mode, bitonic_step(device, shape, keys, 1 << 12, 1 << 16)),
        )?;
        bench.measure(
            Case::new("embedding", N / 256, 256, N),
            |args, out| args.slice(ids).slice(table).slice(out).int(DIM),
            |mode, shape, out| launch!(mode, embedding(device, shape, ids, table, out, DIM)),
        )?;
        bench.measure(
            Case::new("sgemm_guarded", (125, 125), (32, 32), a.len()),
            |args, c| args.slice(a).slice(b).slice(c).int(4000),
            |mode, shape, c| launch!(mode, sgemm_guarded(device, shape, a, b, c, 4000)),
        )?;
    }
    print!("{}\n\n{}", device.properties().name(), bench.take_table());
    Ok(())
}
