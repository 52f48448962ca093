//! The questions that later stages ask.
#![allow(unused_variables)]

use super::*;

/// Core and the gathered items, resolved and inferred on demand.
pub struct Items {}

/// A struct, which has one variant, or an enum.
#[derive(Debug)]
pub struct Adt {
    pub is_enum: bool,
    pub variants: Vec<Variant>,
    /// From `#[repr(align(..))]`.
    pub align: Option<u32>,
    /// From `#[repr(u8)]` and the like.
    pub tag: Option<Scalar>,
    pub derives_debug: bool,
}

#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    pub shape: Shape,
    pub fields: Vec<Field>,
    pub discriminant: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Named,
    Tuple,
    Unit,
}

#[derive(Debug)]
pub struct Field {
    /// `0`, `1` and so on in a tuple struct.
    pub name: &'static str,
    /// In terms of the type's generic parameters.
    pub ty: Ty,
    pub span: Span,
}

/// In terms of the function's generic parameters. A constant has one too, with no `params`.
#[derive(Clone, Debug)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub returns: Ty,
}

/// The paths in a unit's items that may name a `#[device]` item outside it, each once, and cut
/// after its first type. The flag is a leading `::`.
pub fn free_paths(items: &[syn::Item]) -> Vec<(bool, Vec<syn::Ident>)> {
    todo!()
}

impl Items {
    pub fn new(program: &crate::gather::Program) -> Items {
        todo!()
    }
    /// Checks everything in the first unit. Returns its diagnostics, in the order of the source.
    pub fn check(&self) -> Vec<Diagnostic> {
        todo!()
    }
    /// Complete once [`Items::check`] has found nothing wrong.
    pub fn facts(&self) -> std::cell::Ref<'_, Facts> {
        todo!()
    }
    /// The function or constant, else the type or trait, of this name in a unit.
    pub fn find(&self, unit: usize, name: &str) -> Option<DefId> {
        todo!()
    }
    /// For a function whose body is `kernel::<f32, 16>; kernel::<f16, 32>;`, those instances.
    pub fn listed_instances(&self, list: DefId) -> Vec<Instance> {
        todo!()
    }
    /// An item of core, by the end of its path: `Iterator`, `intrinsics::validating`.
    pub fn core(&self, path: &str) -> DefId {
        todo!()
    }
    /// A member of a trait or an `impl`.
    pub fn member(&self, owner: DefId, name: &str) -> Option<DefId> {
        todo!()
    }

    pub fn name(&self, def: DefId) -> &'static str {
        todo!()
    }
    /// Of the name.
    pub fn span(&self, def: DefId) -> Span {
        todo!()
    }
    /// The unit that defines it; none for core's.
    pub fn unit(&self, def: DefId) -> Option<usize> {
        todo!()
    }
    /// The trait or `impl` that it is a member of.
    pub fn owner(&self, def: DefId) -> Option<DefId> {
        todo!()
    }
    /// For a member of an `impl` without a trait, the `impl`'s type.
    pub fn self_type(&self, member: Instance) -> Option<Ty> {
        todo!()
    }
    /// The path on the host of a free item of core: `["std", "mem", "swap"]`.
    pub fn core_path(&self, def: DefId) -> Option<Vec<&'static str>> {
        todo!()
    }
    /// By index. An `impl Trait` parameter has no name.
    pub fn generic_names(&self, def: DefId) -> Vec<Option<&'static str>> {
        todo!()
    }
    /// The first and the last token; none in core.
    pub fn tokens(&self, span: Span) -> Option<(proc_macro2::Span, proc_macro2::Span)> {
        todo!()
    }
    /// As Rust writes it, with the generic names of `within`.
    pub fn display(&self, ty: Ty, within: Option<DefId>) -> String {
        todo!()
    }

    pub fn adt(&self, def: DefId) -> &Adt {
        todo!()
    }
    pub fn signature(&self, def: DefId) -> &Signature {
        todo!()
    }
    /// A free function of core that has no body.
    pub fn is_intrinsic(&self, def: DefId) -> bool {
        todo!()
    }
    /// Fails with the first thing wrong in it. Outside core, the item's own expansion reports that.
    pub fn body(&self, def: DefId) -> Result<&Body, Diagnostic> {
        todo!()
    }

    /// Replaces generic parameters by the concrete `args`, and associated types by what they are.
    /// Gives an error type only for a missing `impl` or a type past the size limit.
    pub fn instantiate(&self, ty: Ty, args: Args) -> Ty {
        todo!()
    }
    /// Instantiates `callee`'s arguments with `args`, and replaces a trait's member by the
    /// `impl`'s, or by the default. `span` is the use.
    pub fn resolve(
        &self,
        callee: Instance,
        args: Args,
        span: Span,
    ) -> Result<Instance, Diagnostic> {
        todo!()
    }
    /// The value of a constant that is already resolved. `span` is the use.
    pub fn evaluate(
        &self,
        constant: Instance,
        span: Span,
    ) -> Result<std::rc::Rc<Value>, Diagnostic> {
        todo!()
    }
}
