//! Kernels written with iterators, beside their indexed forms. Needs a GPU.
//!
//! `cargo run -p ruda-benches --bin iterators`

use ruda::prelude::*;
use ruda_benches::Result;
use ruda_benches::suite::{sgemm_naive, softmax};
use ruda_benches::timing::race;
use ruda_benches::variations::*;

type Form<'a> = &'a dyn Fn(&mut Buffer<f32>) -> ruda::Result<()>;

fn main() -> Result<()> {
    let device = &Device::cuda(0)?;
    device.set_checks(Checks::Auto);
    let mut random = fastrand::Rng::with_seed(1);
    let mut floats = |len| device.upload(&(0..len).map(|_| random.f32()).collect::<Vec<_>>());
    println!("{}\n", device.properties().name());
    println!("| kernel | indexed, ms | with iterators | checks kept |\n|---|--:|--:|--:|");

    let (cols, rows) = (4096, Launch::blocks(1 << 14));
    let x = &floats(cols << 14)?;
    let indexed: Form = &|y| softmax::launch(device, rows, x, y, cols);
    let iterators: Form = &|y| softmax_iterators::launch(device, rows, x, y, cols);
    compare(device, "softmax, `skip` and `step_by`", x.len(), [indexed, iterators])?;

    let n = 2048;
    let (a, b, each) = (&floats(n * n)?, &floats(n * n)?, Launch::threads((n, n)));
    let indexed: Form = &|c| sgemm_naive::launch(device, each, a, b, c, n);
    let chunks: Form = &|c| sgemm_naive_chunks::launch(device, each, a, b, c, n);
    let strided: Form = &|c| sgemm_naive_strided::launch(device, each, a, b, c, n);
    compare(device, "sgemm_naive, `zip` with `chunks_exact`", n * n, [indexed, chunks])?;
    compare(device, "sgemm_naive, `zip` with `step_by`", n * n, [indexed, strided])
}

/// The indexed form comes first.
fn compare(device: &Device, name: &str, len: usize, forms: [Form; 2]) -> Result<()> {
    let (mut want, mut got) = (device.zeros(len)?, device.zeros(len)?);
    forms[0](&mut want)?;
    forms[1](&mut got)?;
    let kept = device.last_launch().ok_or("nothing was launched")?.kept_checks().len();
    let [want_bits, got_bits] = [want.cast::<u32>()?.to_vec()?, got.cast::<u32>()?.to_vec()?];
    if got_bits != want_bits {
        return Err(format!("{name}: the two forms differ").into());
    }
    let times = race(device, 2, |form| Ok(forms[form](&mut got)?))?;
    println!("| {name} | {:.3} | {:.2}x | {kept} |", times[0], times[1] / times[0]);
    Ok(())
}
