//! The checks through which rustc confirms what the macro decided. None of them ever runs.

pub use std::option::Option;
pub use std::result::Result;

pub use bytemuck;

pub use crate::{Dim3, bf16, f16};

/// The macros that kernels may use.
pub mod macros {
    pub use std::{
        assert, assert_eq, assert_ne, dbg, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
        eprintln, matches, panic, print, println, todo, unimplemented, unreachable,
    };
}

/// A type in terms that can be named anywhere. rustc cannot infer `Self` from `As`, whereas an
/// annotation would steer it into agreeing.
#[diagnostic::on_unimplemented(
    message = "ruda compiled this for the GPU with another type than `{Self}`",
    label = "`{Self}` is not a `#[device]` type",
    note = "if it shadows one, mark it `#[device]` or rename it"
)]
pub trait Described {
    type As;
}

/// Describes a `#[device]` struct or enum.
pub struct DeviceType<const KEY: u64, Arguments>(Arguments);

/// Describes a const argument.
pub struct Const<const N: usize>;

/// Leads back from a [`DeviceType`]. `T` is the type again, which makes the `impl` its crate's own.
pub trait Names<T> {
    type Type;
}

macro_rules! themselves {
    ($($ty:ty)*) => {$(impl Described for $ty { type As = $ty; })*};
}
themselves!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64 Dim3);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Described, $($rest: Described),*> Described for ($first, $($rest),*) {
            type As = ($first::As, $($rest::As),*);
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F);

impl<T: Described, const N: usize> Described for [T; N] {
    type As = [T::As; N];
}

impl<T: Described> Described for Option<T> {
    type As = Option<T::As>;
}

impl<T: Described, E: Described> Described for Result<T, E> {
    type As = Result<T::As, E::As>;
}

/// Defines a trait that holds only between a type and itself.
macro_rules! identity {
    ($(#[$message:meta])* $name:ident) => {
        $(#[$message])*
        pub trait $name<T> {}
        #[diagnostic::do_not_recommend]
        impl<T> $name<T> for T {}
    };
}

identity! {
    #[diagnostic::on_unimplemented(
        message = "ruda compiled this for the GPU as `{T}`, but to rustc it is `{Self}`",
        label = "the two must agree",
        note = "write the type out; if a plain item shadows a `#[device]` one, mark it or rename it"
    )]
    SameType
}

identity! {
    #[diagnostic::on_unimplemented(
        message = "this is not the function that ruda compiled for the GPU",
        label = "a plain function of this name shadows it",
        note = "mark that function `#[device]`, or rename it"
    )]
    SameFunction
}

identity! {
    #[diagnostic::on_unimplemented(
        message = "this is not the member that ruda compiled for the GPU",
        label = "an inherent member of this name shadows the trait's",
        note = "move it into the `#[device] mod`, or call the trait's as `Trait::name(..)`"
    )]
    SameMember
}

identity! {
    #[diagnostic::on_unimplemented(
        message = "ruda cannot tell this name from another that a macro keeps apart from it",
        label = "rustc looks past the nearest declaration",
        note = "rename one of the two"
    )]
    SameLocal
}

pub const fn is<Wanted, T: Described<As: SameType<Wanted>>>(value: T) -> T {
    value
}

pub const fn is_type<Wanted, T: Described<As: SameType<Wanted>>>() {}

/// The function that rustc finds, and the one that it ought to.
pub struct Functions<Found, Wanted>(pub Found, pub Wanted);

impl<Found, Wanted> Functions<Found, Wanted> {
    pub fn same(self) -> Found
    where
        Found: SameFunction<Wanted>,
    {
        self.0
    }
}

/// What a decoy gives where nothing comes before it.
pub struct Unshadowed;

pub fn unshadowed(_: impl SameMember<Unshadowed>) {}

pub struct Innermost;
pub struct Outer;

pub fn innermost(_: impl SameLocal<Innermost>) {}

/// Compares the numbers in a constant with those that the macro computed.
pub struct Numbers<'a> {
    wanted: &'a [u64],
    differ: bool,
}

impl<'a> Numbers<'a> {
    pub const fn new(wanted: &'a [u64]) -> Self {
        Numbers { wanted, differ: false }
    }

    pub const fn next(&mut self, bits: u64) {
        match self.wanted {
            [first, rest @ ..] if *first == bits => self.wanted = rest,
            _ => self.differ = true,
        }
    }

    /// Any NaN agrees with any other.
    pub const fn float(&mut self, value: f64) {
        match self.wanted {
            [first, ..] if value.is_nan() && f64::from_bits(*first).is_nan() => self.next(*first),
            _ => self.next(value.to_bits()),
        }
    }

    pub const fn agree(&self) -> bool {
        !self.differ && self.wanted.is_empty()
    }
}
