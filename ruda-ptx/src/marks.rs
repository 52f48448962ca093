//! The comments in emitted PTX that the runtime and the simulator read.

/// Follows `mov.u32 %r, 0;` and precedes a fact's number. [`patch`] makes the 0 a 1.
pub const FACT: &str = " // fact ";

/// In `Validate`, ends each instruction that touches memory, synchronises or closes a loop. It
/// precedes an index into the kernel's table of [`crate::table::Place`]s, and perhaps [`WHOLE`].
/// After the closing brace of inline PTX, it stands for each instruction within.
/// Accesses without it are ruda's own, to the structures of [`crate::abi`].
pub const PLACE: &str = " // @";

/// Marks a barrier that every thread of the block must reach: one that returned is a bug.
pub const WHOLE: &str = " whole";

/// The register that counts turns down to a loop's next poll. Its change is no progress.
pub const POLL_COUNTER: &str = "%poll";

/// Tells `ptx` which facts hold, a bit each. Unpatched text assumes none.
pub fn patch(ptx: &str, facts: u64) -> String {
    let mut patched = String::with_capacity(ptx.len());
    for line in ptx.lines() {
        let switch = line.split_once(FACT).and_then(|(code, fact)| {
            let holds = facts.checked_shr(fact.parse().ok()?)? & 1 == 1;
            Some((code.strip_suffix("0;").filter(|_| holds)?, fact))
        });
        match switch {
            Some((code, fact)) => patched.extend([code, "1;", FACT, fact]),
            None => patched.push_str(line),
        }
        patched.push('\n');
    }
    patched
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_facts_that_hold_are_set() {
        let ptx = "mov.u32 %r1, 0; // fact 0\nmov.u32 %r2, 0; // fact 63\nmov.u32 %r3, 0;\n";
        let want = "mov.u32 %r1, 0; // fact 0\nmov.u32 %r2, 1; // fact 63\nmov.u32 %r3, 0;\n";
        assert_eq!(super::patch(ptx, 1 << 63), want);
    }
}
