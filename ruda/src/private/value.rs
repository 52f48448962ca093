//! Writes by-value parameters in the layout that the device reads.

use half::{bf16, f16};

/// The size and alignment of a value on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: usize,
    pub align: usize,
}

impl Layout {
    /// Lays `fields` out in order, as `repr(C, align(align))` does.
    pub const fn record(fields: &[Layout], mut align: usize) -> Layout {
        let (mut size, mut index) = (0usize, 0);
        while index < fields.len() {
            let field = fields[index];
            size = size.next_multiple_of(field.align) + field.size;
            if field.align > align {
                align = field.align;
            }
            index += 1;
        }
        Layout { size: size.next_multiple_of(align), align }
    }
}

/// A type that a kernel can take by value.
///
/// # Safety
///
/// `write` must produce a valid value of the type in the layout that the compiler gives it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    note = "parameters are scalars, slices, and `Copy` arrays, tuples and `#[device]` types"
)]
pub unsafe trait DeviceValue {
    const LAYOUT: Layout;
    /// Whether that is the layout that rustc gives it too, as it must be in a buffer.
    const IN_PLACE: bool = false;

    /// `out` is zeroed, and as long as [`Self::LAYOUT`] says.
    fn write(&self, out: &mut [u8]);
}

/// Writes the fields of a struct or enum one after another.
pub struct Fields<'a> {
    out: &'a mut [u8],
    end: usize,
}

impl<'a> Fields<'a> {
    pub fn new(out: &'a mut [u8]) -> Self {
        Fields { out, end: 0 }
    }

    pub fn put<T: DeviceValue>(&mut self, value: &T) {
        self.skip::<T>();
        value.write(&mut self.out[self.end - T::LAYOUT.size..self.end]);
    }

    /// Passes over a field of another variant.
    pub fn skip<T: DeviceValue>(&mut self) {
        self.end = self.end.next_multiple_of(T::LAYOUT.align) + T::LAYOUT.size;
    }

    fn put_or_skip<T: DeviceValue>(&mut self, value: Option<&T>) {
        match value {
            Some(value) => self.put(value),
            None => self.skip::<T>(),
        }
    }
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        // SAFETY: every supported host is little-endian, like the device.
        unsafe impl DeviceValue for $ty {
            const LAYOUT: Layout = Layout { size: size_of::<$ty>(), align: size_of::<$ty>() };
            const IN_PLACE: bool = true;

            #[inline]
            fn write(&self, out: &mut [u8]) {
                out.copy_from_slice(bytemuck::bytes_of(self));
            }
        }
    )*};
}
scalars!(bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16 f32 f64);

// SAFETY: elements lie end to end on the device too.
unsafe impl<T: DeviceValue, const N: usize> DeviceValue for [T; N] {
    const LAYOUT: Layout = Layout { size: T::LAYOUT.size * N, align: T::LAYOUT.align };
    const IN_PLACE: bool = T::IN_PLACE;

    fn write(&self, out: &mut [u8]) {
        let mut fields = Fields::new(out);
        self.iter().for_each(|element| fields.put(element));
    }
}

// SAFETY: there is nothing to write.
unsafe impl DeviceValue for () {
    const LAYOUT: Layout = Layout::record(&[], 1);
    const IN_PLACE: bool = true;

    fn write(&self, _: &mut [u8]) {}
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        // SAFETY: the device keeps a tuple's fields in order.
        unsafe impl<$first: DeviceValue, $($rest: DeviceValue),*> DeviceValue
            for ($first, $($rest),*)
        {
            const LAYOUT: Layout = Layout::record(&[$first::LAYOUT, $($rest::LAYOUT),*], 1);

            #[allow(non_snake_case)]
            fn write(&self, out: &mut [u8]) {
                let ($first, $($rest),*) = self;
                let mut fields = Fields::new(out);
                fields.put($first);
                $(fields.put($rest);)*
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);

// SAFETY: the fields of the embedded core's `Dim3`, in order.
unsafe impl DeviceValue for crate::Dim3 {
    const LAYOUT: Layout = <[usize; 3]>::LAYOUT;

    fn write(&self, out: &mut [u8]) {
        [self.x, self.y, self.z].write(out);
    }
}

// SAFETY: an enum is its variant's index, then every variant's fields side by side.
unsafe impl<T: DeviceValue> DeviceValue for Option<T> {
    const LAYOUT: Layout = <(u32, T)>::LAYOUT;

    fn write(&self, out: &mut [u8]) {
        let mut fields = Fields::new(out);
        fields.put(&u32::from(self.is_some()));
        fields.put_or_skip(self.as_ref());
    }
}

// SAFETY: as for `Option`.
unsafe impl<T: DeviceValue, E: DeviceValue> DeviceValue for Result<T, E> {
    const LAYOUT: Layout = <(u32, T, E)>::LAYOUT;

    fn write(&self, out: &mut [u8]) {
        let mut fields = Fields::new(out);
        fields.put(&u32::from(self.is_err()));
        fields.put_or_skip(self.as_ref().ok());
        fields.put_or_skip(self.as_ref().err());
    }
}
