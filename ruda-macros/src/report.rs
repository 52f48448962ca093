//! Turns what is wrong into compile errors.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Error;

use crate::front::{Diagnostic, Items};

/// An error at `tokens` that says what is wrong and what to write instead.
pub fn refusal(tokens: impl ToTokens, message: &str, help: &str) -> Error {
    Error::new_spanned(tokens, format!("{message}\nhelp: {help}"))
}

pub fn errors(errors: impl IntoIterator<Item = Error>) -> TokenStream {
    errors.into_iter().map(Error::into_compile_error).collect()
}

/// `own` is the name of the item being expanded. It stands for places in core.
pub fn diagnostics(items: &Items, diagnostics: &[Diagnostic], own: Span) -> TokenStream {
    let certain = diagnostics.iter().any(|diagnostic| !diagnostic.left_to_rustc);
    let show = |diagnostic: &Diagnostic| {
        let (first, last) = items.tokens(diagnostic.span).unwrap_or((own, own));
        // A helper's tokens came through our macros, which rustc would otherwise list.
        let (first, last) = (first.resolved_at(own), last.resolved_at(own));
        let mut text = diagnostic.message.clone();
        text.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
        match (diagnostic.left_to_rustc, certain) {
            (false, _) => {
                let (first, last) = (Ident::new("first", first), Ident::new("last", last));
                Error::new_spanned(quote!(#first #last), text).into_compile_error()
            }
            (true, false) => unless_rustc_objects(&text, first),
            (true, true) => TokenStream::new(),
        }
    };
    diagnostics.iter().map(show).collect()
}

/// An error that appears only in a crate with no other: rustc runs its lints last.
pub fn unless_rustc_objects(text: &str, span: Span) -> TokenStream {
    let text = format!("this is valid Rust, but ruda cannot compile it for the GPU: {text}");
    let statement = quote_spanned!(span=> NotDeviceCode;);
    quote! {
        #[deny(unused_must_use)]
        #[allow(path_statements, clippy::no_effect)]
        const _: () = {
            #[must_use = #text]
            struct NotDeviceCode;
            #statement
        };
    }
}
