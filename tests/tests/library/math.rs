//! The error of each math function, in units in the last place. `--nocapture` shows the figures.
//!
//! The reference is `pxfm`, whose `f64` functions round correctly.

use std::f64::consts::{FRAC_PI_2, LN_2};
use std::thread;

use ruda::prelude::*;

use crate::oracle::devices;

struct Function {
    name: &'static str,
    exact: fn(f64, f64) -> f64,
    /// As docs/math.md states it.
    bound: f64,
}

macro_rules! functions {
    (
        |$x:ident, $y:ident|
        $($number:literal $name:ident: $device:expr, $exact:expr, $bound:expr;)*
    ) => {
        #[allow(unused_variables)]
        const FUNCTIONS: &[Function] = &[
            $(Function { name: stringify!($name), exact: |$x, $y| $exact, bound: $bound }),*
        ];

        #[device]
        fn apply_f32(function: usize, $x: f32, $y: f32) -> f32 {
            match function { $($number => $device,)* _ => unreachable!() }
        }

        #[device]
        fn apply_f64(function: usize, $x: f64, $y: f64) -> f64 {
            match function { $($number => $device,)* _ => unreachable!() }
        }
    };
}

functions! { |x, y|
    0 powf: x.powf(y), pxfm::f_pow(x, y), 2.0;
    1 powi: x.powi(y as i32), pxfm::f_pow(x, (y as i32).into()), 3.0;
    2 atan2: x.atan2(y), pxfm::f_atan2(x, y), 2.0;
    3 hypot: x.hypot(y), pxfm::f_hypot(x, y), 2.0;
    4 exp: x.exp(), pxfm::f_exp(x), 2.0;
    5 exp2: x.exp2(), pxfm::f_exp2(x), 3.0;
    6 exp_m1: x.exp_m1(), pxfm::f_expm1(x), 2.0;
    7 ln: x.ln(), pxfm::f_log(x), 1.0;
    8 ln_1p: x.ln_1p(), pxfm::f_log1p(x), 2.0;
    9 log2: x.log2(), pxfm::f_log2(x), 2.0;
    10 log10: x.log10(), pxfm::f_log10(x), 1.0;
    11 sin: x.sin(), pxfm::f_sin(x), 2.0;
    12 cos: x.cos(), pxfm::f_cos(x), 2.0;
    13 tan: x.tan(), pxfm::f_tan(x), 4.0;
    14 asin: x.asin(), pxfm::f_asin(x), 2.0;
    15 acos: x.acos(), pxfm::f_acos(x), 2.0;
    16 atan: x.atan(), pxfm::f_atan(x), 2.0;
    17 sinh: x.sinh(), pxfm::f_sinh(x), 3.0;
    18 cosh: x.cosh(), pxfm::f_cosh(x), 2.0;
    19 tanh: x.tanh(), pxfm::f_tanh(x), 3.0;
    20 asinh: x.asinh(), pxfm::f_asinh(x), 3.0;
    21 acosh: x.acosh(), pxfm::f_acosh(x), 3.0;
    22 atanh: x.atanh(), pxfm::f_atanh(x), 3.0;
    23 cbrt: x.cbrt(), pxfm::f_cbrt(x), 1.0;
    24 rsqrt: math::rsqrt(x), pxfm::f_rsqrt(x), 2.0;
    25 erf: math::erf(x), pxfm::f_erf(x), 1.0;
}

/// The functions below this number have a second argument.
const BINARY: usize = 4;

#[device]
fn apply_all(function: usize, narrow: bool, arguments: &[[f64; 2]], results: &mut [f64]) {
    let i = global_idx().x;
    if let Some(&[x, y]) = arguments.get(i) {
        results[i] = if narrow {
            apply_f32(function, x as f32, y as f32).into()
        } else {
            apply_f64(function, x, y)
        };
    }
}

#[kernel]
fn plain(function: usize, narrow: bool, arguments: &[[f64; 2]], results: &mut [f64]) {
    apply_all(function, narrow, arguments, results);
}

#[kernel(contract)]
fn contracted(function: usize, narrow: bool, arguments: &[[f64; 2]], results: &mut [f64]) {
    apply_all(function, narrow, arguments, results);
}

/// How far `got` is from `exact` in units of `f32`. A wrong NaN or sign is infinitely far.
#[device]
fn error_f32(got: f32, exact: f64) -> f64 {
    if got.is_nan() || exact.is_nan() {
        return if got.is_nan() && exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if got.is_sign_negative() != exact.is_sign_negative() {
        return f64::INFINITY;
    }
    let infinity = f64::from_bits((1023 + 128) << 52);
    let (got, exact) = (f64::from(got).abs().min(infinity), exact.abs().min(infinity));
    let binade = f64::from_bits(
        exact.clamp(f32::MIN_POSITIVE.into(), f32::MAX.into()).to_bits() >> 52 << 52,
    );
    (got - exact).abs() / (binade * f64::from(f32::EPSILON))
}

fn error_f64(got: f64, exact: f64) -> f64 {
    match (got.is_nan(), exact.is_nan()) {
        (true, true) => 0.0,
        (false, false) => got.to_bits().abs_diff(exact.to_bits()) as f64,
        _ => f64::INFINITY,
    }
}

/// A second argument that makes the result depend on both. `share` is from -1 to 1.
#[device]
fn partner(function: usize, x: f64, share: f64, log2_range: f64) -> f64 {
    if function < 2 { share * log2_range / x.abs().log2() } else { x * (8.0 * share).sinh() }
}

fn arguments(function: usize, narrow: bool, samples: usize) -> Vec<[f64; 2]> {
    let (tiny, normal, huge, range) = if narrow {
        (f32::from_bits(1).into(), f32::MIN_POSITIVE.into(), f32::MAX.into(), 150.0)
    } else {
        (f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX, 1075.0)
    };
    let special = [0.0, tiny, normal, 0.5, 1.0, 2.0, 3.0, 4.0, 1e9, huge, f64::INFINITY, f64::NAN];
    let special: Vec<f64> = special.into_iter().flat_map(|x| [x, -x]).collect();
    let seconds = if function < BINARY { &special[..] } else { &[0.0] };
    let mut all: Vec<_> =
        special.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y])).collect();
    // The `f64` nearest of all to a multiple of a right angle.
    all.push([6_381_956_970_095_103.0 * 2f64.powi(797), 1.0]);

    let mut random = fastrand::Rng::with_seed(function as u64);
    for i in 0..samples {
        let mut share = || 2.0 * random.f64() - 1.0;
        let x = match i % 8 {
            0 => share().signum() * (share() * range).exp2(),
            1 => share().signum() * (share() * 32.0).exp2(),
            2 => 1.0 + share() * (-24.0 * share().abs()).exp2(),
            3 => (share() * 30.0).exp2().round() * FRAC_PI_2,
            4 => share() * range * LN_2,
            5 => share() * 6.0,
            _ => share() * 1.5,
        };
        all.push([x, partner(function, x, share(), range)]);
    }
    all.into_iter().map(|pair| pair.map(|v| if narrow { (v as f32).into() } else { v })).collect()
}

/// The worst error of one function in one type, and a line about it.
fn measure(number: usize, narrow: bool, samples: usize) -> ruda::Result<(f64, String)> {
    let [strict, optimised] = devices();
    let function = &FUNCTIONS[number];
    let arguments = arguments(number, narrow, samples);
    let exact: Vec<f64> = arguments.iter().map(|&[x, y]| (function.exact)(x, y)).collect();
    let mut worst = (-1.0, 0, 0.0);
    for (device, contract) in [(&strict, false), (&optimised, false), (&optimised, true)] {
        let (input, mut results) = (device.upload(&arguments)?, device.zeros(exact.len())?);
        let shape = Launch::threads(exact.len());
        if contract {
            contracted::launch(device, shape, number, narrow, &input, &mut results)?;
        } else {
            plain::launch(device, shape, number, narrow, &input, &mut results)?;
        }
        for (i, got) in results.to_vec()?.into_iter().enumerate() {
            let error =
                if narrow { error_f32(got as f32, exact[i]) } else { error_f64(got, exact[i]) };
            if error > worst.0 {
                worst = (error, i, got);
            }
        }
    }
    let ((error, i, got), bits) = (worst, if narrow { 32 } else { 64 });
    let (name, at, exact) = (function.name, arguments[i], exact[i]);
    Ok((error, format!("f{bits} {name}: {error:.2} at {at:?}, {got:?} for {exact:?}")))
}

fn check_bounds(samples: usize) -> ruda::Result<()> {
    let mut over = Vec::new();
    for narrow in [true, false] {
        let measured = thread::scope(|scope| {
            let start = |number| scope.spawn(move || measure(number, narrow, samples));
            let threads: Vec<_> = (0..FUNCTIONS.len()).map(start).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Result<Vec<_>, _>>()
        })?;
        for (function, (error, line)) in FUNCTIONS.iter().zip(measured) {
            println!("{line}");
            over.extend((error > function.bound).then_some(line));
        }
    }
    assert!(over.is_empty(), "beyond their bounds:\n{}", over.join("\n"));
    Ok(())
}

#[test]
fn every_function_is_within_its_bound() -> ruda::Result<()> {
    check_bounds(2000)
}

#[test]
#[ignore = "slow: for the figures in docs/math.md"]
fn a_million_arguments_are_within_the_bounds() -> ruda::Result<()> {
    check_bounds(1_000_000)
}

/// Measures each `f32` against the device's `f64`, which the tests above hold to the reference.
/// Keeps the worst error's bits, and below them its argument's.
#[kernel(block = 256)]
fn sweep(function: usize, worst: &mut [u64]) {
    let mut mine = 0;
    for bits in (global_idx().x..1 << 32).step_by(global_dim().x) {
        let x = f32::from_bits(bits as u32);
        let share = f64::from((bits as i32).wrapping_mul(0x2c1b_3c6d)) / f64::from(i32::MAX);
        let y = partner(function, x.into(), share, 150.0) as f32;
        let error = error_f32(apply_f32(function, x, y), apply_f64(function, x.into(), y.into()));
        mine = mine.max(u64::from((error as f32).to_bits()) << 32 | bits as u64);
    }
    atomic::max(&mut worst[0], mine);
}

#[test]
#[ignore = "needs a GPU: tries all 2^32 arguments of each function"]
fn every_f32_is_within_the_bounds() -> ruda::Result<()> {
    let device = Device::cuda(0)?;
    let mut over = Vec::new();
    for (number, function) in FUNCTIONS.iter().enumerate() {
        let mut worst = device.zeros(1)?;
        sweep::launch(&device, Launch::blocks(1 << 14), number, &mut worst)?;
        let worst = worst.to_vec()?[0];
        let [error, x] = [worst >> 32, worst].map(|bits| f32::from_bits(bits as u32));
        println!("f32 {}: {error:.3} at {x:?}", function.name);
        over.extend((f64::from(error) > function.bound).then_some(function.name));
    }
    assert!(over.is_empty(), "beyond their bounds: {over:?}");
    Ok(())
}

#[test]
fn whole_results_come_out_whole() -> ruda::Result<()> {
    let powers = (2..12u32).flat_map(|base| (0..7).map(move |n| (base, n, base.pow(n))));
    let powers = powers.map(|(base, n, power)| [base, n, power].map(f64::from));
    let device = Device::auto()?;
    for name in ["powf", "powi", "exp", "exp2", "log2", "log10", "cbrt"] {
        let cases = powers.clone().filter_map(|[base, n, power]| match (name, base, n) {
            ("powf" | "powi", ..) => Some(([base, n], power)),
            ("exp", 2.0, 0.0) => Some(([0.0, 0.0], 1.0)),
            ("exp2", 2.0, _) => Some(([n, 0.0], power)),
            ("log2", 2.0, _) | ("log10", 10.0, _) => Some(([power, 0.0], n)),
            ("cbrt", _, 3.0) => Some(([power, 0.0], base)),
            _ => None,
        });
        let (arguments, expected): (Vec<_>, Vec<_>) = cases.unzip();
        let number = FUNCTIONS.iter().position(|function| function.name == name).unwrap();
        for narrow in [true, false] {
            let (input, mut results) = (device.upload(&arguments)?, device.zeros(expected.len())?);
            plain::launch(
                &device,
                Launch::threads(expected.len()),
                number,
                narrow,
                &input,
                &mut results,
            )?;
            assert_eq!(results.to_vec()?, expected, "{name}, in f32: {narrow}");
        }
    }
    Ok(())
}

#[device]
fn approximable(x: f32) -> [f32; 13] {
    [
        x.exp(),
        x.exp2(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.sin(),
        x.cos(),
        (x / 4.0).tan(),
        (-x).powf(3.0),
        x.powi(-7),
        x.sqrt() + x.recip(),
        math::rsqrt(x),
        x.tanh(),
    ]
}

#[kernel(fast_math)]
fn fast(x: &[f32], results: &mut [[f32; 13]]) {
    results[thread_idx().x] = approximable(x[thread_idx().x]);
}

#[kernel(fast_math)]
fn fast_remainder(pairs: &[[f32; 2]], results: &mut [f32]) {
    let [a, b] = pairs[thread_idx().x];
    results[thread_idx().x] = a % b;
}

#[test]
fn the_remainder_stays_exact_under_fast_math() -> ruda::Result<()> {
    let device = Device::auto()?;
    let pairs = [[3e38, 7.0], [-3e38, 2e38], [1e9, 0.3], [1.0, 1e-44], [6.0, 3.0]];
    let mut results = device.zeros(pairs.len())?;
    let input = device.upload(&pairs)?;
    fast_remainder::launch(&device, Launch::new(1, pairs.len()), &input, &mut results)?;
    assert_eq!(results.to_vec()?, pairs.map(|[a, b]| a % b));
    Ok(())
}

#[test]
fn fast_math_is_close() -> ruda::Result<()> {
    let device = Device::auto()?;
    let x: Vec<f32> = (1..=256).map(|i| i as f32 / 80.0).collect();
    let mut results = device.zeros(x.len())?;
    fast::launch(&device, Launch::new(1, x.len()), &device.upload(&x)?, &mut results)?;
    for (&x, results) in x.iter().zip(results.to_vec()?) {
        for (i, (got, expected)) in results.into_iter().zip(approximable(x)).enumerate() {
            let tolerance = if i == 12 { 1e-3 } else { 4e-6 };
            assert!(
                (got - expected).abs() <= tolerance * expected.abs().max(1.0),
                "{i} of {x}: {got}"
            );
        }
    }
    let ptx = fast::ptx(Variant::Checked);
    for instruction in ["ex2", "lg2", "sin", "cos", "tanh", "rsqrt", "rcp"] {
        assert!(ptx.contains(&format!("{instruction}.approx")), "no {instruction} in\n{ptx}");
    }
    Ok(())
}
