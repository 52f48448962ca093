use ruda::prelude::*;

use crate::{output, run};

/// Documentation goes on the kernel's type.
#[kernel(instances(<f32, 2>, <f16, 3>, <Wide, { TWO * 2 }>))]
pub fn ramp<T: Float, const N: usize>(step: T, out: &mut [T]) {
    let mut value = T::ZERO;
    for slot in &mut out[..N] {
        value += step;
        *slot = value;
    }
}

#[device]
type Wide = f64;
#[device]
const TWO: usize = 2;

#[test]
fn each_listed_instance_runs() {
    assert_eq!(run!(ramp::launch::<f32, 2>, 0.5), [0.5, 1.0, 0.0]);
    assert_eq!(run!(ramp::launch::<f16, 3>, f16::ONE).map(f16::to_f32), [1.0, 2.0, 3.0]);
    assert_eq!(run!(ramp::launch::<f64, 4>, 2.0), [2.0, 4.0, 6.0, 8.0]);
}

#[test]
fn each_instance_has_its_own_ptx() {
    assert!(ramp::ptx::<f64, 4>(Variant::Checked).contains("add.rn.f64"));
    assert!(!ramp::ptx::<f32, 2>(Variant::Checked).contains("f64"));
}

#[test]
fn generic_host_code_launches_through_the_instance_trait() {
    fn last<T: Float, const N: usize>() -> f32
    where
        ramp: ramp_instance<T, N>,
    {
        let values: [T; N] = run!(ramp::launch::<T, N>, T::ONE);
        values[N - 1].to_f32()
    }

    assert_eq!([last::<f32, 2>(), last::<f16, 3>()], [2.0, 3.0]);
}

#[test]
fn a_fault_names_the_instance() {
    let device = Device::auto().unwrap();
    let mut short = device.zeros::<f32>(1).unwrap();
    ramp::launch::<f32, 2>(&device, Launch::new(1, 1), 1.0, &mut short).unwrap();
    let report = device.synchronize().unwrap_err().to_string();
    assert!(report.contains("kernel `ramp<f32, 2>` panicked"), "{report}");
}

#[test]
fn const_parameters_of_other_types_and_lifetimes_work() {
    #[kernel(instances(<true, -3>, <false, 7>))]
    #[allow(clippy::needless_lifetimes)]
    fn choose<'a, const NEGATE: bool, const VALUE: i32>(out: &'a mut [i32]) {
        out[0] = if NEGATE { -VALUE } else { VALUE };
    }

    assert_eq!(run!(choose::launch::<true, -3>), [3]);
    assert_eq!(run!(choose::launch::<false, 7>), [7]);
}

#[test]
fn an_unsafe_kernel_has_an_unsafe_launch() {
    #[kernel]
    unsafe fn first(out: &mut [u32]) {
        // SAFETY: the caller gives at least one element.
        *unsafe { out.get_unchecked_mut(0) } = 8;
    }

    // SAFETY: the buffer has one element. Were `launch` safe, this block would be a warning.
    assert_eq!(output(|device, shape, out| unsafe { first::launch(device, shape, out) }), [8]);
}

#[test]
fn a_block_may_come_from_constants_and_const_parameters() {
    #[kernel(block = (N, TWO + 1), min_blocks = TWO, instances(<4>, <TWO>))]
    fn shape<const N: usize>(out: &mut [usize]) {
        if global_idx().x + global_idx().y == 0 {
            (out[0], out[1]) = (block_dim().x, block_dim().y);
        }
    }

    let one = Launch::blocks(1);
    assert_eq!(output(|device, _, out| shape::launch::<4>(device, one, out)), [4, 3]);
    assert_eq!(output(|device, _, out| shape::launch::<2>(device, one, out)), [2, 3]);
}
