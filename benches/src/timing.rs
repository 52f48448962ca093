//! Times work on the device with events.

use ruda::prelude::*;

use crate::Result;

const BATCHES: usize = 7;
const LAUNCHES: usize = 5;

/// A launch slower than this is a batch by itself.
const SLOW_MILLISECONDS: f64 = 20.0;

/// The milliseconds that one `run(contender)` takes, for each contender: the median of batches,
/// taken in turn so that a drifting clock affects all alike.
pub fn race(
    device: &Device,
    contenders: usize,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut batch = |contender: usize, launches: usize| -> Result<f64> {
        // Keeps the device busy while the first timed launch is queued.
        if launches > 1 {
            run(contender)?;
        }
        let start = device.record_event()?;
        (0..launches).try_for_each(|_| run(contender))?;
        let end = device.record_event()?;
        Ok(end.elapsed_since(&start)?.as_secs_f64() * 1e3 / launches as f64)
    };
    let mut launches = Vec::new();
    for contender in 0..contenders {
        batch(contender, 1)?;
        launches.push(if batch(contender, 1)? > SLOW_MILLISECONDS { 1 } else { LAUNCHES });
    }
    let mut times = vec![Vec::new(); contenders];
    for _ in 0..BATCHES {
        for (contender, times) in times.iter_mut().enumerate() {
            times.push(batch(contender, launches[contender])?);
        }
    }
    Ok(times.into_iter().map(median).collect())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
