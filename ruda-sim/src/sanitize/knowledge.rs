//! What a thread has learnt of others' progress through release and acquire.
//!
//! This is a vector clock with an entry for each thread, warp or block heard of. A lock or a
//! look-back scan passes it through every thread of a launch, so copies must share their parts:
//! it is a persistent binary trie, and a join skips the subtries that are equal on both sides.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

/// Maps an agent to a time: all of its accesses before that time have happened.
#[derive(Clone, Default)]
pub struct Knowledge(Option<Rc<Node>>);

/// What joins may leave out, and what they have cost.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Nobody will ask about the agents below it.
    pub floor: u64,
    pub joins: u64,
    pub nodes_visited: u64,
}

struct Node {
    /// A leaf's agent, or the bits above `split` that all agents below share.
    prefix: u64,
    /// The highest bit in which the agents below differ; 0 in a leaf.
    split: u64,
    /// The sum of a hash of each entry below. Subtries that agree in it are taken to be equal.
    digest: u64,
    body: Body,
}

enum Body {
    Time(u32),
    Halves([Rc<Node>; 2]),
}

impl Knowledge {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// 0 if nothing is known.
    pub fn time_of(&self, agent: u64) -> u32 {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        loop {
            match &node.body {
                Body::Halves(halves) => node = &halves[node.side(agent)],
                Body::Time(time) => return if node.prefix == agent { *time } else { 0 },
            }
        }
    }

    pub fn learn(&mut self, agent: u64, time: u32) {
        if self.time_of(agent) < time {
            let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((agent, time));
            let leaf = Node { prefix: agent, split: 0, digest, body: Body::Time(time) };
            self.join(&Knowledge(Some(Rc::new(leaf))), &mut Effort::default());
        }
    }

    pub fn join(&mut self, other: &Knowledge, effort: &mut Effort) {
        effort.joins += 1;
        if let Some(theirs) = &other.0 {
            self.0 = Some(
                self.0.as_ref().map_or_else(|| theirs.clone(), |ours| join(ours, theirs, effort)),
            );
        }
    }
}

impl Node {
    fn side(&self, agent: u64) -> usize {
        (agent & self.split != 0).into()
    }

    fn lies_below(&self, agent: u64) -> bool {
        self.prefix | self.split | self.split.saturating_sub(1) < agent
    }

    fn covers(&self, other: &Node) -> bool {
        self.split > other.split && above(other.prefix, self.split) == self.prefix
    }
}

fn above(agent: u64, split: u64) -> u64 {
    agent & !(split | (split - 1))
}

fn join(ours: &Rc<Node>, theirs: &Rc<Node>, effort: &mut Effort) -> Rc<Node> {
    effort.nodes_visited += 1;
    if ours.digest == theirs.digest || ours.lies_below(effort.floor) {
        return theirs.clone();
    }
    if theirs.lies_below(effort.floor) {
        return ours.clone();
    }
    let alike = (ours.prefix, ours.split) == (theirs.prefix, theirs.split);
    let (prefix, split, halves) = match (&ours.body, &theirs.body) {
        (Body::Time(a), Body::Time(b)) if alike => {
            return if a > b { ours } else { theirs }.clone();
        }
        (Body::Halves(a), Body::Halves(b)) if alike => {
            (ours.prefix, ours.split, [join(&a[0], &b[0], effort), join(&a[1], &b[1], effort)])
        }
        (Body::Halves(halves), _) if ours.covers(theirs) => {
            let (mut halves, side) = (halves.clone(), ours.side(theirs.prefix));
            halves[side] = join(&halves[side], theirs, effort);
            (ours.prefix, ours.split, halves)
        }
        (_, Body::Halves(halves)) if theirs.covers(ours) => {
            let (mut halves, side) = (halves.clone(), theirs.side(ours.prefix));
            halves[side] = join(ours, &halves[side], effort);
            (theirs.prefix, theirs.split, halves)
        }
        _ => {
            let split = 1 << (ours.prefix ^ theirs.prefix).ilog2();
            let halves = if ours.prefix < theirs.prefix { [ours, theirs] } else { [theirs, ours] };
            (above(ours.prefix, split), split, halves.map(Rc::clone))
        }
    };
    let digest = halves[0].digest.wrapping_add(halves[1].digest);
    let unchanged = [theirs, ours].into_iter().find(|node| node.digest == digest);
    unchanged
        .cloned()
        .unwrap_or_else(|| Rc::new(Node { prefix, split, digest, body: Body::Halves(halves) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_dense_vector_clock() {
        let mut random = fastrand::Rng::with_seed(1);
        let agents: Vec<u64> =
            (0..64).map(|index| if index < 32 { index } else { random.u64(32..) }).collect();
        let mut clocks = vec![(Knowledge::default(), [0u32; 64]); 8];
        for _ in 0..4000 {
            let (other, other_dense) = clocks[random.usize(..8)].clone();
            let (clock, dense) = &mut clocks[random.usize(..8)];
            match random.u8(..20) {
                0..=2 => (*clock, *dense) = (Knowledge::default(), [0; 64]),
                3..=6 => {
                    clock.join(&other, &mut Effort::default());
                    *dense = std::array::from_fn(|index| dense[index].max(other_dense[index]));
                }
                _ => {
                    let (index, time) = (random.usize(..64), random.u32(..100));
                    clock.learn(agents[index], time);
                    dense[index] = dense[index].max(time);
                }
            }
            assert_eq!(
                agents.iter().map(|&agent| clock.time_of(agent)).collect::<Vec<_>>(),
                *dense
            );
        }
    }
}
