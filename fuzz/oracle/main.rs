//! Runs every generated function on every input, as rustc compiles it, and prints the outcomes.

mod input;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use input::{INPUTS, Input, panicked, returned};

type Run = fn(u32, u64, u64, u64, usize, &[i32], &mut [u32]) -> u64;

include!(concat!(env!("OUT_DIR"), "/host.rs"));

thread_local!(static PANIC: Cell<String> = Cell::default());

fn main() {
    panic::set_hook(Box::new(|info| {
        let payload = info.payload();
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        let own = info.location().filter(|location| location.file().ends_with("host.rs"));
        PANIC.set(panicked(text, own.map(|location| location.line())));
    }));
    for &(seed, run) in MODULES {
        for which in 0..FUNCTIONS {
            for index in 0..INPUTS {
                let Input { a, b, c, n, xs, mut ys } = Input::new(seed, which, index);
                match panic::catch_unwind(AssertUnwindSafe(|| run(which, a, b, c, n, &xs, &mut ys)))
                {
                    Ok(result) => println!("{}", returned(result, &ys)),
                    Err(_) => println!("{}", PANIC.take()),
                }
            }
        }
    }
}
