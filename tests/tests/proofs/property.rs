//! `Auto` and `OnDevice` agree, in results and in faults, on the kernels that the build script
//! generates. `PROOF_KERNELS` says how many when building, and `PROOF_LAUNCHES` when running.

use fastrand::Rng;
use ruda::prelude::*;
use ruda::{Error, Result, View};

/// The most elements in an input.
const ROOM: usize = 2048;

#[derive(Clone, Copy, Debug)]
struct Case {
    lengths: [usize; 2],
    scalars: [u64; 4],
    grid: (usize, usize),
    block: usize,
}

type Launcher = fn(&Device, &Case, [View<'_, u32>; 2], &mut Buffer<u64>) -> Result<()>;

macro_rules! kernels {
    ($($kernel:ident)*) => {
        pub const KERNELS: &[(&str, crate::property::Launcher)] = &[$(
            (stringify!($kernel), |device, case, [x, y], out| {
                let (shape, [n, m, u, i]) = (Launch::new(case.grid, case.block), case.scalars);
                $kernel::launch(device, shape, &x, &y, out, n as usize, m as usize, u as u32, i as i32)
            }),
        )*];
    };
}

// Random code is full of what lints look for.
#[allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic)]
mod generated {
    use ruda::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/proofs.rs"));
}

/// Small, or next to 2^31, 2^32, 2^63 or 2^64.
fn number(rng: &mut Rng) -> u64 {
    match rng.u32(..8) {
        0 => [1 << 31, 1 << 32, 1 << 63, 0u64][rng.usize(..4)].wrapping_add_signed(rng.i64(-3..3)),
        1 => 1 << rng.u32(..7),
        2 | 3 => rng.u64(..40),
        _ => rng.u64(..6),
    }
}

#[derive(Debug, Default)]
struct Tally {
    launches: usize,
    faulted: usize,
    /// Launches in which `Auto` dropped a check that `OnDevice` kept.
    proved: usize,
}

struct Bench {
    device: Device,
    data: Buffer<u32>,
    out: Buffer<u64>,
    tally: Tally,
}

impl Bench {
    /// The results or `None` for a fault, and how many checks were kept.
    fn run(
        &mut self,
        launch: Launcher,
        case: &Case,
        checks: Checks,
    ) -> Result<(Option<Vec<u64>>, usize)> {
        self.device.set_checks(checks);
        self.out.fill(0)?;
        launch(&self.device, case, case.lengths.map(|len| self.data.slice(..len)), &mut self.out)?;
        let kept = self.device.last_launch().unwrap().kept_checks().len();
        match self.out.to_vec() {
            Ok(results) => Ok((Some(results), kept)),
            Err(Error::Fault(_)) => Ok((None, kept)),
            Err(error) => panic!("{case:?} under {checks:?}: {error}"),
        }
    }

    /// Gives how many checks `Auto` kept.
    fn compare(&mut self, (name, launch): (&str, Launcher), case: &Case) -> Result<usize> {
        let (want, all) = self.run(launch, case, Checks::OnDevice)?;
        let (got, kept) = self.run(launch, case, Checks::Auto)?;
        assert_eq!(got, want, "`{name}` of {}/proofs.rs, {case:?}", env!("OUT_DIR"));
        self.tally.launches += 1;
        self.tally.faulted += usize::from(want.is_none());
        self.tally.proved += usize::from(kept < all);
        Ok(kept)
    }

    /// Compares at each step of a search for the least length that keeps the proofs, since that is
    /// where a wrong bound shows.
    fn shrink(&mut self, kernel: (&str, Launcher), mut case: Case, input: usize) -> Result<()> {
        let (fewest, mut lengths) = (self.compare(kernel, &case)?, 0..case.lengths[input]);
        while !lengths.is_empty() {
            case.lengths[input] = lengths.start + lengths.len() / 4;
            match self.compare(kernel, &case)? <= fewest {
                true => lengths.end = case.lengths[input],
                false => lengths.start = case.lengths[input] + 1,
            }
        }
        Ok(())
    }
}

#[test]
fn auto_agrees_with_on_device() -> Result<()> {
    let launches = std::env::var("PROOF_LAUNCHES").map_or(4000, |count| count.parse().unwrap());
    let (device, rng) = (Device::auto()?, &mut Rng::with_seed(1));
    let data: Vec<u32> = (0..ROOM).map(|_| number(rng) as u32).collect();
    let (data, out) = (device.upload(&data)?, device.zeros(64)?);
    let mut bench = Bench { device, data, out, tally: Tally::default() };
    for &kernel in generated::KERNELS.iter().cycle() {
        if bench.tally.launches >= launches {
            break;
        }
        let case = Case {
            lengths: [(); 2].map(|()| if rng.u32(..4) == 0 { rng.usize(..40) } else { ROOM }),
            scalars: [(); 4].map(|()| number(rng)),
            grid: (rng.usize(1..=4), rng.usize(1..=2)),
            block: rng.usize(1..=8),
        };
        bench.shrink(kernel, case, rng.usize(..2))?;
    }
    let tally = bench.tally;
    println!("{} kernels, {tally:?}", generated::KERNELS.len());
    assert!(tally.proved * 4 > launches && tally.faulted * 10 > launches, "{tally:?}");
    Ok(())
}
