//! What the oracle and the device share: the inputs, and how an outcome is written down.

/// How many inputs each function gets.
pub const INPUTS: u32 = 6;

const EDGES: [u64; 8] =
    [0, u64::MAX, 1 << 63, (1 << 63) - 1, 1 << 31, (1 << 31) - 1, u32::MAX as u64, 0xffff_8080];

#[derive(Debug)]
pub struct Input {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    pub n: usize,
    pub xs: Vec<i32>,
    pub ys: Vec<u32>,
}

impl Input {
    /// The first half are small, so that they get far; the rest have extremes and short slices.
    pub fn new(seed: u64, function: u32, index: u32) -> Input {
        let mut state = seed << 16 | u64::from(function) << 8 | u64::from(index);
        // SplitMix64: the oracle is compiled with no dependencies.
        let mut next = move || {
            state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            mixed ^ mixed >> 31
        };
        let tame = index < INPUTS / 2;
        // The first is long enough for unrolled and batched loops to take whole steps.
        let (shortest, longest, most) = match index {
            0 => (20, 27, 18),
            _ if tame => (7, 10, 5),
            _ => (0, 10, 10),
        };
        let [xs, ys] = [next(), next()].map(|random| shortest + random % (longest + 1 - shortest));
        let n = next() as usize % (most + 1);
        let mut number = || match next() % 3 {
            0 if !tame => EDGES[next() as usize % EDGES.len()],
            1 if !tame => next(),
            _ => next() % 12,
        };
        let xs = (0..xs).map(|_| number() as i32).collect();
        let ys = (0..ys).map(|_| number() as u32).collect();
        Input { a: number(), b: number(), c: number(), n, xs, ys }
    }
}

pub fn returned(result: u64, ys: &[u32]) -> String {
    format!("returned {result:#x} and {ys:?}")
}

/// A panic inside std has no line of the generated code.
pub fn panicked(message: &str, line: Option<u32>) -> String {
    let place = line.map(|line| format!(" at line {line}")).unwrap_or_default();
    format!("panicked with {message:?}{place}")
}
