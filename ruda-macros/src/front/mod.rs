//! From the gathered syntax to a typed tree: resolves, desugars and infers as rustc does.
#![allow(dead_code, unused_imports)]

mod api;
mod diagnostic;
mod facts;
mod hash;
pub mod tree;
mod ty;

pub use api::*;
pub use diagnostic::{Diagnostic, Span};
pub use facts::{Facts, MethodCall, Target};
pub use hash::Map;
pub use tree::{Body, Instance, Value};
pub use ty::{Args, DefId, Mutability, Scalar, Ty, TyKind, args};
