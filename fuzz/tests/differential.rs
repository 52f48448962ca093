//! Runs every generated function in every variant, and compares its values and panics with those
//! of rustc's own run.

#[path = "../oracle/input.rs"]
mod input;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use input::{INPUTS, Input, panicked, returned};
use ruda::prelude::*;
use ruda::{Error, FaultKind, Result};

type Buffers = (Buffer<i32>, Buffer<u32>, Buffer<u64>);

pub struct Module {
    seed: u64,
    launch: fn(&Stream, Variant, u32, &Input, &mut Buffers) -> Result<()>,
}

macro_rules! module {
    ($seed:literal, $kernel:ident) => {
        Module {
            seed: $seed,
            launch: |stream, variant, which, &Input { a, b, c, n, .. }, (xs, ys, out)| {
                let shape = Launch::new(1, 1);
                if variant != Variant::Unchecked {
                    return $kernel::launch(stream, shape, which, a, b, c, n, xs, ys, out);
                }
                // SAFETY: inputs on which an index is out of bounds are discarded beforehand.
                unsafe { $kernel::launch_unchecked(stream, shape, which, a, b, c, n, xs, ys, out) }
            },
        }
    };
}

// Random code is full of what lints look for, certain overflows included.
#[allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic)]
mod generated {
    use super::{Input, Module};
    use ruda::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/device.rs"));
}

use generated::{FUNCTIONS, MODULES};

const CHECKED: &str = include_str!(concat!(env!("OUT_DIR"), "/checked.txt"));
const WRAPPING: &str = include_str!(concat!(env!("OUT_DIR"), "/wrapping.txt"));
const RUNS_PER_MODULE: usize = (FUNCTIONS * INPUTS) as usize;

/// `Checked` comes before `Unchecked`, which may run only what stayed in bounds there.
const VARIANTS: [(Variant, Checks, &str); 4] = [
    (Variant::Validate, Checks::Validate, CHECKED),
    (Variant::Checked, Checks::OnDevice, WRAPPING),
    (Variant::Proved, Checks::Auto, WRAPPING),
    (Variant::Unchecked, Checks::Auto, WRAPPING),
];

/// Launches that ran `Checked` in place of `Proved`, because their proof failed.
static FALLBACKS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    SameValues,
    SamePanic,
    SameBoundsPanic,
    Discarded,
    Different,
}

fn run(stream: &Stream, module: &Module, variant: Variant, at: u32, want: &str) -> Result<Verdict> {
    let which = at / INPUTS;
    let input = Input::new(module.seed, which, at % INPUTS);
    let mut buffers = (stream.upload(&input.xs)?, stream.upload(&input.ys)?, stream.zeros(1)?);
    (module.launch)(stream, variant, which, &input, &mut buffers)?;
    if stream.last_launch().is_some_and(|launch| launch.variant() != variant) {
        FALLBACKS.fetch_add(1, Ordering::Relaxed);
    }
    let (got, verdict) = match stream.synchronize() {
        Ok(()) => (returned(buffers.2.to_vec()?[0], &buffers.1.to_vec()?), Verdict::SameValues),
        Err(Error::Fault(fault)) => {
            let line = Some(fault.location().line()).filter(|_| !want.ends_with('"'));
            let bounds = fault.kind() == FaultKind::OutOfBounds;
            let verdict = if bounds { Verdict::SameBoundsPanic } else { Verdict::SamePanic };
            (panicked(fault.message(), line), verdict)
        }
        Err(error) => return Err(error),
    };
    if got == want {
        return Ok(verdict);
    }
    let seed = module.seed;
    println!("seed {seed}, f{which}, {variant:?}, {input:?}\n  rustc {want}\n  ruda  {got}");
    Ok(Verdict::Different)
}

/// The verdicts of all runs, in the oracle's order. Threads share the modules, since on a GPU most
/// of the time goes to the driver's compiler.
fn run_all(
    device: &Device,
    variant: Variant,
    expected: &[&str],
    skip: &[bool],
) -> Result<Vec<Verdict>> {
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<(usize, Verdict)>> {
        let (stream, mut verdicts) = (device.stream()?, Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(module) = MODULES.get(index) else { return Ok(verdicts) };
            for (at, position) in (0..).zip(index * RUNS_PER_MODULE..(index + 1) * RUNS_PER_MODULE)
            {
                if !skip[position] {
                    verdicts
                        .push((position, run(&stream, module, variant, at, expected[position])?));
                }
            }
        }
    };
    let mut verdicts = vec![Verdict::Discarded; expected.len()];
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        for worker in (0..cores).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            for (position, verdict) in worker.join().expect("a worker panicked")? {
                verdicts[position] = verdict;
            }
        }
        Ok(verdicts)
    })
}

fn main() -> Result<ExitCode> {
    let device = Device::auto()?;
    // Every generated loop is short, so a wrong one should not take long to show.
    device.set_step_limit(20_000_000);
    let (functions, runs) = (MODULES.len() * FUNCTIONS as usize, MODULES.len() * RUNS_PER_MODULE);
    println!("{functions} functions, {INPUTS} inputs each, on {device:?}");
    let mut unsafe_unchecked = vec![false; runs];
    let mut differences = 0;
    for (variant, checks, outcomes) in VARIANTS {
        device.set_checks(checks);
        let expected: Vec<&str> = outcomes.lines().collect();
        assert_eq!(expected.len(), runs, "the oracle ran other functions");
        let skip: Vec<bool> =
            unsafe_unchecked.iter().map(|&is| is && variant == Variant::Unchecked).collect();
        let verdicts = run_all(&device, variant, &expected, &skip)?;
        if variant == Variant::Checked {
            let risky = |verdict: &Verdict| {
                matches!(verdict, Verdict::SameBoundsPanic | Verdict::Different)
            };
            unsafe_unchecked = verdicts.iter().map(risky).collect();
        }
        let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        println!(
            "{variant:?}: {} runs agree in values and {} in panics, {} differ, {} discarded as out of bounds",
            count(Verdict::SameValues),
            count(Verdict::SamePanic) + count(Verdict::SameBoundsPanic),
            count(Verdict::Different),
            count(Verdict::Discarded),
        );
        if let fallbacks @ 1.. = FALLBACKS.swap(0, Ordering::Relaxed) {
            println!("  {fallbacks} of them failed their launch proof, and kept some checks");
        }
        differences += count(Verdict::Different);
    }
    if differences == 0 {
        return Ok(ExitCode::SUCCESS);
    }
    println!("the functions are in {}/device.rs", env!("OUT_DIR"));
    println!(
        "to rebuild one module: FUZZ_SEED=<seed> FUZZ_FUNCTIONS={FUNCTIONS} cargo test -p ruda-fuzz"
    );
    Ok(ExitCode::FAILURE)
}
