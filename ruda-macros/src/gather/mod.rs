//! Lets an attribute, which sees only its own item, see the `#[device]` items that it uses.
//!
//! Macros have a namespace of their own, and rustc resolves their names before it expands them.
//! So each `#[device]` item comes with two:
//!
//! - Its *handle* has the item's name and visibility, so importing the item imports it too. It
//!   replies with the item's crate, unit and name.
//! - Its unit's *body* lives at the crate root under a unique name. It replies with the unit's
//!   tokens and with what the handles of its own free paths replied.
//!
//! An expansion first *probes* its free paths for handles, then *fetches* bodies a round at a
//! time until none is missing. Handles wait for nothing, so units may use each other in a circle.

mod chain;
mod names;
mod program;
mod wire;

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

pub use names::{is_reserved, spelling, unique_name, unit_key};
pub use program::{Import, Program, Unit};
pub use wire::Reader;
use wire::{Body, Reply};

use crate::runtime;

/// What a round of gathering ends in.
pub enum Step {
    /// Tokens that lead to the next round.
    Continue(TokenStream),
    /// The `job` given to [`start`], and all that its items reach.
    Done { job: TokenStream, program: Program },
}

/// Defines the handle of an item.
pub fn handle(key: u64, name: &Ident, visibility: &syn::Visibility) -> TokenStream {
    let unique = unique_name("handle", key, &name.unraw().to_string());
    let link = chain::link(&unique, quote!({ $crate #key #name }));
    quote! {
        #[doc(hidden)]
        #[macro_export]
        #[allow(non_local_definitions)]
        #link
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    }
}

/// Starts to gather for `items`, whose free paths are `paths`. Other expansions can fetch the unit
/// if it is `exported`.
pub fn start(
    job: TokenStream,
    key: u64,
    exported: bool,
    items: &[syn::Item],
    paths: &[syn::Path],
) -> TokenStream {
    let mut seen = HashSet::new();
    let probed = paths.iter().filter(|path| names::may_be_device(path));
    let probed: Vec<_> = probed.filter(|path| seen.insert(names::spelling(path))).collect();
    let state = quote!(probed {#job} #exported #key {#(#items)*} {#({#probed})*});

    let links: Vec<_> = (0..probed.len()).map(|at| format_ident!("__ruda_path_{at}")).collect();
    let globs = names::globs_in_bodies(items);
    // A type of the same name keeps the import of a misspelt value from being an error too.
    let values = names::values(items, &probed);
    let absent = chain::link(&format_ident!("__ruda_absent"), quote!({}));
    let (batches, batch_links) = chain::batches(&links);
    let call = chain::call(&batch_links, state);
    // A path that names no macro leaves the outer alias in force. rustc looks outwards only from
    // a block that has no macro calls left to expand, so the calls have a block of their own.
    quote! {
        #[allow(dead_code, deprecated, non_camel_case_types, unused_imports, unused_macros)]
        const _: () = {
            #absent
            #(use __ruda_absent as #links;)*
            #(use #globs::*;)*
            #(enum #values {})*
            {
                #(use #probed as #links;)*
                const _: () = { #batches #call };
            }
        };
    }
}

/// Takes the next step, when a chain of macros has replied.
pub fn step(input: TokenStream) -> Step {
    let mut input = Reader::new(input);
    match input.word().as_str() {
        "batch" => Step::Continue(chain::define_batch(input)),
        "probed" => probed(input),
        _ => {
            let (job, round) = (input.group(), input.number());
            let mut bodies: Vec<_> = Reader::new(input.group()).groups().map(Body::read).collect();
            bodies.extend(input.groups().map(Body::read));
            fetch(job, round + 1, bodies)
        }
    }
}

fn probed(mut input: Reader) -> Step {
    let (job, exported, key) = (input.group(), input.word() == "true", input.number());
    let items = input.group();
    let paths = Reader::new(input.group()).groups();
    let replies = paths.zip(input.groups()).filter(|(_, reply)| !reply.is_empty());
    let imports = replies.map(|(path, reply)| (path, Reply::read(reply))).collect();
    let body = Body { key, items, imports };
    if !exported {
        return fetch(job, 0, vec![body]);
    }
    let link = chain::link(&body_name(key), chain::without_dollars(body.to_token_stream()));
    let next = request(job, 0, &[body]);
    Step::Continue(quote! {
        #[doc(hidden)]
        #[macro_export]
        #[allow(non_local_definitions)]
        #link
        #next
    })
}

fn fetch(job: TokenStream, round: u64, bodies: Vec<Body>) -> Step {
    if missing(&bodies).is_empty() {
        Step::Done { job, program: assemble(bodies) }
    } else {
        Step::Continue(request(job, round, &bodies))
    }
}

fn missing(bodies: &[Body]) -> Vec<&Reply> {
    let mut known: HashSet<_> = bodies.iter().map(|body| body.key).collect();
    let replies = bodies.iter().flat_map(|body| &body.imports).map(|(_, reply)| reply);
    replies.filter(|reply| known.insert(reply.key)).collect()
}

fn request(job: TokenStream, round: u64, bodies: &[Body]) -> TokenStream {
    let missing = missing(bodies);
    let state = quote!(fetched {#job} #round {#(#bodies)*});
    if missing.is_empty() {
        let private = runtime::private();
        return quote!(#private::step! { #state });
    }
    let crates = missing.iter().map(|reply| &reply.krate);
    let names = missing.iter().map(|reply| body_name(reply.key));
    let (batches, links) =
        chain::batches(&names.map(|name| quote!(self::#name)).collect::<Vec<_>>());
    let module = format_ident!("__ruda_round_{round}");
    let links: Vec<_> = links.iter().map(|link| quote!(#module::#link)).collect();
    let call = chain::call(&links, state);
    // A crate may not name its own macro-made exports by path, but it may import them by glob.
    // rustc then waits for a body that is not defined yet.
    quote! {
        mod #module {
            #(use #crates::*;)*
            #batches
        }
        #call
    }
}

fn body_name(key: u64) -> Ident {
    format_ident!("__ruda_unit_{key:016x}")
}

fn assemble(bodies: Vec<Body>) -> Program {
    let positions: std::collections::HashMap<_, _> =
        bodies.iter().enumerate().map(|(at, body)| (body.key, at)).collect();
    let unit = |body: Body| {
        let imports = body.imports.into_iter().map(|(path, reply)| {
            let written = syn::parse2(path).expect("a path that parsed before");
            Import {
                path: spelling(&written).split("::").map(str::to_owned).collect(),
                written,
                unit: positions[&reply.key],
                name: reply.name.unraw().to_string(),
            }
        });
        let items = syn::parse2::<syn::File>(body.items).expect("items that parsed before").items;
        Unit { key: body.key, items, imports: imports.collect() }
    };
    Program { units: bodies.into_iter().map(unit).collect() }
}
