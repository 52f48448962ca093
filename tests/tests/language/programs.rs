//! Everyday code, where the features meet.

use ruda::prelude::*;

agrees!(stack_machine, softmax_argmax, ray_hits_nearest, views);

#[device]
mod machine {
    #[derive(Clone, Copy)]
    pub enum Op {
        Push(i64),
        Add,
        Divide,
        JumpIfOdd { to: usize },
    }

    #[derive(Debug, PartialEq)]
    pub enum Trap {
        Empty,
        Full,
        DivideByZero,
    }

    pub struct Stack<T, const N: usize> {
        items: [T; N],
        len: usize,
    }

    impl<T: Copy + Default, const N: usize> Default for Stack<T, N> {
        fn default() -> Self {
            Stack { items: [T::default(); N], len: 0 }
        }
    }

    impl<T: Copy, const N: usize> Stack<T, N> {
        fn push(&mut self, item: T) -> Result<(), Trap> {
            *self.items.get_mut(self.len).ok_or(Trap::Full)? = item;
            self.len += 1;
            Ok(())
        }

        fn pop(&mut self) -> Result<T, Trap> {
            self.len = self.len.checked_sub(1).ok_or(Trap::Empty)?;
            Ok(self.items[self.len])
        }
    }

    pub fn run(program: &[Op]) -> Result<i64, Trap> {
        let (mut stack, mut at) = (Stack::<_, 2>::default(), 0);
        while let Some(&op) = program.get(at) {
            at += 1;
            match op {
                Op::Push(value) => stack.push(value)?,
                Op::Add | Op::Divide => {
                    let (b, a) = (stack.pop()?, stack.pop()?);
                    stack.push(match op {
                        Op::Add => a + b,
                        _ => a.checked_div(b).ok_or(Trap::DivideByZero)?,
                    })?;
                }
                Op::JumpIfOdd { to } if stack.pop()? % 2 == 1 => at = to,
                Op::JumpIfOdd { .. } => {}
            }
        }
        stack.pop()
    }
}

#[device]
fn stack_machine(n: u32) -> [i64; 1] {
    use machine::Op::*;
    let n = n.into();
    let program = [Push(99), Push(n), JumpIfOdd { to: 5 }, Push(n - 4), Divide, Push(n), Add];
    [machine::run(&program[(n == 9) as usize..]).unwrap_or_else(|trap| -(trap as i64) - 1)]
}

#[device]
fn softmax_argmax(n: u32) -> [i64; 2] {
    let mut row: [f32; 6] = std::array::from_fn(|i| ((i as u32 * 7 + n) % 11) as f32);
    let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    row.iter_mut().for_each(|x| *x = (1.0 + (*x - largest) / 16.0).powi(2));
    let total: f32 = row.iter().sum();
    let (at, best) = row.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
    [at as i64, (best / total).to_bits().into()]
}

#[device]
mod scene {
    pub trait Surface {
        fn distance(&self, from: f32) -> Option<f32>;
    }

    pub struct Wall(pub f32);

    impl Surface for Wall {
        fn distance(&self, from: f32) -> Option<f32> {
            Some(self.0 - from).filter(|&t| t > 0.0)
        }
    }

    impl<S: Surface + ?Sized> Surface for &S {
        fn distance(&self, from: f32) -> Option<f32> {
            (**self).distance(from)
        }
    }

    impl<S: Surface> Surface for [S] {
        fn distance(&self, from: f32) -> Option<f32> {
            self.iter().filter_map(|surface| surface.distance(from)).reduce(f32::min)
        }
    }

    impl<A: Surface, B: Surface> Surface for (A, B) {
        fn distance(&self, from: f32) -> Option<f32> {
            match (self.0.distance(from), self.1.distance(from)) {
                (Some(a), Some(b)) => Some(a.min(b)),
                (only, None) | (None, only) => only,
            }
        }
    }
}

#[device]
fn ray_hits_nearest(n: u32) -> [i64; 1] {
    use scene::{Surface, Wall};
    let walls = [3.5, 12.0, 9.0].map(Wall);
    [(&walls[..], Wall(6.25)).distance(n as f32).map_or(-1, |t| (t * 4.0) as i64)]
}

#[device]
mod grid {
    pub struct Rows<'a, T, const WIDTH: usize = 3>(pub &'a mut [T]);

    impl<T: Copy, const WIDTH: usize> Rows<'_, T, WIDTH> {
        pub fn column(&self, at: usize) -> impl DoubleEndedIterator<Item = T> + '_ {
            self.0.chunks(WIDTH).map(move |row| row[at])
        }

        pub fn row(&mut self, at: usize) -> &mut [T] {
            &mut self.0[at * WIDTH..][..WIDTH]
        }
    }
}

#[device]
fn views(n: u32) -> [i64; 2] {
    let mut cells = [1, 2, 3, 4, 5, 6];
    let mut rows: grid::Rows<i64> = grid::Rows(&mut cells);
    rows.row(n as usize % 2).reverse();
    let digits = rows.column(n as usize % 3).rev().fold(0, |number, digit| number * 10 + digit);
    [digits, cells[0]]
}
