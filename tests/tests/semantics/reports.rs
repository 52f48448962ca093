//! Which tokens a report points at, and what it says was done there.

use ruda::Result;
use ruda::prelude::*;

use crate::{fault, in_every_mode, one_thread, underlined};

#[test]
fn carets_stand_under_the_expression_that_failed() -> Result<()> {
    #[kernel]
    #[rustfmt::skip]
    fn failing(how: u32, at: usize, x: &[u32], y: &mut [u32]) {
        let grid = [[0; 2]; 8];
        match how {
            0 => y[0] = x[at] + 1,
            1 => y[at] = x[0],
            2 => _ = atomic::add(&mut y[at], 1),
            3 => y[0] = grid[at][at],
            4 => y[0] = x[1..at].len() as u32,
            5 => y[0] = 1 + x.get(at).unwrap(),
            6 => { let größe = "日本"; y[0] /= x[0]; _ = größe; }
            _ => y[0] = x[at
                + 1],
        }
    }

    let cases = [
        ("x[at]", "read by"),
        ("y[at]", "written by"),
        ("y[at]", "borrowed by"),
        ("grid[at][at]", "read by"),
        ("x[1..at]", "indexed by"),
        ("unwrap()", "reached by"),
    ];
    in_every_mode(|device| {
        let (x, mut y) = (device.zeros(2)?, device.zeros(2)?);
        let mut fail =
            |how| failing::launch(device, one_thread(), how, 5, &x, &mut y).map(|()| fault(device));
        for (how, (source, verb)) in (0..).zip(cases) {
            let fault = fail(how)?;
            assert_eq!(underlined(&fault), source);
            assert!(fault.to_string().contains(&format!("^ {verb} thread (0, 0, 0)")), "{fault}");
        }
        assert_eq!(fail(6)?.location().column(), 38, "columns count characters, as rustc's do");
        assert_eq!(underlined(&fail(7)?), "x[at");
        Ok(())
    })
}

#[device]
mod table {
    pub struct Table<'a>(pub &'a [u32]);

    impl Table<'_> {
        pub fn total(&self, count: usize) -> u32 {
            (0..count).map(|i| self.0[i]).sum()
        }
    }
}

#[test]
fn the_stack_names_the_users_functions_and_none_of_cores() -> Result<()> {
    #[kernel]
    fn summing(x: &[u32], y: &mut [u32]) {
        y[0] = table::Table(x).total(3);
    }

    in_every_mode(|device| {
        summing::launch(device, one_thread(), &device.zeros(2)?, &mut device.zeros(1)?)?;
        let fault = fault(device);
        let names: Vec<&str> = fault.stack().iter().map(|frame| frame.function()).collect();
        assert_eq!(names, ["Table::total::{closure}", "Table::total", "summing"]);
        Ok(())
    })
}

#[path = "windows line endings.rs"]
#[rustfmt::skip]
mod windows_line_endings;

#[test]
fn line_endings_tabs_and_file_names_change_nothing() -> Result<()> {
    in_every_mode(|device| {
        windows_line_endings::größe::launch(device, one_thread(), &mut device.zeros(2)?)?;
        let fault = fault(device);
        let location = fault.location();
        assert!(location.file().ends_with("windows line endings.rs"));
        assert_eq!((location.line(), location.column()), (6, 10));
        assert_eq!(underlined(&fault), "länge[2]");
        assert!(!fault.to_string().contains('\r'));
        Ok(())
    })
}
