//! Makes a variant of a function from what was proved of it.

use std::collections::{HashMap, HashSet};

use super::counted::{Counted, Stride};
use super::structure::{Def, Structure};
use super::survey::{Narrow, narrow_type};
use crate::{
    Binary, Exit, Expr, Fact, Function, Inst, Op, Region, Repeat, Report, Span, Type, Value,
};

#[derive(Clone, Copy)]
pub enum Fate {
    Keep,
    Drop,
    Unless(Fact),
}

/// What a variant may rely on.
#[derive(Default)]
pub struct Plan<'a> {
    /// In the order of [`Region::walk`].
    pub checks: Vec<Fate>,
    /// By label.
    pub ending: HashSet<usize>,
    pub counted: HashMap<usize, &'a Counted>,
    pub narrow: HashSet<Narrow>,
}

pub fn rewrite(function: &Function, structure: &Structure, plan: &Plan<'_>) -> Function {
    let mut function = function.clone();
    let mut body =
        Region { insts: std::mem::take(&mut function.body.insts), exit: Exit::Unreachable };
    let mut rewriter = Rewriter {
        function: &mut function,
        structure,
        plan,
        checks: 0,
        out: Vec::new(),
        span: Span::CALLER,
    };
    rewriter.region(&mut body);
    function.body.insts = body.insts;
    function
}

struct Rewriter<'a> {
    function: &'a mut Function,
    structure: &'a Structure,
    plan: &'a Plan<'a>,
    /// How many checks have been met.
    checks: usize,
    /// The region being written, and the place of the instruction being rewritten.
    out: Vec<Inst>,
    span: Span,
}

impl Rewriter<'_> {
    fn region(&mut self, region: &mut Region) {
        let (outer, span) = (std::mem::take(&mut self.out), self.span);
        for inst in std::mem::take(&mut region.insts) {
            self.inst(inst);
        }
        region.insts = std::mem::replace(&mut self.out, outer);
        self.span = span;
    }

    /// The instructions that `write` makes, kept apart from the region being written.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Inst> {
        let outer = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, outer)
    }

    fn define(&mut self, result: Value, expr: Expr) {
        self.out.push(Inst { op: Op::Pure(expr), results: vec![result], span: self.span });
    }

    fn pure(&mut self, expr: Expr, ty: Type) -> Value {
        let result = self.function.new_value(ty);
        self.define(result, expr);
        result
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.function.ty(value) == ty { value } else { self.pure(Expr::Cast(value), ty) }
    }

    fn narrows(&self, what: Narrow) -> bool {
        !self.plan.narrow.is_empty() && self.plan.narrow.contains(&what)
    }

    fn inst(&mut self, mut inst: Inst) {
        self.span = inst.span;
        for region in inst.op.regions_mut() {
            self.region(region);
        }
        match &mut inst.op {
            Op::Pure(
                expr @ (Expr::Binary(..) | Expr::Compare(..) | Expr::Cast(_) | Expr::Turns { .. }),
            ) if self.narrows(Narrow::Operands(inst.results[0])) => {
                *expr = self.narrowed(*expr, self.function.ty(inst.results[0]));
            }
            Op::Check { ok, report } => {
                self.checks += 1;
                match self.plan.checks[self.checks - 1] {
                    Fate::Drop => return,
                    Fate::Keep => self.narrow_report(*ok, report),
                    Fate::Unless(fact) => {
                        let holds = self.pure(Expr::Holds(fact), Type::Bool);
                        *ok = self.pure(Expr::Binary(Binary::Or, *ok, holds), Type::Bool);
                    }
                }
            }
            Op::For { repeat, turn, turns }
                if self.narrows(Narrow::Count(repeat.label.index())) =>
            {
                *turns = self.cast(*turns, Type::U32);
                self.narrow_definition(turn, &mut repeat.body);
            }
            Op::Loop { repeat, finite } => {
                let label = repeat.label.index();
                if let Some(counted) = self.plan.counted.get(&label) {
                    let body = self.counted_loop(repeat, counted);
                    inst.op = Op::Block { label: repeat.label, body };
                } else {
                    *finite |= self.plan.ending.contains(&label);
                    self.narrow_carried(repeat);
                }
            }
            _ => {}
        }
        self.out.push(inst);
    }

    /// `expr` worked out in 32 bits, as an expression of its own type `ty`.
    fn narrowed(&mut self, expr: Expr, ty: Type) -> Expr {
        let (Expr::Binary(_, first, _) | Expr::Compare(_, first, _) | Expr::Cast(first)) = expr
        else {
            return Expr::Cast(self.narrow_turns(expr));
        };
        let Some(narrow) = narrow_type(expr, self.function.ty(first), ty) else { return expr };
        let mut expr = expr;
        expr.for_each_operand_mut(|operand| {
            if self.function.ty(*operand).bits() == 64 {
                *operand = self.cast(*operand, narrow);
            }
        });
        if let Expr::Binary(..) = expr { Expr::Cast(self.pure(expr, narrow)) } else { expr }
    }

    fn narrow_turns(&mut self, mut turns: Expr) -> Value {
        if let Expr::Turns { start, end, step, .. } = &mut turns {
            let ty = if self.function.ty(*start).is_signed() { Type::I32 } else { Type::U32 };
            (*start, *end, *step) =
                (self.cast(*start, ty), self.cast(*end, ty), self.cast(*step, Type::U32));
        }
        self.pure(turns, Type::U32)
    }

    /// Reports the operands of a narrowed comparison as they are compared, so that their upper
    /// halves need not be worked out at all.
    fn narrow_report(&mut self, ok: Value, report: &mut Report) {
        if let Def::Pure(Expr::Compare(_, a, b)) = self.structure.defs[ok.index()]
            && self.function.ty(a) == Type::U64
            && self.narrows(Narrow::Operands(ok))
        {
            for value in report.values.iter_mut().filter(|value| [a, b].contains(value)) {
                *value = self.cast(*value, Type::U32);
            }
        }
    }

    /// Makes the loop define a `U32` in place of `defined`, and its body begin by widening that.
    fn narrow_definition(&mut self, defined: &mut Value, body: &mut Region) {
        let narrow = self.function.new_value(Type::U32);
        let wide = std::mem::replace(defined, narrow);
        body.insts.splice(0..0, self.apart(|this| this.define(wide, Expr::Cast(narrow))));
    }

    fn narrow_carried(&mut self, repeat: &mut Repeat) {
        for index in 0..repeat.carried.len() {
            if self.narrows(Narrow::Carried(repeat.carried[index])) {
                repeat.initial[index] = self.cast(repeat.initial[index], Type::U32);
                self.narrow_definition(&mut repeat.carried[index], &mut repeat.body);
                if let Exit::Yield(next) = &mut repeat.body.exit {
                    let casts = self.apart(|this| next[index] = this.cast(next[index], Type::U32));
                    repeat.body.insts.extend(casts);
                }
            }
        }
    }

    /// `value`, worked out again here if the loop defines it.
    fn hoisted(&mut self, value: Value, label: usize) -> Value {
        if self.structure.serials[value.index()] < self.structure.loops[label].first_serial {
            return value;
        }
        let op = match self.structure.defs[value.index()] {
            Def::Pure(mut expr) => {
                expr.for_each_operand_mut(|operand| *operand = self.hoisted(*operand, label));
                Op::Pure(expr)
            }
            Def::Field(_, ptr) => Op::Load { ptr: self.hoisted(ptr, label) },
            _ => unreachable!("a counted loop's limits can be hoisted"),
        };
        let result = self.function.new_value(self.function.ty(value));
        self.out.push(Inst { op, results: vec![result], span: self.span });
        result
    }

    /// The body of a `Block` that takes the loop's label, and runs the loop as a `For`.
    fn counted_loop(&mut self, repeat: &mut Repeat, counted: &Counted) -> Region {
        let label = repeat.label.index();
        let (counter, first) =
            (repeat.carried.remove(counted.counter), repeat.initial.remove(counted.counter));
        let ty = self.function.ty(counter);
        let stride = match counted.stride {
            Stride::Constant(stride) => self.pure(Expr::Const(stride), ty),
            Stride::Value(stride) => self.hoisted(stride, label),
        };
        let turns = self.turns(counted, label, first, stride);
        let after = |this: &mut Self, turns: Value| {
            let turns = this.cast(turns, ty);
            let moved = this.pure(Expr::Binary(Binary::Mul, turns, stride), ty);
            Expr::Binary(if counted.rising { Binary::Add } else { Binary::Sub }, first, moved)
        };

        let mut body = std::mem::replace(
            &mut repeat.body,
            Region { insts: Vec::new(), exit: Exit::Unreachable },
        );
        let (test, truth) = counted.test;
        for inst in body.insts.iter_mut().filter(|inst| inst.results == [test]) {
            inst.op = Op::Pure(Expr::Const(truth.into()));
        }
        if let Exit::Yield(next) = &mut body.exit {
            next.remove(counted.counter);
        }
        let turn = self.function.new_value(self.function.ty(turns));
        let definition = self.apart(|this| {
            let now = after(this, turn);
            this.define(counter, now);
        });
        body.insts.splice(0..0, definition);

        let last: Vec<Value> = (repeat.carried.iter())
            .map(|&carried| self.function.new_value(self.function.ty(carried)))
            .collect();
        let inner = Repeat { label: self.function.new_label(), body, ..repeat.clone() };
        let mut results = counted.results.clone();
        let insts = self.apart(|this| {
            let op = Op::For { repeat: inner, turn, turns };
            this.out.push(Inst { op, results: last.clone(), span: this.span });
            for result in &mut results {
                *result = match repeat.carried.iter().position(|carried| carried == result) {
                    Some(index) => last[index],
                    None if *result == counter => {
                        let past = after(this, turns);
                        this.pure(past, ty)
                    }
                    None => this.hoisted(*result, label),
                };
            }
        });
        Region { insts, exit: Exit::Yield(results) }
    }

    fn turns(&mut self, counted: &Counted, label: usize, first: Value, stride: Value) -> Value {
        let bound = self.hoisted(counted.bound, label);
        let (start, end) = if counted.rising { (first, bound) } else { (bound, first) };
        let step = self.cast(stride, Type::U64);
        let turns = Expr::Turns { start, end, step, inclusive: counted.inclusive };
        if self.narrows(Narrow::Limits(label)) {
            return self.narrow_turns(turns);
        }
        let turns = self.pure(turns, Type::U64);
        if self.narrows(Narrow::Count(label)) { self.cast(turns, Type::U32) } else { turns }
    }
}
