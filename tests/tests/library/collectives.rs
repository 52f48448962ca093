//! Positions, shuffles, votes and reductions, in blocks of every shape.

use ruda::prelude::*;

use crate::oracle::devices;

const BLOCKS: [(usize, usize, usize); 8] =
    [(1, 1, 1), (3, 1, 1), (32, 1, 1), (33, 1, 1), (7, 9, 1), (8, 4, 3), (5, 7, 3), (32, 32, 1)];

#[device]
fn rank() -> usize {
    let (thread, dim) = (thread_idx(), block_dim());
    (thread.z * dim.y + thread.y) * dim.x + thread.x
}

#[kernel]
fn positions(out: &mut [[[usize; 3]; 6]]) {
    let (at, size) = (global_idx(), global_dim());
    let all = [thread_idx(), block_idx(), block_dim(), grid_dim(), at, size];
    out[(at.z * size.y + at.y) * size.x + at.x] = all.map(|Dim3 { x, y, z }| [x, y, z]);
}

#[test]
fn positions_cover_three_dimensions() -> ruda::Result<()> {
    for device in devices() {
        let mut out = device.zeros(6 * 12 * 10)?;
        positions::launch(&device, Launch::new((2, 3, 5), (3, 4, 2)), &mut out)?;
        for (i, got) in out.to_vec()?.into_iter().enumerate() {
            let [x, y, z] = [i % 6, i / 6 % 12, i / 72];
            let (thread, block) = ([x % 3, y % 4, z % 2], [x / 3, y / 4, z / 2]);
            assert_eq!(got, [thread, block, [3, 4, 2], [2, 3, 5], [x, y, z], [6, 12, 10]]);
        }
    }
    Ok(())
}

#[kernel]
fn exchange(n: usize, out: &mut [[u64; 8]]) {
    let me = rank();
    let (byte, wide) = warp::shuffle_xor((me as u8, (me as u64) << 40), n);
    out[me] = [
        warp::lane() as u64,
        warp::shuffle(me, n) as u64,
        warp::shuffle_up(me as f64, n) as u64,
        warp::shuffle_down(me as i16, n) as u64,
        wide >> 40 << 8 | u64::from(byte),
        warp::ballot(me % 3 == 1).into(),
        warp::any(me == 32).into(),
        warp::all(me != 2).into(),
    ];
}

#[test]
fn a_shuffle_past_the_edge_gives_the_own_value() -> ruda::Result<()> {
    for device in devices() {
        for block in BLOCKS {
            let threads = block.0 * block.1 * block.2;
            for n in [0, 1, 5, 31, 32, 33, 1 << 32, usize::MAX] {
                let mut out = device.zeros(threads)?;
                exchange::launch(&device, Launch::new(1, block), n, &mut out)?;
                for (me, got) in out.to_vec()?.into_iter().enumerate() {
                    let (lane, first) = (me % 32, me / 32 * 32);
                    let warp = first..threads.min(first + 32);
                    let from = |source: Option<usize>| {
                        first + source.filter(|&source| source < warp.len()).unwrap_or(lane)
                    };
                    let partner = from(Some(lane ^ n));
                    let expected = [
                        lane,
                        from(Some(n)),
                        from(lane.checked_sub(n)),
                        from(lane.checked_add(n)),
                        (partner << 8) | (partner % 256),
                        warp.clone().filter(|i| i % 3 == 1).map(|i| 1 << (i - first)).sum(),
                        warp.contains(&32).into(),
                        (!warp.contains(&2)).into(),
                    ];
                    assert_eq!(
                        got,
                        expected.map(|v| v as u64),
                        "thread {me} of {block:?}, n = {n}"
                    );
                }
            }
        }
    }
    Ok(())
}

#[device]
fn reductions<T: Scalar>(x: T) -> [T; 6] {
    [warp::sum(x), warp::min(x), warp::max(x), block::sum(x), block::min(x), block::max(x)]
}

#[kernel(instances(<i16>, <f64>, <f16>))]
fn reduce<T: Scalar>(x: &[T], out: &mut [[T; 6]]) {
    // The second turn reuses the shared memory of the first.
    for _ in 0..grid_dim().x + 1 {
        out[rank()] = reductions(x[rank()]);
    }
}

#[kernel(block = (5, 7, 3))]
fn reduce_fixed(x: &[f32], out: &mut [[f32; 6]]) {
    out[rank()] = reductions(x[rank()]);
}

/// Small whole numbers, whose sums are exact in any order and any type.
fn check_reductions<T: Scalar>(
    blocks: &[(usize, usize, usize)],
    launch: impl Fn(&Device, Launch, &Buffer<T>, &mut Buffer<[T; 6]>) -> ruda::Result<()>,
) -> ruda::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for device in devices() {
        for &block in blocks {
            let x: Vec<i32> =
                (0..block.0 * block.1 * block.2).map(|_| random.i32(-30..=30)).collect();
            let typed: Vec<T> = x.iter().map(|&v| T::from_f32(v as f32)).collect();
            let mut out = device.zeros(x.len())?;
            launch(&device, Launch::new(1, block), &device.upload(&typed)?, &mut out)?;
            let of =
                |x: &[i32]| [x.iter().sum(), *x.iter().min().unwrap(), *x.iter().max().unwrap()];
            let whole = of(&x);
            for (i, got) in out.to_vec()?.into_iter().enumerate() {
                let expected = [of(x.chunks(32).nth(i / 32).unwrap()), whole].concat();
                assert_eq!(got.map(|v| v.to_f32() as i32), *expected, "thread {i} of {block:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn reductions_give_every_thread_the_result() -> ruda::Result<()> {
    check_reductions(&BLOCKS, |d, shape, x, out| reduce::launch::<i16>(d, shape, x, out))?;
    check_reductions(&BLOCKS, |d, shape, x, out| reduce::launch::<f64>(d, shape, x, out))?;
    check_reductions(&BLOCKS, |d, shape, x, out| reduce::launch::<f16>(d, shape, x, out))?;
    check_reductions(&[(5, 7, 3)], |d, shape, x, out| reduce_fixed::launch(d, shape, x, out))
}

#[test]
fn min_and_max_skip_nan() -> ruda::Result<()> {
    for device in devices() {
        let mut x = [f64::NAN; 40];
        (x[3], x[20]) = (2.0, -1.0);
        let mut out = device.zeros(40)?;
        reduce::launch::<f64>(&device, Launch::new(1, 40), &device.upload(&x)?, &mut out)?;
        let out = out.to_vec()?;
        assert_eq!(format!("{:?}", out[0]), "[NaN, -1.0, 2.0, NaN, -1.0, 2.0]");
        assert_eq!(format!("{:?}", out[39]), "[NaN, NaN, NaN, NaN, -1.0, 2.0]");
    }
    Ok(())
}
