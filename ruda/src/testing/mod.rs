//! A kernel's code as text for snapshot tests.
//!
//! The text holds no paths or line numbers, so it stays the same when the kernel moves in its file
//! or the checkout moves. It may change with any release of ruda.
//!
//! ```
//! use ruda::prelude::*;
//!
//! #[kernel]
//! fn double(x: &mut [f32]) {
//!     x[global_idx().x] *= 2.0;
//! }
//!
//! let text = ruda::testing::annotated_ptx(double::kernel(), Variant::Proved);
//! assert!(text.contains("// x[global_idx().x] *= 2.0;"));
//! // In a test: insta::assert_snapshot!(text);
//! ```

use std::collections::HashMap;
use std::fmt;

use ruda_ptx::marks;

use crate::__private::KernelData;
use crate::{Kernel, Variant};

/// One variant's PTX, without its line information.
///
/// ```
/// use ruda::prelude::*;
///
/// #[kernel]
/// fn root(x: &mut [f32]) {
///     x[0] = x[0].sqrt();
/// }
///
/// let text = ruda::testing::ptx(root::kernel(), Variant::Unchecked);
/// assert!(text.contains("sqrt.rn.f32") && !text.contains(".loc"));
/// ```
pub fn ptx(kernel: Kernel, variant: Variant) -> String {
    without_places(kernel.data().image(variant).ptx)
}

/// As [`ptx`], with each Rust line as a comment above its instructions.
///
/// A kernel with `line_info = false` gets no comments.
///
/// ```
/// use ruda::prelude::*;
///
/// #[kernel]
/// fn root(x: &mut [f32]) {
///     x[0] = x[0].sqrt();
/// }
///
/// let text = ruda::testing::annotated_ptx(root::kernel(), Variant::Unchecked);
/// assert!(text.contains("// x[0] = x[0].sqrt();"));
/// ```
pub fn annotated_ptx(kernel: Kernel, variant: Variant) -> String {
    let kernel = kernel.data();
    without_places(&Annotated { kernel, ptx: kernel.image(variant).ptx }.to_string())
}

/// The optimised IR from which [`Variant::Proved`] was emitted.
///
/// ```
/// use ruda::prelude::*;
///
/// #[kernel]
/// fn answer(x: &mut [u32]) {
///     x[0] = 6 * 7;
/// }
///
/// assert!(ruda::testing::ir(answer::kernel()).contains("42"));
/// ```
pub fn ir(kernel: Kernel) -> &'static str {
    kernel.data().ir
}

/// Shows each Rust line above the first of a run of its instructions.
pub(crate) struct Annotated<'a> {
    pub kernel: &'a KernelData,
    pub ptx: &'a str,
}

impl fmt::Display for Annotated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Annotated { kernel, ptx } = self;
        let files: HashMap<&str, &str> = ptx
            .lines()
            .filter_map(|line| line.strip_prefix(".file ")?.split_once(' '))
            .map(|(number, name)| (name.trim_matches('"'), number))
            .collect();
        let texts: HashMap<(&str, u32), &str> = (kernel.lines.iter())
            .filter_map(|line| Some(((*files.get(line.file)?, line.number), line.text)))
            .collect();

        let (mut current, mut shown) = (None, None);
        for line in ptx.lines() {
            if let Some(position) = line.strip_prefix("\t.loc ") {
                let mut numbers = position.split(' ');
                current = numbers.next().zip(numbers.next().and_then(|line| line.parse().ok()));
            } else if current != shown {
                // Only now: an inlined call's `.loc` comes after one for each of its callers.
                shown = current;
                if let Some(text) = current.and_then(|position| texts.get(&position)) {
                    writeln!(f, "\t// {text}")?;
                }
            }
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}

fn without_places(ptx: &str) -> String {
    // The tables of files and of inlined functions come last.
    let code = ptx.lines().take_while(|line| !line.starts_with(".file "));
    let code = code.filter(|line| !line.starts_with("\t.loc ")).map(|line| {
        let is_comment = line.starts_with("\t// ");
        line.split_once(marks::PLACE).filter(|_| !is_comment).map_or(line, |(code, _)| code)
    });
    code.flat_map(|line| [line, "\n"]).collect()
}
