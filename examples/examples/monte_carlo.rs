//! Prices a European call option by Monte Carlo, with a counter-based random generator.
//!
//!     cargo run --release --example monte_carlo -- 100000000
//!
//! The argument is the number of draws, each of four paths. A draw's numbers depend on its index
//! alone, so the threads share no state and any launch shape sees the same paths.

use std::f64::consts::FRAC_1_SQRT_2;
use std::process::ExitCode;

use ruda::prelude::*;
use ruda_examples::{Result, count_argument, exit_code};

#[device]
#[derive(Clone, Copy)]
struct Call {
    spot: f32,
    strike: f32,
    rate: f32,
    volatility: f32,
    years: f32,
}

/// Philox 4x32, with ten rounds.
#[device]
fn philox(counter: u64, seed: u64) -> [u32; 4] {
    let halves = |wide: u64| (wide as u32, (wide >> 32) as u32);
    let (mut key, (low, high)) = (halves(seed), halves(counter));
    let mut words = [low, high, 0, 0];
    for _ in 0..10 {
        let a = halves(u64::from(words[0]) * 0xd251_1f53);
        let b = halves(u64::from(words[2]) * 0xcd9e_8d57);
        words = [b.1 ^ words[1] ^ key.0, b.0, a.1 ^ words[3] ^ key.1, a.0];
        key = (key.0.wrapping_add(0x9e37_79b9), key.1.wrapping_add(0xbb67_ae85));
    }
    words
}

/// Two standard normal numbers from two uniform words, by the Box-Muller transform.
#[device]
fn normal_pair(a: u32, b: u32) -> (f32, f32) {
    let fraction = |word: u32| ((word >> 8) + 1) as f32 / (1 << 24) as f32;
    let radius = (-2.0 * fraction(a).ln()).sqrt();
    let (sin, cos) = (std::f32::consts::TAU * fraction(b)).sin_cos();
    (radius * cos, radius * sin)
}

/// The mean discounted payoff of one draw's four paths.
#[device]
fn payoff(call: Call, seed: u64, draw: usize) -> f64 {
    let [a, b, c, d] = philox(draw as u64, seed);
    let (first, second) = (normal_pair(a, b), normal_pair(c, d));
    let spread = call.volatility * call.years.sqrt();
    let drift = call.rate * call.years - 0.5 * spread * spread;
    let gains = [first.0, first.1, second.0, second.1]
        .map(|normal| (call.spot * (drift + spread * normal).exp() - call.strike).max(0.0));
    f64::from(gains.iter().sum::<f32>() * 0.25 * (-call.rate * call.years).exp())
}

/// Adds the payoffs to `sums[0]`, and their squares to `sums[1]`.
#[kernel(block = 256)]
fn simulate(call: Call, seed: u64, draws: usize, sums: &mut [f64]) {
    let (sum, squares) = (global_idx().x..draws)
        .step_by(global_dim().x)
        .map(|draw| payoff(call, seed, draw))
        .fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
    let (sum, squares) = (block::sum(sum), block::sum(squares));
    if thread_idx().x == 0 {
        atomic::add(&mut sums[0], sum);
        atomic::add(&mut sums[1], squares);
    }
}

fn black_scholes(call: Call) -> f64 {
    let [spot, strike, rate, volatility, years] =
        [call.spot, call.strike, call.rate, call.volatility, call.years].map(f64::from);
    let below = |x: f64| 0.5 * (1.0 + math::erf(x * FRAC_1_SQRT_2));
    let spread = volatility * years.sqrt();
    let d = ((spot / strike).ln() + rate * years) / spread + 0.5 * spread;
    spot * below(d) - strike * (-rate * years).exp() * below(d - spread)
}

fn run() -> Result {
    assert_eq!(philox(0, 0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    let draws = count_argument("draws", 10_000, 1 << 32)?;
    let call = Call { spot: 100.0, strike: 105.0, rate: 0.03, volatility: 0.25, years: 2.0 };
    let seed = 1;

    let device = Device::auto()?;
    let mut sums = device.zeros::<f64>(2)?;
    let shape = Launch::blocks(draws.div_ceil(1024).min(2048));
    simulate::launch(&device, shape, call, seed, draws, &mut sums)?;
    let (sums, count) = (sums.to_vec()?, draws as f64);
    let price = sums[0] / count;
    let error = ((sums[1] / count - price * price).max(0.0) / count).sqrt();

    let host = (0..draws).map(|draw| payoff(call, seed, draw)).sum::<f64>() / count;
    println!("{draws} draws: {price:.4} ± {error:.4}, and {host:.4} on the host");
    println!("the exact price: {:.4}", black_scholes(call));
    // The two differ only in the last bits of `ln`, `sin_cos` and `exp`.
    if (price - host).abs() < 1e-4 { Ok(()) } else { Err("the host disagrees".into()) }
}

fn main() -> ExitCode {
    exit_code(run())
}
