// What every generated module uses.

/// Folds a whole value into a number. NaNs are all alike, since their payloads may differ.
pub trait Digest: Copy {
    fn digest(self) -> u64;

    fn mixed(self, state: u64) -> u64 {
        (state ^ self.digest()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl Digest for bool { fn digest(self) -> u64 { self as u64 } }
impl Digest for u8 { fn digest(self) -> u64 { self as u64 } }
impl Digest for u16 { fn digest(self) -> u64 { self as u64 } }
impl Digest for u32 { fn digest(self) -> u64 { self as u64 } }
impl Digest for u64 { fn digest(self) -> u64 { self } }
impl Digest for usize { fn digest(self) -> u64 { self as u64 } }
impl Digest for i8 { fn digest(self) -> u64 { self as u64 } }
impl Digest for i16 { fn digest(self) -> u64 { self as u64 } }
impl Digest for i32 { fn digest(self) -> u64 { self as u64 } }
impl Digest for i64 { fn digest(self) -> u64 { self as u64 } }
impl Digest for isize { fn digest(self) -> u64 { self as u64 } }
impl Digest for f32 { fn digest(self) -> u64 { if self != self { 1 } else { self.to_bits() as u64 } } }
impl Digest for f64 { fn digest(self) -> u64 { if self != self { 1 } else { self.to_bits() } } }

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self) -> u64 { self.1.mixed(self.0.digest().wrapping_mul(3)) }
}

impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> u64 {
        let mut state = 0;
        for i in 0..N { state = self[i].mixed(state); }
        state
    }
}

impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 { if let Some(value) = self { value.digest() } else { 0x55 } }
}

impl<T: Digest> Digest for Result<T, u8> {
    fn digest(self) -> u64 { match self { Ok(value) => value.digest(), Err(code) => !code.digest() } }
}

/// An index below `len`, but now and then past it.
pub fn risky(random: usize, len: usize) -> usize {
    if random % 16 == 11 || len == 0 { len + random % 2 } else { random % len }
}

pub fn pick<T>(first: bool, a: T, b: T) -> T { if first { a } else { b } }

pub fn either<'a, T>(first: bool, a: &'a mut T, b: &'a mut T) -> &'a mut T { if first { a } else { b } }

pub fn twice<T>(value: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(value);
    step(once)
}

pub fn constant<T: Copy>(value: T) -> impl Fn() -> T { move || value }

pub fn rotated<T: Copy, const N: usize>(values: &[T; N], by: usize) -> [T; N] {
    std::array::from_fn(|i| values[(i + by % N) % N])
}

/// An iterator that cannot count its turns.
pub struct Halving(pub u32);

impl Iterator for Halving {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 /= 4;
        (self.0 != 0).then_some(self.0)
    }
}
