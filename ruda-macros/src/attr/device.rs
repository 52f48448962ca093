//! `#[device]`.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Ident, Item, Visibility, parse_quote};

use super::{for_rustc, free_paths, is_named};
use crate::report::{errors, refusal};
use crate::{confirm, gather, host, runtime};

pub fn device(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let key = gather::unit_key(&tokens);
    let item = match super::parse("device", &options, tokens) {
        Ok(item) => item,
        Err(expansion) => return expansion,
    };
    let mut expansion = match item {
        Item::Mod(module) if module.content.is_some() => inline_module(key, module),
        _ if stands_alone(&item) => {
            let (kept, unit) = (for_rustc(&item), unit(key, &[item], false));
            quote!(#kept #unit)
        }
        _ => errors([misplaced(&item)]).into_iter().chain(for_rustc(&item)).collect(),
    };
    if !options.is_empty() {
        let help = "a helper is compiled with the options of the kernel that calls it";
        expansion.extend(errors([refusal(options, "`#[device]` takes no options", help)]));
    }
    expansion
}

fn stands_alone(item: &Item) -> bool {
    match item {
        Item::Fn(function) => function.sig.receiver().is_none(),
        Item::Trait(_) => false,
        _ => definition(item).is_some(),
    }
}

/// Whether a member of a `#[device] mod` is no part of its unit.
pub fn stands_apart(item: &Item) -> bool {
    match item {
        Item::Mod(_) => true,
        Item::Fn(function) => {
            function.attrs.iter().any(|attr| is_named(attr, "kernel") || is_named(attr, "test"))
        }
        _ => false,
    }
}

fn inline_module(key: u64, mut module: syn::ItemMod) -> TokenStream {
    let (_, items) = module.content.as_mut().expect("an inline module");
    let mut members = Vec::new();
    for item in items.iter_mut() {
        if let Item::Mod(inner) = item {
            let for_tests = |attr: &syn::Attribute| {
                is_named(attr, "cfg") && attr.parse_args::<Ident>().is_ok_and(|name| name == "test")
            };
            let is_decided =
                inner.attrs.iter().any(|attr| is_named(attr, "device") || for_tests(attr));
            if inner.content.is_some() && !is_decided {
                let root = runtime::root();
                inner.attrs.push(parse_quote!(#[#root::device]));
            }
        } else if !stands_apart(item) {
            if let Some(attributes) = attributes(item) {
                attributes.retain(|attribute| !is_named(attribute, "device"));
            }
            members.push(item.clone());
        }
    }
    items.push(Item::Verbatim(unit(key, &members, true)));
    for_rustc(&Item::Mod(module))
}

/// All that goes beside a unit's items.
fn unit(key: u64, items: &[Item], in_module: bool) -> TokenStream {
    let mut tokens = TokenStream::new();
    let mut named = HashSet::new();
    for (name, visibility) in items.iter().filter_map(definition) {
        if !gather::is_reserved(&name.unraw().to_string()) {
            // A type and a function may share a name, and so a handle.
            if named.insert(name) {
                tokens.extend(gather::handle(key, name, visibility));
            }
        } else if !in_module || !matches!(visibility, Visibility::Inherited) {
            let message = format!(
                "a `#[device]` item cannot be called `{name}`: kernels find it through a macro of \
                 its name, and Rust has a macro or attribute `{name}` already"
            );
            tokens.extend(errors([refusal(name, &message, "give it another name")]));
        }
    }
    for item in items {
        tokens.extend(host::marshal(item));
        tokens.extend(confirm::describe_type(key, item));
        tokens.extend(confirm::twin(key, item, in_module));
    }
    tokens.extend(gather::start(quote!(device), key, true, items, &free_paths(items)));
    tokens
}

/// The name that an item defines, if it can have a handle.
pub fn definition(item: &Item) -> Option<(&Ident, &Visibility)> {
    match item {
        Item::Const(item) if item.ident != "_" => Some((&item.ident, &item.vis)),
        Item::Enum(item) => Some((&item.ident, &item.vis)),
        Item::Fn(item) => Some((&item.sig.ident, &item.vis)),
        Item::Struct(item) => Some((&item.ident, &item.vis)),
        Item::Trait(item) => Some((&item.ident, &item.vis)),
        Item::Type(item) => Some((&item.ident, &item.vis)),
        _ => None,
    }
}

fn attributes(item: &mut Item) -> Option<&mut Vec<syn::Attribute>> {
    match item {
        Item::Const(item) => Some(&mut item.attrs),
        Item::Enum(item) => Some(&mut item.attrs),
        Item::Fn(item) => Some(&mut item.attrs),
        Item::Impl(item) => Some(&mut item.attrs),
        Item::Struct(item) => Some(&mut item.attrs),
        Item::Trait(item) => Some(&mut item.attrs),
        Item::Type(item) => Some(&mut item.attrs),
        _ => None,
    }
}

fn misplaced(item: &Item) -> syn::Error {
    match item {
        Item::Impl(item) => refusal(
            item.impl_token,
            "`#[device]` cannot stand on an `impl`, which has no name for a kernel to find it by",
            "put the type and its `impl`s together in a `#[device] mod`",
        ),
        Item::Fn(method) => refusal(
            &method.sig.ident,
            "`#[device]` cannot stand on a method: kernels find methods through their type",
            "put the type and its `impl`s together in a `#[device] mod`",
        ),
        Item::Trait(item) => refusal(
            &item.ident,
            "`#[device]` cannot stand on a trait alone, as kernels need its `impl`s too",
            "put the trait and its `impl`s together in a `#[device] mod`",
        ),
        Item::Static(item) => refusal(
            item.static_token,
            "a `static` lives in the host's memory, which a GPU cannot read",
            "write a `const`, or pass the data to the kernel as a parameter",
        ),
        Item::Union(item) => refusal(
            item.union_token,
            "device code has no unions",
            "write an enum, or use `to_bits`",
        ),
        Item::Mod(item) => refusal(
            &item.ident,
            "`#[device]` cannot see a module that is in another file",
            "in that file, wrap the items in a `#[device] mod`, or mark each `#[device]`",
        ),
        _ => refusal(
            item,
            "`#[device]` cannot stand here",
            "put it on a `fn`, `const`, `type`, `struct`, `enum` or inline `mod`",
        ),
    }
}
