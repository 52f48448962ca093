//! Runs every generated function in every variant, and compares its values and panics with those
//! of rustc's own run.

#[path = "../oracle/input.rs"]
mod input;

use std::process::ExitCode;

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

/// `Unchecked` comes last, and runs only what stayed in bounds in the variant before it.
const VARIANTS: [(Variant, Checks, &str); 4] = [
    (Variant::Validate, Checks::Validate, CHECKED),
    (Variant::Checked, Checks::OnDevice, WRAPPING),
    (Variant::Proved, Checks::Auto, WRAPPING),
    (Variant::Unchecked, Checks::Auto, WRAPPING),
];

/// How the runs of one variant came out.
#[derive(Default)]
struct Tally {
    same_values: usize,
    same_panics: usize,
    different: usize,
    discarded: usize,
    /// Launches that ran `Checked` in place of `Proved`, because their proof failed.
    unproved: usize,
}

/// Runs one function on one input, and says whether it surely stayed in bounds.
fn compare(
    device: &Device,
    module: &Module,
    variant: Variant,
    run: u32,
    want: &str,
    tally: &mut Tally,
) -> Result<bool> {
    let (seed, which) = (module.seed, run / INPUTS);
    let input = Input::new(seed, which, run % INPUTS);
    let mut buffers = (device.upload(&input.xs)?, device.upload(&input.ys)?, device.zeros(1)?);
    (module.launch)(device, variant, which, &input, &mut buffers)?;
    tally.unproved += usize::from(device.last_launch().is_some_and(|it| it.variant() != variant));
    let (got, kind) = match device.synchronize() {
        Ok(()) => (returned(buffers.2.to_vec()?[0], &buffers.1.to_vec()?), None),
        Err(Error::Fault(fault)) => {
            let line = Some(fault.location().line()).filter(|_| !want.ends_with('"'));
            (panicked(fault.message(), line), Some(fault.kind()))
        }
        Err(error) => return Err(error),
    };
    if got != want {
        println!("seed {seed}, f{which}, {variant:?}, {input:?}\n  rustc {want}\n  ruda  {got}");
        tally.different += 1;
    } else if kind.is_some() {
        tally.same_panics += 1;
    } else {
        tally.same_values += 1;
    }
    Ok(got == want && kind != Some(FaultKind::OutOfBounds))
}

/// The modules to run. With `FUZZ_PART=3/16`, the fourth of every sixteen: on a GPU the time goes
/// to the driver's compiler, which works in parallel only across processes.
fn part() -> Vec<usize> {
    let text = std::env::var("FUZZ_PART").unwrap_or("0/1".to_owned());
    let numbers = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let (part, parts) = numbers.filter(|(a, b)| a < b).expect("FUZZ_PART is 0/N up to N-1/N");
    (part..MODULES.len()).step_by(parts).collect()
}

fn main() -> Result<ExitCode> {
    let (device, modules) = (Device::auto()?, part());
    // Every generated loop is short, so a wrong one should not take long to show.
    device.set_step_limit(20_000_000);
    let functions = modules.len() * FUNCTIONS as usize;
    println!("{functions} functions, {INPUTS} inputs each, on {}", device.properties().name());
    let mut in_bounds = vec![false; MODULES.len() * RUNS_PER_MODULE];
    let mut agree = true;
    for (variant, checks, outcomes) in VARIANTS {
        device.set_checks(checks);
        let expected: Vec<&str> = outcomes.lines().collect();
        assert_eq!(expected.len(), in_bounds.len(), "the oracle ran other functions");
        let mut tally = Tally::default();
        for &index in &modules {
            for run in 0..FUNCTIONS * INPUTS {
                let at = index * RUNS_PER_MODULE + run as usize;
                if variant == Variant::Unchecked && !in_bounds[at] {
                    tally.discarded += 1;
                } else {
                    in_bounds[at] =
                        compare(&device, &MODULES[index], variant, run, expected[at], &mut tally)?;
                }
            }
        }
        let Tally { same_values, same_panics, different, discarded, unproved } = tally;
        println!(
            "{variant:?}: {same_values} runs agree in values and {same_panics} in panics, \
             {different} differ, {discarded} discarded as out of bounds"
        );
        if unproved > 0 {
            println!("  {unproved} of them failed their launch proof, and kept some checks");
        }
        agree &= different == 0;
    }
    if agree {
        return Ok(ExitCode::SUCCESS);
    }
    println!("the functions are in {}/device.rs", env!("OUT_DIR"));
    println!(
        "to rebuild one module: FUZZ_SEED=<seed> FUZZ_FUNCTIONS={FUNCTIONS} cargo test -p ruda-fuzz"
    );
    Ok(ExitCode::FAILURE)
}
