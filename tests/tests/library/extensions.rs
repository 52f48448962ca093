//! Users' own impls of core's traits, and their methods that share a name with core's private ones.

use ruda::prelude::*;

use crate::oracle::combinations;

#[device]
mod own {
    use std::iter::Sum;
    use std::ops::{Index, IndexMut};

    #[derive(Clone)]
    pub struct Countdown(pub usize);

    impl Iterator for Countdown {
        type Item = usize;

        fn next(&mut self) -> Option<usize> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.0, Some(self.0))
        }
    }

    impl ExactSizeIterator for Countdown {}

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Pair(pub [usize; 2]);

    impl Sum for Pair {
        fn sum<I: Iterator<Item = Pair>>(pairs: I) -> Pair {
            pairs.fold(Pair::default(), |a, b| Pair([a[false] + b[false], a[true] + b[true]]))
        }
    }

    impl Index<bool> for Pair {
        type Output = usize;

        fn index(&self, second: bool) -> &usize {
            &self.0[usize::from(second)]
        }
    }

    impl IndexMut<bool> for Pair {
        fn index_mut(&mut self, second: bool) -> &mut usize {
            &mut self.0[usize::from(second)]
        }
    }

    impl From<usize> for Pair {
        fn from(n: usize) -> Pair {
            Pair([n % 3, n])
        }
    }

    pub trait Namesakes: Sized {
        fn turns(self) -> u8 {
            1
        }

        fn scale(self, by: u8) -> u8 {
            by
        }

        fn widen(self) -> u8 {
            3
        }
    }

    impl<T> Namesakes for T {}
}

agrees!(
    impls,
    combinations(&[0, 1, 5], &[0, 2, 9], &[0]),
    |[a, b, _]| {
        use own::{Countdown, Namesakes, Pair};
        let (a, b) = (a as usize, b as usize);
    },
    [
        all(Countdown(a).skip(b).zip(0..4).enumerate()),
        all((0..b).zip(Countdown(a)).step_by(2)),
        Countdown(a).take(b).len(),
        Countdown(a).map(Pair::from).sum::<Pair>().0,
        Countdown(a).map(Into::<Pair>::into).max().map(|pair| pair.0),
        {
            let mut pair: Pair = a.into();
            pair[b > 2] += 1;
            pair.0
        },
        [(a..b).turns(), (a as f32).scale(2), (a as f64).widen()],
        ((a as f64).powf(2.0), (a..b).rev().nth(1)),
    ]
);

agrees!(
    seldom_used,
    combinations(&[0, 1, 2, 200, u64::MAX], &[0, 1, 3, u64::MAX], &[0, 1]),
    |[a, b, c]| {
        let (n, mut x) = (a as usize, [3, 1, 4, 1, 5]);
    },
    [
        [a.carrying_add(b, c == 1), a.borrowing_sub(b, c == 1)],
        a.carrying_mul(b, c),
        (u64::try_from(a as u8).unwrap(), u64::try_from(a).is_ok()),
        x.get(..n).map(|x| (x.last_chunk::<2>(), x.as_array::<1>())),
        x.split_at_mut_checked(n).map(|(front, back)| (front.len(), back.len())),
        (
            std::cmp::min_by((a, 0), (b, 1), |p, q| p.0.cmp(&q.0)),
            std::cmp::max_by((a, 0), (b, 1), |p, q| p.0.cmp(&q.0))
        ),
        ((c == 1).then_some((a, b)).unzip(), all(Some(a).iter().chain(std::iter::empty()))),
        (0..a.min(5)).eq(0..b.min(5)),
        {
            let mut it = (0..1000u32).step_by(b.max(1) as usize);
            (it.nth(n), it.next())
        },
        {
            let mut it = x.iter().zip(1..4);
            (it.nth(n), it.next_back())
        },
        {
            let mut it = x.iter().step_by(2).zip(&x);
            (it.any(|(p, q)| p + q == n), it.next())
        },
    ]
);
