//! Chains of iterator adapters, and what consumes them. All are written where nothing may change.

use crate::scope::Generator;
use crate::types::{I32, Type, U32, U64, USIZE};

/// An iterator expression of at most a few dozen items.
struct Chain {
    text: String,
    item: Type,
    double_ended: bool,
    exact: bool,
}

impl Generator {
    pub fn iterator(&mut self) -> (String, Type) {
        let mut chain = self.source();
        for _ in 0..self.below(4) {
            self.adapt(&mut chain);
        }
        (chain.text, chain.item)
    }

    fn source(&mut self) -> Chain {
        let (text, item) = match self.below(10) {
            0 | 1 => (format!("({}..{})", self.below(3), self.count()), USIZE),
            2 => {
                let ty = self.int_type();
                let (start, count) = (self.expr(&ty), self.count());
                let dots = self.word(".. ..=");
                let text =
                    format!("({{ let s = {start}; s{dots}s.saturating_add({count} as {ty}) }})");
                return Chain { text, item: ty, double_ended: true, exact: false };
            }
            3 => {
                let text = format!("Halving({})", self.expr(&U32));
                return Chain { text, item: U32, double_ended: false, exact: false };
            }
            4 | 5 if self.scope.has_slices => (format!("{}.iter().copied()", self.subslice()), I32),
            6 if self.scope.has_slices => {
                let (method, size) = (self.word("chunks chunks_exact windows"), 1 + self.below(3));
                let text =
                    format!("xs.{method}({size}).map(|w| w[0] ^ w[w.len() - 1].wrapping_mul(3))");
                (text, I32)
            }
            _ => {
                let (item, len) = (self.number_type(), 1 + self.below(4));
                (format!("{}.into_iter()", self.expr(&item.array(len))), item)
            }
        };
        Chain { text, item, double_ended: true, exact: true }
    }

    /// `xs`, or a part that may well be out of range.
    pub fn subslice(&mut self) -> String {
        match self.below(6) {
            0 => format!("xs[{}..]", self.count()),
            1 => format!("xs[..{}]", self.count()),
            2 => format!("xs[{}{}{}]", self.below(2), self.word(".. ..="), self.count()),
            _ => "xs".to_owned(),
        }
    }

    fn adapt(&mut self, chain: &mut Chain) {
        let item = [chain.item.clone()];
        // Most adapters can run backwards only if they know their length.
        let reversible = chain.double_ended && chain.exact;
        let call = match self.below(12) {
            10 => {
                (chain.double_ended, chain.exact) = (false, false);
                let method = self.word("take_while skip_while");
                format!("{method}(|x| x.digest() % 4 != {})", self.below(4))
            }
            11 => {
                chain.exact = false;
                format!("chain({})", self.expr(&chain.item.array(2)))
            }
            0 | 1 => {
                chain.item = self.number_type();
                format!("map({})", self.closure(&item, &chain.item))
            }
            2 => {
                chain.exact = false;
                self.read_only(|this| {
                    let name = this.declare(&item[0], false);
                    format!("filter(|&{name}| {})", this.expr(&Type::Bool))
                })
            }
            3 => {
                (chain.item, chain.exact) = (self.number_type(), false);
                format!("filter_map({})", self.closure(&item, &chain.item.option()))
            }
            4 | 5 if chain.double_ended => "rev()".to_owned(),
            6 => {
                chain.item = Type::Pair(Box::new(USIZE), Box::new(chain.item.clone()));
                chain.double_ended = reversible;
                "enumerate()".to_owned()
            }
            7 => {
                let other = self.source();
                chain.item = Type::Pair(Box::new(chain.item.clone()), Box::new(other.item));
                chain.exact &= other.exact;
                chain.double_ended = reversible && other.double_ended && other.exact;
                format!("zip({})", other.text)
            }
            8 => {
                chain.double_ended = reversible;
                format!("step_by({} + 1)", self.count())
            }
            _ => {
                chain.double_ended = reversible;
                format!("{}({})", self.word("skip take"), self.count())
            }
        };
        chain.text = format!("{}\n.{call}", chain.text);
    }

    fn iterator_of(&mut self, ty: &Type) -> String {
        let (iterator, item) = self.iterator();
        if item == *ty {
            iterator
        } else {
            format!("{iterator}\n.map({})", self.closure(&[item], ty))
        }
    }

    /// An integer made from all of an iterator's items.
    pub fn reduction(&mut self, ty: &Type) -> String {
        self.read_only(|this| match this.below(4) {
            0 => format!("{}.{}::<{ty}>()", this.iterator_of(ty), this.word("sum sum product")),
            1 => format!("({}.fold(1u64, |h, x| x.mixed(h)) as {ty})", this.iterator().0),
            2 => {
                let (iterator, item) = this.iterator();
                format!(
                    "{iterator}.fold({}, {})",
                    this.expr(ty),
                    this.closure(&[ty.clone(), item], ty)
                )
            }
            _ => format!("({}.digest() as {ty})", {
                let ty = this.any_type();
                this.expr(&ty)
            }),
        })
    }

    /// An `Option` of one of an iterator's items.
    pub fn search(&mut self, ty: &Type) -> String {
        let iterator = self.iterator_of(ty);
        match self.below(4) {
            0 if matches!(ty, Type::Int(_)) => format!("{iterator}.{}()", self.word("min max")),
            1 => format!("{iterator}.find(|x| x.digest() % 3 == 1)"),
            2 => format!("{iterator}.{}", self.word("next() nth(2) last()")),
            _ => {
                let (method, key) = (self.word("min_by max_by"), self.number_literal(&U64));
                format!(
                    "{iterator}.{method}(|x, y| (x.digest() & {key}).cmp(&(y.digest() & {key})))"
                )
            }
        }
    }
}
