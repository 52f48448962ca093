use ruda::Error;
use ruda::prelude::*;

use crate::kernels::*;
use crate::support::*;

#[test]
fn a_graph_runs_only_when_replayed_and_keeps_its_buffers_alive() -> ruda::Result<()> {
    let device = device();
    let stream = device.stream()?;
    let (mut total, mut scratch) = (device.zeros(2)?, device.zeros(2)?);
    let graph = stream.capture(|| {
        successor::launch(&stream, Launch::threads(2), &total, &mut scratch)?;
        total.copy_from(&scratch)?;
        total.slice_mut(1..).fill(7)?;
        drop(scratch);
        Ok::<_, Error>(())
    })?;
    assert_eq!(total.to_vec()?, [0, 0]);
    graph.replay()?;
    increment::launch(&device, Launch::threads(2), &mut total)?;
    graph.replay()?;
    drop((graph, stream));
    assert_eq!(total.to_vec()?, [3, 7]);
    Ok(())
}

#[kernel]
fn look_up(at: &[usize], x: &[u32], y: &mut [u32]) {
    println!("looking at {}", at[0]);
    y[0] = x[at[0]];
}

#[test]
fn faults_prints_and_proofs_survive_capture() -> ruda::Result<()> {
    let device = device_with(Checks::Auto);
    let lines = printed(&device);
    let (mut at, x) = (device.upload(&[1])?, device.upload(&[5, 6])?);
    let (mut middle, mut y, mut earlier) = (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
    let graph = device.capture(|| {
        look_up::launch(&device, Launch::new(1, 1), &at, &x, &mut middle)?;
        assert_eq!(device.last_launch().unwrap().variant(), Variant::Proved);
        successor::launch(&device, Launch::new(1, 1), &middle, &mut y)
    })?;
    graph.replay()?;
    assert_eq!(y.to_vec()?, [7]);

    increment::launch(&device, Launch::new(1, 1), &mut earlier)?;
    at.fill(2)?;
    graph.replay()?;
    let failed = fault(device.synchronize());
    assert_says(&failed, &["the len is 2 but the index is 2", "replayed from a graph", file!()]);
    fault(y.to_vec());
    assert_eq!(earlier.to_vec()?, [1]);

    at.fill(0)?;
    graph.replay()?;
    assert_eq!(y.to_vec()?, [6]);
    assert_eq!(lines(), ["looking at 1", "looking at 2", "looking at 0"]);
    Ok(())
}

#[test]
fn what_a_graph_cannot_hold_is_refused_and_the_capture_goes_on() -> ruda::Result<()> {
    let device = device();
    let (mut y, mut pinned, unrelated) =
        (device.zeros(1)?, device.pinned(1)?, device.zeros::<u8>(9)?);
    let empty = device.capture(|| Ok::<_, Error>(()))?;
    let graph = device.capture(|| {
        drop(unrelated);
        let errors = [
            device.synchronize().unwrap_err(),
            device.synchronize_timeout(std::time::Duration::MAX).unwrap_err(),
            device.zeros::<u8>(1).unwrap_err(),
            device.record_event().unwrap_err(),
            y.to_vec().unwrap_err(),
            y.copy_from_host(&[1]).unwrap_err(),
            device.copy_to_pinned(&y, &mut pinned).unwrap_err(),
            empty.replay().unwrap_err(),
            device.capture(|| Ok::<_, Error>(())).unwrap_err(),
            std::thread::scope(|scope| scope.spawn(|| y.fill(5)).join().unwrap()).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, Error::Usage(_))), "{errors:?}");
        increment::launch(&device, Launch::new(1, 1), &mut y)
    })?;
    empty.replay()?;
    graph.replay()?;
    graph.replay()?;
    assert_eq!(y.to_vec()?, [2]);
    Ok(())
}

#[test]
fn a_capture_that_fails_or_panics_leaves_the_stream_usable() -> ruda::Result<()> {
    let device = device();
    let mut y = device.zeros(1)?;
    device.capture(|| y.fill(1).and_then(|()| device.synchronize())).unwrap_err();
    let panicking = || device.capture(|| y.fill(2).map(|()| panic!("on purpose")));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(panicking)).unwrap_err();
    assert_eq!(y.to_vec()?, [0u32]);
    Ok(())
}

#[test]
fn replays_on_two_streams_and_reads_by_a_third_thread_never_overlap() -> ruda::Result<()> {
    let device = device();
    let (mut x, mut y) = (device.zeros(64)?, device.zeros(64)?);
    let (a, b) = (device.stream()?, device.stream()?);
    let forth = a.capture(|| successor::launch(&a, Launch::threads(64), &x, &mut y))?;
    let back = b.capture(|| successor::launch(&b, Launch::threads(64), &y, &mut x))?;
    std::thread::scope(|scope| {
        for graph in [&forth, &back] {
            scope.spawn(|| (0..500).for_each(|_| graph.replay().unwrap()));
        }
        for _ in 0..200 {
            let seen = x.to_vec().unwrap();
            assert!(seen.iter().all(|&value| value == seen[0]), "{seen:?}");
        }
    });
    assert_eq!(x.to_vec()?[63].abs_diff(y.to_vec()?[0]), 1);
    Ok(())
}
