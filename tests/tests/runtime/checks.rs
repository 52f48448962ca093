//! Which variant a launch runs, and which checks it keeps.

use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

#[test]
fn each_mode_runs_its_variant() -> ruda::Result<()> {
    use Variant::*;
    let device = device();
    let (x, mut y) = (device.zeros(4)?, device.zeros(4)?);
    let variant = || device.last_launch().unwrap().variant();
    for (checks, safe, unchecked) in [
        (Checks::Auto, Proved, Unchecked),
        (Checks::Enforce, Proved, Proved),
        (Checks::OnDevice, Checked, Checked),
        (Checks::Validate, Validate, Validate),
    ] {
        device.set_checks(checks);
        successor::launch(&device, Launch::threads(4), &x, &mut y)?;
        assert_eq!(variant(), safe);
        // SAFETY: the lengths are equal.
        unsafe { successor::launch_unchecked(&device, Launch::threads(4), &x, &mut y)? };
        assert_eq!((variant(), y.to_vec()?), (unchecked, vec![1; 4]));
    }
    Ok(())
}

#[test]
fn enforce_catches_a_wrong_unchecked_launch_at_its_own_line() -> ruda::Result<()> {
    let device = device_with(Checks::Enforce);
    let (x, mut y) = (device.zeros(3)?, device.zeros(4)?);
    // SAFETY: in this mode the launch is checked.
    unsafe { successor::launch_unchecked(&device, Launch::threads(4), &x, &mut y)? };
    let at = fault(y.to_vec()).launched_at();
    assert_eq!((at.file(), at.line()), (file!(), line!() - 2));
    Ok(())
}

const GATHER_LINE: u32 = line!() + 5;
#[kernel]
fn gather(wanted: &[u32], at: &[usize], x: &[u32], y: &mut [u32]) {
    let i = global_idx().x;
    if i < y.len() && wanted[i] != 0 {
        let index = at[i];
        y[i] = x[index];
    }
}

#[test]
fn a_launch_lists_the_checks_that_it_kept_with_reasons() -> ruda::Result<()> {
    let device = device_with(Checks::Auto);
    let (wanted, at) = (device.upload(&[1, 1, 0])?, device.upload(&[1, 0, 0])?);
    let (x, mut y) = (device.upload(&[5, 6])?, device.zeros(3)?);
    let mut kept = |at_len| {
        gather::launch(&device, Launch::threads(3), &wanted, &at.slice(..at_len), &x, &mut y)
            .unwrap();
        assert_eq!(y.to_vec().unwrap(), [6, 5, 0]);
        let launch = device.last_launch().unwrap();
        (launch.variant(), launch.kept_checks())
    };
    let lines = |checks: &[ruda::KeptCheck]| -> Vec<_> {
        checks.iter().map(|check| check.location().line()).collect()
    };

    let (variant, checks) = kept(3);
    assert_eq!((variant, lines(&checks)), (Variant::Proved, vec![GATHER_LINE + 1]));
    assert_says(checks[0].reason(), &["memory"]);

    // The proof of `at[i]` fails though no thread does, and only that check comes back.
    let (variant, checks) = kept(2);
    assert_eq!((variant, lines(&checks)), (Variant::Checked, vec![GATHER_LINE, GATHER_LINE + 1]));
    assert_says(checks[0].reason(), &["does not hold"]);

    device.set_checks(Checks::OnDevice);
    assert_eq!(lines(&kept(3).1), [GATHER_LINE - 1, GATHER_LINE, GATHER_LINE + 1]);
    Ok(())
}

#[kernel]
fn five(a: &[u32], b: &[u32], c: &[u32], d: &[u32], e: &[u32], y: &mut [u32]) {
    let i = thread_idx().x;
    y[i] = a[i] + b[i] + c[i] + d[i] + e[i];
}

#[test]
fn more_outcomes_of_the_proofs_than_modules_still_fault_at_the_right_check() -> ruda::Result<()> {
    let device = device_with(Checks::Auto);
    let (ones, mut y) = (device.upload(&[1, 1])?, device.zeros(2)?);
    for short in (0..32usize).rev() {
        let [a, b, c, d, e] = std::array::from_fn(|bit| ones.slice(short >> bit & 1..));
        five::launch(&device, Launch::new(1, 2), &a, &b, &c, &d, &e, &mut y)?;
        match short {
            0 => assert_eq!(y.to_vec()?, [5, 5]),
            _ => assert_eq!(fault(y.to_vec()).location().column(), 12 + 7 * short.trailing_zeros()),
        }
    }
    Ok(())
}
