//! One walk over a kernel, which asks the prover each question where it arises.

use super::TermId;
use super::counted::{Counted, Stride};
use super::outcomes::Outcomes;
use super::prover::Prover;
use super::structure::{Def, Origin};
use crate::{Binary, Exit, Expr, Inst, Kernel, Op, Region, Repeat, SiteId, SiteKind, Type, Value};

pub struct Check {
    pub site: SiteId,
    /// `Err` says why it stays on the device.
    pub condition: Result<TermId, &'static str>,
}

/// Something that 32 bits are enough for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Narrow {
    /// The operands of the instruction that defines this value.
    Operands(Value),
    /// The number of turns of the loop with this label.
    Count(usize),
    /// The start, bound and stride of the [`Counted`] loop with this label.
    Limits(usize),
    /// This carried value.
    Carried(Value),
}

/// Each claim comes with the condition under which it holds.
#[derive(Default)]
pub struct Findings {
    /// In the order of [`Region::walk`].
    pub checks: Vec<Check>,
    /// Checks that the optimiser found to fail wherever they are reached.
    pub failing: Vec<SiteId>,
    /// Loops that end, by label.
    pub ending: Vec<(usize, TermId)>,
    pub counted: Vec<(usize, Counted, TermId)>,
    pub narrow: Vec<(Narrow, TermId)>,
}

/// The type that a narrowed operation works in, if it is one that gains by it.
pub fn narrow_type(expr: Expr, operand: Type, result: Type) -> Option<Type> {
    let same_sign = if operand.is_signed() { Type::I32 } else { Type::U32 };
    match expr {
        _ if !operand.is_int() || operand.bits() != 64 => None,
        // `i32::MIN / -1` overflows where the 64-bit division does not.
        Expr::Binary(Binary::Div | Binary::Rem, ..) => Some(Type::U32),
        Expr::Binary(Binary::Min | Binary::Max | Binary::Shr, ..) | Expr::Compare(..) => {
            Some(same_sign)
        }
        Expr::Cast(_) if result.is_float() => Some(same_sign),
        _ => None,
    }
}

pub fn survey(kernel: &Kernel, prover: &mut Prover<'_>) -> Findings {
    let function = prover.values.function;
    let mut uses = vec![Uses::default(); function.types.len()];
    count_uses(&function.body, &mut uses);
    let outcomes = (0..function.label_count).map(|_| Outcomes::default()).collect();
    let mut survey =
        Survey { kernel, prover, findings: Findings::default(), uses, joins: 0, outcomes };
    survey.region(&function.body);
    survey.findings
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Whether anything would need it with all checks gone.
    essential: bool,
}

fn count_uses(region: &Region, uses: &mut [Uses]) {
    let note = |uses: &mut [Uses], value: Value, essential: bool| {
        uses[value.index()].count += 1;
        uses[value.index()].essential |= essential;
    };
    region.exit.for_each_operand(|value| note(uses, value, true));
    for inst in region.insts.iter().rev() {
        inst.op.regions().for_each(|nested| count_uses(nested, uses));
        let essential = match inst.op {
            Op::Pure(_) => uses[inst.results[0].index()].essential,
            Op::Check { .. } => false,
            _ => true,
        };
        inst.op.for_each_operand(|value| note(uses, value, essential));
    }
}

struct Survey<'a, 'p> {
    kernel: &'a Kernel,
    prover: &'a mut Prover<'p>,
    findings: Findings,
    uses: Vec<Uses>,
    /// How many `If`s and `Block`s have begun.
    joins: usize,
    /// By label, of the enclosing loops.
    outcomes: Vec<Outcomes>,
}

impl Survey<'_, '_> {
    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            self.inst(inst);
        }
        match &region.exit {
            Exit::Panic(report)
                if self.kernel.sites[report.site.index()].kind != SiteKind::Panic =>
            {
                self.findings.failing.push(report.site);
            }
            Exit::Break(label, values) => self.outcomes[label.index()].leave(self.prover, values),
            _ => {}
        }
    }

    fn inst(&mut self, inst: &Inst) {
        match &inst.op {
            Op::Pure(expr) if self.uses[inst.results[0].index()].essential => {
                self.narrow(*expr, inst.results[0])
            }
            Op::Check { ok, report } => self.check(*ok, report.site),
            Op::If { .. } | Op::Block { .. } => self.branch(&inst.op),
            Op::Loop { repeat, .. } => self.repeat(repeat, None, &inst.results),
            Op::For { repeat, turns, .. } => self.repeat(repeat, Some(*turns), &inst.results),
            _ => {}
        }
    }

    fn branch(&mut self, op: &Op) {
        let structure = self.prover.values.structure;
        let index = structure.join_order[self.joins];
        let join = &structure.joins[index];
        self.joins += 1;
        for (region, truth) in op.regions().zip([true, false]) {
            let mark = self.prover.context.mark();
            if let Some(condition) = join.condition.filter(|_| has_questions(region)) {
                self.prover.assume(&[(condition, truth)]);
            }
            self.region(region);
            self.prover.context.restore(mark);
        }
        if join.arrivals.len() == 1 {
            self.prover.assume_arrival(index, 0);
        }
    }

    fn check(&mut self, ok: Value, site: SiteId) {
        let condition = self.prover.goal(ok, true);
        let condition = match self.prover.or_dead(condition) {
            TermId::ZERO => {
                // A comparison that only this check reads may rely on all that holds here.
                if let (Def::Pure(expr), 1) =
                    (self.prover.values.structure.defs[ok.index()], self.uses[ok.index()].count)
                {
                    self.narrow(expr, ok);
                }
                self.prover.assume(&[(ok, true)]);
                Err(reason(self.prover.values.structure.deep_origin(ok)))
            }
            condition => {
                // What proved it is still there to use, so it would only add paths to try.
                self.prover.context.add_truth(self.prover.values.structure.resolve(ok), true);
                Ok(condition)
            }
        };
        self.findings.checks.push(Check { site, condition });
    }

    /// `condition` or that nothing gets here, if an ordinary launch can be relied on to meet it.
    fn dependable(&mut self, condition: TermId) -> Option<TermId> {
        self.prover.values.algebra.is_likely(condition).then(|| self.prover.or_dead(condition))
    }

    fn claim_narrow(&mut self, what: Narrow, condition: TermId) {
        if let Some(condition) = self.dependable(condition) {
            self.findings.narrow.push((what, condition));
        }
    }

    fn all_fit(&mut self, values: &[Value], ty: Type) -> TermId {
        let mut all = TermId::ONE;
        for &value in values {
            if all != TermId::ZERO {
                let fits = self.prover.fits(value, ty);
                all = self.prover.and(all, fits);
            }
        }
        all
    }

    fn narrow(&mut self, expr: Expr, result: Value) {
        let values = &self.prover.values;
        let (first, second) = match expr {
            Expr::Turns { start, end, step, inclusive } => {
                let condition = self.limits_fit([start, end], Some(step), inclusive);
                return self.claim_narrow(Narrow::Operands(result), condition);
            }
            // The same for all threads, so it costs next to nothing as it is.
            Expr::Compare(..) if values.hosts[result.index()].is_some() => return,
            Expr::Binary(Binary::Shr, _, amount) if values.ranges[amount.index()].high >= 32 => {
                return;
            }
            Expr::Binary(Binary::Shr, a, _) | Expr::Cast(a) => (a, a),
            Expr::Binary(_, a, b) | Expr::Compare(_, a, b) => (a, b),
            _ => return,
        };
        if let Some(ty) = narrow_type(expr, values.function.ty(first), values.function.ty(result)) {
            let condition = self.all_fit(&[second, first], ty);
            self.claim_narrow(Narrow::Operands(result), condition);
        }
    }

    /// That a range's ends, its step and its number of turns all fit 32 bits.
    fn limits_fit(&mut self, ends: [Value; 2], step: Option<Value>, inclusive: bool) -> TermId {
        let ends = match (self.prover.values.function.ty(ends[0]).is_signed(), inclusive) {
            (false, false) => self.all_fit(&ends, Type::U32),
            (true, false) => self.all_fit(&ends, Type::I32),
            // One more turn than the ends are apart, so they must not be too far apart.
            (_, true) => {
                let (small, natural) =
                    (self.all_fit(&ends, Type::I32), self.prover.fits(ends[0], Type::U32));
                match self.prover.values.ranges[ends[0].index()].low > i32::MIN.into() {
                    true => small,
                    false => self.prover.and(small, natural),
                }
            }
        };
        let step = self.all_fit(step.as_slice(), Type::U32);
        self.prover.and(ends, step)
    }

    /// That the number of turns up to `end`, from 0 or more, fits 32 bits.
    fn turns_to_fit(&mut self, end: Value, inclusive: bool) -> TermId {
        match self.prover.values.function.ty(end).is_unsigned() {
            true => self.prover.fits(end, if inclusive { Type::I32 } else { Type::U32 }),
            false => TermId::ZERO,
        }
    }

    fn count_fits(&mut self, turns: Value, depth: u32) -> TermId {
        let direct = self.prover.fits(turns, Type::U32);
        if depth == 0 || self.prover.values.algebra.is_likely(direct) {
            return direct;
        }
        match self.prover.values.structure.def(turns) {
            Def::Pure(Expr::Turns { start, end, inclusive, .. }) => {
                match self.turns_to_fit(end, inclusive) {
                    TermId::ZERO => self.limits_fit([start, end], None, inclusive),
                    fits => fits,
                }
            }
            Def::Pure(Expr::Binary(Binary::Min, a, b)) => match self.count_fits(a, depth - 1) {
                fits if self.prover.values.algebra.is_likely(fits) => fits,
                _ => self.count_fits(b, depth - 1),
            },
            _ => direct,
        }
    }

    fn repeat(&mut self, repeat: &Repeat, turns: Option<Value>, results: &[Value]) {
        let label = repeat.label.index();
        let mut carried = Vec::new();
        match turns {
            Some(turns) if self.prover.values.function.ty(turns) == Type::U64 => {
                let condition = self.count_fits(turns, 3);
                self.claim_narrow(Narrow::Count(label), condition);
            }
            None if !self.count(repeat) => carried = self.narrow_initials(repeat),
            _ => {}
        }
        self.outcomes[label] = Outcomes::begin(self.prover, label, results);
        let mark = self.prover.context.mark();
        self.prover.enter_loop(label);
        if turns.is_none() {
            let ends = self.prover.ends(label);
            if let Some(ends) = self.dependable(ends) {
                self.findings.ending.push((label, ends));
            }
        }
        self.region(&repeat.body);
        let mut outcomes = std::mem::take(&mut self.outcomes[label]);
        if let Exit::Yield(next) = &repeat.body.exit {
            outcomes.repeat(self.prover, next);
            for (index, first) in carried {
                let later = self.prover.fits(next[index], Type::U32);
                if let Some(later) = self.dependable(later) {
                    let always = self.prover.and(first, later);
                    self.findings.narrow.push((Narrow::Carried(repeat.carried[index]), always));
                }
            }
        }
        self.prover.context.restore(mark);
        outcomes.assume(self.prover);
    }

    /// The carried values that steer the loop and start within 32 bits, and the condition for it.
    fn narrow_initials(&mut self, repeat: &Repeat) -> Vec<(usize, TermId)> {
        let mut found = Vec::new();
        for (index, &carried) in repeat.carried.iter().enumerate() {
            let values = &self.prover.values;
            if values.function.ty(carried) == Type::U64 && values.structure.decides[carried.index()]
            {
                let fits = self.prover.fits(repeat.initial[index], Type::U32);
                found.extend(self.dependable(fits).map(|fits| (index, fits)));
            }
        }
        found
    }

    /// Whether the loop can become a `For`.
    fn count(&mut self, repeat: &Repeat) -> bool {
        let Some(counted) = Counted::of(self.prover, repeat) else { return false };
        let condition = counted.condition(self.prover).unwrap_or(TermId::ZERO);
        let Some(condition) = self.dependable(condition) else { return false };
        let (label, mut ends) =
            (repeat.label.index(), [repeat.initial[counted.counter], counted.bound]);
        if !counted.rising {
            ends.reverse();
        }
        let limits = match counted.stride {
            Stride::Constant(stride) if stride > u32::MAX.into() => TermId::ZERO,
            Stride::Constant(_) => self.limits_fit(ends, None, counted.inclusive),
            Stride::Value(stride) => self.limits_fit(ends, Some(stride), counted.inclusive),
        };
        self.claim_narrow(Narrow::Limits(label), limits);
        let count = self.turns_to_fit(ends[1], counted.inclusive);
        self.claim_narrow(Narrow::Count(label), count);
        self.findings.counted.push((label, counted, condition));
        true
    }
}

fn has_questions(region: &Region) -> bool {
    !region.insts.is_empty() || matches!(&region.exit, Exit::Break(_, values) if !values.is_empty())
}

fn reason(origin: Origin) -> &'static str {
    match origin {
        Origin::Memory => "it depends on a value read from memory",
        Origin::Atomic => "it depends on the result of an atomic operation",
        Origin::Warp => "it depends on a value from another thread",
        Origin::Machine => "it depends on the result of a machine instruction",
        Origin::Float => "it depends on a floating-point value",
        Origin::Loop => "it depends on the result of a loop",
        Origin::Known => "the conditions and loops around it do not show that it holds",
    }
}
