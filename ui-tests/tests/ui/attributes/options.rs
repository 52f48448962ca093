use ruda::prelude::*;

#[kernel(blok = 256)]
fn near_name() {}

#[kernel(turbo)]
fn unknown() {}

#[kernel(block, contract, contract)]
fn without_value_and_twice() {}

#[kernel(block = (64, 32))]
fn too_many_threads() {}

#[kernel(block = (1, 1, 128))]
fn too_deep() {}

#[kernel(block = 0, line_info = 1)]
fn bad_values() {}

#[kernel(block = "256")]
fn not_a_number() {}

const PLAIN: usize = 256;

#[kernel(block = PLAIN)]
fn plain_constant() {}

#[kernel(block = (N, N), instances(<32>, <64>))]
fn too_large_an_instance<const N: usize>() {}

#[kernel(min_blocks = 2)]
fn min_blocks_alone() {}

#[kernel(block = 1024, min_blocks = 3)]
fn too_many_blocks() {}

#[kernel(cluster = 16)]
fn too_large_a_cluster() {}

#[kernel(allow(dead_code))]
fn unknown_check() {}

#[device(fast_math)]
fn helper() {}

fn main() {
    near_name::launch(&Device::simulator(), Launch::threads(1)).unwrap();
}
