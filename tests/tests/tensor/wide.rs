use ruda::prelude::*;

use crate::fault_of;

#[kernel(instances(<u8, 16>, <u16, 4>, <f32, 4>, <u64, 2>, <i8, 4>))]
fn reverse<T: bytemuck::Pod, const N: usize>(x: &[T], out: &mut [T], start: usize) {
    let values = wide::load::<T, N>(x, start);
    wide::store::<T, N>(out, 0, std::array::from_fn(|index| values[N - 1 - index]));
}

#[test]
fn wide_accesses_keep_the_order_of_elements() {
    let device = Device::auto().unwrap();
    macro_rules! check {
        ($($ty:ty, $n:literal, $load:literal;)*) => {$(
            let x: Vec<$ty> = (0..2 * $n).map(|i: i32| (i * 37 - 100) as $ty).collect();
            let (on_device, mut out) = (device.upload(&x).unwrap(), device.zeros($n).unwrap());
            reverse::launch::<$ty, $n>(&device, Launch::new(1, 1), &on_device, &mut out, $n).unwrap();
            assert!(out.to_vec().unwrap().iter().eq(x[$n..].iter().rev()));
            assert!(reverse::ptx::<$ty, $n>(Variant::Checked).contains($load));
        )*};
    }
    check! {
        u8, 16, "ld.global.nc.v4.u32";
        u16, 4, "ld.global.nc.v2.u32";
        f32, 4, "ld.global.nc.v4.f32";
        u64, 2, "ld.global.nc.v2.u64";
        i8, 4, "ld.global.nc.u32";
    }
}

#[test]
fn a_misaligned_or_overlong_access_is_a_fault() {
    let device = Device::auto().unwrap();
    let (x, mut out) = (device.zeros::<f32>(10).unwrap(), device.zeros(4).unwrap());
    for (start, message) in [
        (1, "misaligned access of 16 bytes: element 1 lies 4 bytes past a multiple of that"),
        (8, "range end index 4 out of range for slice of length 2"),
    ] {
        reverse::launch::<f32, 4>(&device, Launch::new(1, 1), &x, &mut out, start).unwrap();
        assert_eq!(fault_of(&device).message(), message);
    }
}

#[kernel]
fn assembled(x: &mut [u64], scale: f32, out: &mut [f32]) {
    let pointer = &mut x[1] as *mut u64;
    // SAFETY: the text writes its results, and through a pointer that is in bounds.
    let (odd, scaled): (bool, f32) = unsafe {
        ruda::ptx::asm(
            ".reg .b64 word;\n ld.u64 word, [{2}];\n st.u64 [{2}+-8], word;\n and.b64 word, word, 1;\n \
             setp.eq.u64 {0}, word, 1;\n add.rn.f32 {1}, {3}, {3};",
            (pointer, scale),
        )
    };
    out[0] = if odd { scaled } else { 0.0 } + x[0] as f32;
}

#[test]
fn inline_ptx_has_typed_operands_and_sees_memory() {
    let device = Device::auto().unwrap();
    let (mut x, mut out) = (device.upload(&[0u64, 7]).unwrap(), device.zeros(1).unwrap());
    assembled::launch(&device, Launch::new(1, 1), &mut x, 0.25, &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [7.5]);
}
