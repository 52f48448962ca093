//! Reports a failure of the compiler as ours, and not the user's.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use proc_macro2::{Span, TokenStream};

pub struct Bug {
    pub stage: String,
    pub message: String,
    /// What the stage was working on.
    pub dump: String,
}

thread_local!(static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) });

/// Runs one stage. `dump` is called only if it panics.
pub fn catch<T>(
    stage: &str,
    dump: impl FnOnce() -> String,
    work: impl FnOnce() -> T,
) -> Result<T, Bug> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        // The payload lacks the panic's place. The macro has its own copy of std, and so of the hook.
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            LAST_PANIC.set(Some(info.to_string().replacen('\n', " ", 1)));
            previous(info);
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| Bug {
        stage: stage.to_owned(),
        message: LAST_PANIC.take().unwrap_or_else(|| "panicked".to_owned()),
        dump: dump(),
    })
}

impl Bug {
    /// Saves the dump, and makes the error. `subject` is as in "kernel `saxpy`".
    pub fn report(&self, subject: &str, span: Span) -> TokenStream {
        syn::Error::new(span, self.describe(subject)).into_compile_error()
    }

    fn describe(&self, subject: &str) -> String {
        let Bug { stage, message, dump } = self;
        let version = env!("CARGO_PKG_VERSION");
        let text = format!("ruda {version}\n{subject}\nstage: {stage}\n{message}\n\n{dump}\n");
        let mut hasher = DefaultHasher::new();
        (&text, std::process::id()).hash(&mut hasher);
        let path = std::env::temp_dir().join(format!("ruda-bug-{:016x}.txt", hasher.finish()));
        let saved = std::fs::File::create_new(&path)
            .and_then(|mut file| std::io::Write::write_all(&mut file, text.as_bytes()));
        let attachment = match saved {
            Ok(()) => format!("attach {}, which holds your device code", path.display()),
            Err(error) => format!("attach the source: writing {} failed: {error}", path.display()),
        };
        format!(
            "ruda failed to compile {subject}: this is a bug in ruda {version}, not in your code\n\
             note: in the stage \"{stage}\": {message}\n\
             help: please report it, and {attachment}"
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_reported_with_the_kernel_the_stage_and_a_dump() {
        let failed = super::catch::<()>("emit", || "the IR".to_owned(), || panic!("no register"));
        let report = failed.unwrap_err().describe("kernel `saxpy`");
        assert!(report.starts_with("ruda failed to compile kernel `saxpy`: this is a bug in ruda"));
        assert!(report.contains("stage \"emit\": panicked at ") && report.contains("no register"));

        let path = report.split_once("attach ").unwrap().1.rsplit_once(", which").unwrap().0;
        let dump = std::fs::read_to_string(path).unwrap();
        std::fs::remove_file(path).unwrap();
        assert!(dump.contains("kernel `saxpy`") && dump.ends_with("the IR\n"));
    }
}
