//! A kernel's signature, as far as its syntax tells.

use proc_macro2::Span;
use quote::format_ident;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, GenericParam, Ident, Type};

use crate::report::refusal;

pub struct Signature {
    pub name: Ident,
    pub visibility: syn::Visibility,
    pub is_unsafe: bool,
    /// Without lifetimes.
    pub generics: syn::Generics,
    pub params: Vec<Param>,
}

pub struct Param {
    pub name: Ident,
    pub passing: Passing,
}

pub enum Passing {
    Value(Type),
    Slice { element: Type, mutable: bool },
}

impl Signature {
    /// Gives a signature that launches can be checked against even if there are `errors`.
    pub fn read(function: &syn::ItemFn, errors: &mut Vec<Error>) -> Signature {
        let sig = &function.sig;
        if let syn::ReturnType::Type(_, ty) = &sig.output
            && !matches!(bare(ty), Type::Tuple(unit) if unit.elems.is_empty())
        {
            let message = "a kernel cannot return a value: it runs as many threads, after `launch` \
                           has returned";
            errors.push(refusal(ty, message, "write the results to a `&mut [T]` parameter"));
        }
        let typed = sig.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(typed) => Some(typed),
            syn::FnArg::Receiver(_) => None,
        });
        let params = typed.enumerate().map(|(at, typed)| {
            let name = match &*typed.pat {
                syn::Pat::Ident(pat) => pat.ident.clone(),
                _ => format_ident!("argument_{at}", span = Span::mixed_site()),
            };
            errors.extend(check_param(&typed.ty).err());
            Param { name, passing: passing(&typed.ty) }
        });
        Signature {
            name: sig.ident.clone(),
            visibility: function.vis.clone(),
            is_unsafe: matches!(sig.safety, syn::Safety::Unsafe(_)),
            params: params.collect(),
            generics: without_lifetimes(&sig.generics),
        }
    }
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

fn slice(ty: &Type) -> Option<(&Type, bool)> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Slice(slice) = bare(&reference.elem) else { return None };
    Some((&slice.elem, reference.mutability.is_some()))
}

fn passing(ty: &Type) -> Passing {
    struct Elide;
    impl VisitMut for Elide {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = syn::Lifetime::new("'_", Span::call_site());
        }
    }
    let mut ty = ty.clone();
    Elide.visit_type_mut(&mut ty);
    match slice(&ty) {
        Some((element, mutable)) => Passing::Slice { element: element.clone(), mutable },
        None => Passing::Value(ty),
    }
}

fn check_param(ty: &Type) -> syn::Result<()> {
    struct Find(syn::Result<()>);
    impl Visit<'_> for Find {
        fn visit_type(&mut self, ty: &Type) {
            if !matches!(ty, Type::ImplTrait(_)) {
                return syn::visit::visit_type(self, ty);
            }
            self.0 = Err(refusal(
                ty,
                "a kernel cannot take `impl Trait`: its PTX is made before any launch is seen",
                "name a type parameter, and list its types in `#[kernel(instances(..))]`",
            ));
        }
    }
    let mut find = Find(Ok(()));
    find.visit_type(ty);
    find.0
}

fn without_lifetimes(generics: &syn::Generics) -> syn::Generics {
    let mut generics = generics.clone();
    let params = std::mem::take(&mut generics.params).into_iter();
    generics.params = params.filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect();
    if let Some(clause) = &mut generics.where_clause {
        let predicates = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates =
            predicates.filter(|bound| !matches!(bound, syn::WherePredicate::Lifetime(_))).collect();
    }
    generics
}
