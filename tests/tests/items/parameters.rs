use bytemuck::{Pod, Zeroable};
use ruda::prelude::*;

use crate::run;

/// The two that must not compile are in `ui-tests`.
#[test]
fn wrong_arguments_a_plain_literal_is_an_f32() {
    #[kernel]
    fn store(value: f32, out: &mut [f32]) {
        out[0] = value;
    }

    assert_eq!(run!(store::launch, 2.5), [2.5]);
}

#[test]
fn scalars_of_every_size_arrive() {
    #[kernel]
    fn widen(a: u8, b: i64, c: bool, d: i16, e: f64, f: char, g: f16, h: usize, out: &mut [i64]) {
        out[0] = a as i64;
        out[1] = b;
        out[2] = c as i64;
        out[3] = d as i64;
        out[4] = e as i64;
        out[5] = f as i64;
        out[6] = g.to_f32() as i64;
        out[7] = h as i64;
    }

    let got = run!(widen::launch, 200, -1 << 40, true, -9, 1e10, 'é', f16::from_f32(6.0), 1 << 33);
    assert_eq!(got, [200, -1 << 40, 1, -9, 10_000_000_000, 0xe9, 6, 1 << 33]);
}

/// rustc reorders these fields, and the device does not.
#[device]
#[derive(Clone, Copy)]
struct Padded {
    small: u8,
    large: u64,
    pair: (u8, u32),
    table: [i16; 3],
}

#[device]
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned<T>(T);

#[device]
#[derive(Clone, Copy)]
enum Command {
    Rest,
    Add(u8, u64),
    Nested { inner: Padded },
}

#[device]
fn digest(command: Command) -> i64 {
    match command {
        Command::Rest => -1,
        Command::Add(a, b) => a as i64 + b as i64,
        Command::Nested { inner: Padded { small, large, pair, table } } => {
            small as i64 + large as i64 + pair.0 as i64 * pair.1 as i64 + table[2] as i64
        }
    }
}

#[test]
fn structs_enums_and_arrays_arrive_by_value() {
    #[kernel]
    fn read(
        tiny: u8,
        all: [Command; 3],
        far: (u8, Aligned<u16>),
        maybe: Option<i32>,
        out: &mut [i64],
    ) {
        for (slot, command) in out.iter_mut().zip(all) {
            *slot = digest(command);
        }
        out[3] = (tiny + far.0) as i64 + far.1.0 as i64;
        out[4] = maybe.unwrap_or(0) as i64;
    }

    let inner = Padded { small: 1, large: 1 << 40, pair: (3, 70_000), table: [4, 5, -6] };
    let all = [Command::Nested { inner }, Command::Rest, Command::Add(7, 1 << 35)];
    let [a, b, c] = all.map(digest);
    assert_eq!(run!(read::launch, 1, all, (2, Aligned(500)), Some(-8)), [a, b, c, 503, -8]);
}

#[test]
fn a_buffer_holds_a_device_struct() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Particle {
        position: [f32; 3],
        id: u32,
    }

    #[kernel]
    fn spawn(out: &mut [Particle]) {
        out[1] = Particle { position: [1.0, 2.0, 3.0], id: 4 };
    }

    let second = Particle { position: [1.0, 2.0, 3.0], id: 4 };
    assert_eq!(run!(spawn::launch), [Particle::zeroed(), second]);
}

#[test]
fn parameters_may_be_patterns_or_named_like_the_launch_s_own() {
    #[kernel]
    fn named((a, b): (u32, u32), _: u8, mut stream: u32, shape: u32, r#type: u32, out: &mut [u32]) {
        stream += shape;
        out[0] = a * b + stream + r#type;
    }

    assert_eq!(run!(named::launch, (2, 3), 0, 10, 100, 1000), [1116]);
}

#[test]
fn a_kernel_may_have_no_parameters() {
    #[kernel]
    fn fail() {
        panic!("it ran");
    }

    let device = Device::auto().unwrap();
    fail::launch(&device, Launch::new(1, 1)).unwrap();
    assert!(device.synchronize().unwrap_err().to_string().contains("it ran"));
}

#[device]
#[allow(dead_code)]
mod unusual {
    pub enum Empty {}

    pub struct Borrowed<'a, T: ?Sized>(pub &'a T);
}

#[test]
fn a_device_type_that_cannot_be_passed_is_still_usable() {
    #[device]
    struct Rows<'a> {
        data: &'a [u32],
        width: usize,
    }

    #[kernel]
    fn corner(out: &mut [u32]) {
        let rows = Rows { data: &[1, 2, 3, 4], width: 2 };
        out[0] = unusual::Borrowed(rows.data).0[rows.width + 1];
    }

    assert_eq!(run!(corner::launch), [4]);
}
