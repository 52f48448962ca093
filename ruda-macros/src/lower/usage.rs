//! How a body uses its locals: which need an address, and what each closure captures.

use crate::front::tree::{Expr, ExprKind, Format, LocalId, Pat, PatKind, Stmt};
use crate::front::{Body, Mutability, TyKind};

/// The most that is done to a local itself, as opposed to what it points at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    /// Borrowed as shared, or indexed.
    Addressed,
    Changed,
}

pub struct Usage {
    pub locals: Vec<Use>,
    /// By closure.
    pub captures: Vec<Vec<Capture>>,
}

/// A closure that only reads a variable holds a copy. The borrow checker has made sure that
/// nothing changes the parts that it reads.
#[derive(Clone, Copy)]
pub struct Capture {
    pub local: LocalId,
    pub by_ref: bool,
}

impl Usage {
    pub fn of(body: &Body) -> Usage {
        let usage = Usage {
            locals: vec![Use::Read; body.locals.len()],
            captures: vec![Vec::new(); body.closures.len()],
        };
        let depths = vec![0; body.locals.len()];
        let mut walk = Walk { body, usage, depths, closures: Vec::new() };
        for param in &body.params {
            walk.pattern(param);
        }
        walk.value(&body.value);
        walk.usage
    }
}

struct Walk<'a> {
    body: &'a Body,
    usage: Usage,
    /// By local: how many closures enclose its declaration.
    depths: Vec<usize>,
    /// The enclosing closures, outermost first.
    closures: Vec<usize>,
}

impl Walk<'_> {
    fn local(&mut self, local: LocalId, mut used: Use) {
        let index = local.0 as usize;
        for &closure in self.closures.iter().skip(self.depths[index]).rev() {
            if self.body.closures[closure].is_move {
                used = Use::Read;
            }
            let captures = &mut self.usage.captures[closure];
            match captures.iter_mut().find(|capture| capture.local == local) {
                Some(capture) => capture.by_ref |= used != Use::Read,
                None => captures.push(Capture { local, by_ref: used != Use::Read }),
            }
        }
        self.usage.locals[index] = self.usage.locals[index].max(used);
    }

    /// Declares the pattern's locals, and says what it does to the place that it matches.
    fn pattern(&mut self, pat: &Pat) -> Use {
        match &pat.kind {
            PatKind::Wild | PatKind::Equals(_) | PatKind::Range { .. } => Use::Read,
            PatKind::Bind { local, by_ref, also } => {
                self.depths[local.0 as usize] = self.closures.len();
                let own = match self.body.locals[local.0 as usize].ty.kind() {
                    _ if !by_ref => Use::Read,
                    TyKind::Ref(Mutability::Shared, _) => Use::Addressed,
                    _ => Use::Changed,
                };
                own.max(self.patterns(also.as_deref()))
            }
            PatKind::Deref(inner) => {
                self.pattern(inner);
                Use::Read
            }
            PatKind::Aggregate { fields, .. } => self.patterns(fields.iter().map(|(_, pat)| pat)),
            PatKind::Slice { prefix, rest, suffix } => {
                self.patterns(prefix.iter().chain(rest.as_deref()).chain(suffix))
            }
            PatKind::Or(alternatives) => self.patterns(alternatives),
        }
    }

    fn patterns<'p>(&mut self, pats: impl IntoIterator<Item = &'p Pat>) -> Use {
        pats.into_iter().map(|pat| self.pattern(pat)).max().unwrap_or(Use::Read)
    }

    fn value(&mut self, expr: &Expr) {
        self.place(expr, Use::Read);
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            self.value(expr);
        }
    }

    fn place(&mut self, expr: &Expr, used: Use) {
        match &expr.kind {
            ExprKind::Literal(_)
            | ExprKind::Str(_)
            | ExprKind::Const(_)
            | ExprKind::ConstParam(_)
            | ExprKind::Continue(_)
            | ExprKind::Error => {}
            ExprKind::Local(local) => self.local(*local, used),
            ExprKind::Field(base, _) => self.place(base, used),
            ExprKind::Index(base, index) => {
                let fixed = matches!(index.kind, ExprKind::Literal(_));
                self.place(base, if fixed { used } else { used.max(Use::Addressed) });
                self.value(index);
            }
            ExprKind::Borrow(Mutability::Shared, place) => self.place(place, Use::Addressed),
            ExprKind::Borrow(Mutability::Mutable, place) => self.place(place, Use::Changed),
            ExprKind::Assign { place, value } | ExprKind::AssignOp { place, value, .. } => {
                self.value(value);
                self.place(place, Use::Changed);
            }
            ExprKind::CallValue { callee, args } => {
                self.place(callee, Use::Changed);
                self.values(args);
            }
            ExprKind::Closure(index) => {
                let closure = &self.body.closures[*index as usize];
                self.closures.push(*index as usize);
                self.patterns(&closure.params);
                self.value(&closure.value);
                self.closures.pop();
            }
            ExprKind::Repeat(a)
            | ExprKind::Deref(a)
            | ExprKind::Unsize(a)
            | ExprKind::Unary(_, a)
            | ExprKind::Cast(a)
            | ExprKind::Return(a)
            | ExprKind::Loop { body: a, .. } => self.value(a),
            ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                self.value(a);
                self.value(b);
            }
            ExprKind::Aggregate { fields, base, .. } => {
                self.values(fields.iter().map(|(_, field)| field).chain(base.as_deref()));
            }
            ExprKind::Call(_, values)
            | ExprKind::Panic(Format { values, .. })
            | ExprKind::Print(Format { values, .. }) => self.values(values),
            ExprKind::Break(_, value) => self.values(value.as_deref()),
            ExprKind::Block { stmts, tail, .. } => {
                for stmt in stmts {
                    self.statement(stmt);
                }
                self.values(tail.as_deref());
            }
            ExprKind::If { condition, then, otherwise } => {
                self.value(condition);
                self.value(then);
                self.values(otherwise.as_deref());
            }
            ExprKind::Let(pat, scrutinee) => {
                let used = self.pattern(pat);
                self.place(scrutinee, used);
            }
            ExprKind::Match(scrutinee, arms) => {
                let used = self.patterns(arms.iter().map(|arm| &arm.pat));
                self.place(scrutinee, used);
                for arm in arms {
                    self.values(arm.guard.iter().chain([&arm.body]));
                }
            }
            ExprKind::For { pat, iterator, body, .. } => {
                self.value(iterator);
                self.pattern(pat);
                self.value(body);
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => self.value(expr),
            Stmt::Let { pat, value, otherwise } => {
                let used = self.pattern(pat);
                if let Some(value) = value {
                    self.place(value, used);
                }
                self.values(otherwise);
            }
        }
    }
}
