//! Which values are the same for all of a block's threads, and the block barriers that only some
//! of those threads may reach.
//!
//! Values and regions are the nodes of one graph, with an edge wherever the dependence of one on
//! the thread makes the other depend on it too. What the thread's own index reaches is divergent.
//! A thread that returns or panics takes no part in what follows, so it parts nobody.

use std::collections::HashSet;

use crate::{Barrier, Exit, Expr, Function, Inst, Kernel, Op, Position, Region, Span, Value};

/// A block barrier under control that depends on the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Divergence {
    /// `Block` or `WholeBlock`.
    pub kind: Barrier,
    pub barrier: Span,
    /// The branch or loop that parts the threads.
    pub condition: Span,
}

/// `function` is inlined, with its locals promoted. Each place is listed once.
pub fn divergent_barriers(kernel: &Kernel, function: &Function) -> Vec<Divergence> {
    let mut has_barrier = false;
    function.body.walk(&mut |inst| has_barrier |= is_block_barrier(&inst.op));
    if !has_barrier {
        return Vec::new();
    }
    let mut graph = Graph::new(kernel, function);
    let everyone = graph.node();
    graph.region(&function.body, everyone, &[]);
    let causes = graph.spread();
    let mut seen = HashSet::new();
    let divergent = graph.barriers.iter().filter_map(|&(kind, barrier, control)| {
        Some(Divergence { kind, barrier, condition: causes[control]? })
    });
    divergent.filter(|found| seen.insert(found.barrier)).collect()
}

fn is_block_barrier(op: &Op) -> bool {
    matches!(op, Op::Barrier(Barrier::Block | Barrier::WholeBlock))
}

/// A value's index, or one past them for control and for local memory.
type Node = usize;

/// Where a pointer points, as far as its definition shows.
#[derive(Clone, Copy, PartialEq)]
enum Root {
    /// Memory that all of a block's threads share.
    Common,
    Local(usize),
    Unknown,
}

/// How control may leave an instruction or a region, short of ending the thread.
#[derive(Default)]
struct Flow {
    falls_through: bool,
    /// The labels outside it that it breaks to.
    breaks: Vec<usize>,
}

impl Flow {
    fn ends_thread(&self) -> bool {
        !self.falls_through && self.breaks.is_empty()
    }

    fn add_breaks(&mut self, other: &Flow) {
        for label in &other.breaks {
            if !self.breaks.contains(label) {
                self.breaks.push(*label);
            }
        }
    }
}

struct Graph<'a> {
    kernel: &'a Kernel,
    /// From each node, with the place of the branch if the edge turns a condition into control.
    edges: Vec<Vec<(Node, Option<Span>)>>,
    /// Stands for the thread's index.
    thread: Node,
    /// The contents of the first local; the others follow.
    locals: Node,
    /// What is written through pointers of unknown root, and read through them.
    unknown_writes: Node,
    unknown_reads: Node,
    roots: Vec<Root>,
    /// By label, the results that a `Break` gives.
    results: Vec<&'a [Value]>,
    /// The enclosing constructs, outermost first.
    open: Vec<Open>,
    barriers: Vec<(Barrier, Span, Node)>,
}

/// An instruction with regions, while they are being read.
struct Open {
    label: Option<usize>,
    /// Divergent if threads that entered together go different ways inside.
    parts: Node,
    /// Divergent if some of them break out past it and others do not.
    loses: Node,
}

impl<'a> Graph<'a> {
    fn new(kernel: &'a Kernel, function: &'a Function) -> Graph<'a> {
        let thread = function.types.len();
        let locals = thread + 3;
        let mut graph = Graph {
            kernel,
            edges: vec![Vec::new(); locals + function.locals.len()],
            thread,
            unknown_writes: thread + 1,
            unknown_reads: thread + 2,
            locals,
            roots: vec![Root::Unknown; thread],
            results: vec![&[]; function.label_count as usize],
            open: Vec::new(),
            barriers: Vec::new(),
        };
        // Only a local whose address goes astray can be behind a pointer of unknown root.
        for local in graph.find_roots(function) {
            graph.edge(graph.unknown_writes, locals + local);
            graph.edge(locals + local, graph.unknown_reads);
        }
        graph
    }

    /// Gives the locals whose addresses are used other than to reach their contents directly.
    fn find_roots(&mut self, function: &Function) -> HashSet<usize> {
        let (mut escaped, roots) = (HashSet::new(), &mut self.roots);
        function.body.walk(&mut |inst| {
            let root = match inst.op {
                Op::Pure(Expr::Local(local)) => Root::Local(local.index()),
                Op::Pure(Expr::Offset { base, .. }) => roots[base.index()],
                Op::Pure(Expr::Arg(_) | Expr::Shared(_) | Expr::DynamicShared | Expr::Data(_)) => {
                    Root::Common
                }
                _ => return,
            };
            roots[inst.results[0].index()] = root;
        });
        function.body.walk(&mut |inst| {
            let mut escape = |value: Value| {
                if let Root::Local(local) = roots[value.index()] {
                    escaped.insert(local);
                }
            };
            match &inst.op {
                Op::Pure(Expr::Offset { .. }) | Op::Load { .. } => {}
                Op::Store { values, .. } => values.iter().copied().for_each(&mut escape),
                op => op.for_each_operand(&mut escape),
            }
            inst.op.regions().for_each(|region| region.exit.for_each_operand(&mut escape));
        });
        escaped
    }

    fn node(&mut self) -> Node {
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    fn edge(&mut self, from: Node, to: Node) {
        self.edges[from].push((to, None));
    }

    fn union(&mut self, a: Node, b: Node) -> Node {
        let either = self.node();
        self.edge(a, either);
        self.edge(b, either);
        either
    }

    fn pass(&mut self, values: &[Value], to: &[Value]) {
        for (value, to) in values.iter().zip(to) {
            self.edge(value.index(), to.index());
        }
    }

    /// `control` is divergent if only some threads get to the region. A `Yield` gives `yields`.
    fn region(&mut self, region: &'a Region, mut control: Node, yields: &[Value]) -> Flow {
        let mut flow = Flow::default();
        for inst in &region.insts {
            if inst.op.regions().next().is_none() {
                self.simple(inst, control);
                continue;
            }
            let (inner, loses) = self.compound(inst, control);
            flow.add_breaks(&inner);
            if !inner.falls_through {
                return flow;
            } else if !inner.breaks.is_empty() {
                control = self.union(control, loses);
            }
        }
        match &region.exit {
            Exit::Yield(values) => {
                self.pass(values, yields);
                flow.falls_through = true;
            }
            Exit::Break(label, values) => {
                self.pass(values, self.results[label.index()]);
                self.leave_to(label.index());
                flow.add_breaks(&Flow { falls_through: false, breaks: vec![label.index()] });
            }
            Exit::Return(_) | Exit::Panic(_) | Exit::Unreachable => {}
        }
        flow
    }

    /// A break parts the threads of its target if any construct on the way to it has parted them.
    fn leave_to(&mut self, label: usize) {
        for index in (1..self.open.len()).rev() {
            let (Open { label: own, parts, loses }, outer) =
                (&self.open[index], &self.open[index - 1]);
            if *own == Some(label) {
                return;
            }
            let (parts, loses, outer) = (*parts, *loses, (outer.label, outer.parts, outer.loses));
            self.edge(parts, loses);
            self.edge(loses, if outer.0 == Some(label) { outer.1 } else { outer.2 });
        }
    }

    fn simple(&mut self, inst: &Inst, control: Node) {
        let mut sources = Vec::new();
        inst.op.for_each_operand(|operand| sources.push(operand.index()));
        let contents = |this: &Self, ptr: Value, unknown: Node| match this.roots[ptr.index()] {
            Root::Common => None,
            Root::Local(local) => Some(this.locals + local),
            Root::Unknown => Some(unknown),
        };
        match inst.op {
            Op::Pure(Expr::Position(Position::ThreadIdx, axis)) => {
                let is_flat =
                    self.kernel.options.block.is_some_and(|block| block[axis as usize] == 1);
                sources.extend((!is_flat).then_some(self.thread));
            }
            Op::Pure(Expr::Lane) => sources.push(self.thread),
            Op::Pure(_) | Op::Check { .. } | Op::Print(_) | Op::Fence(_) => {}
            Op::Load { ptr } => sources.extend(contents(self, ptr, self.unknown_reads)),
            Op::Store { ptr, .. } => {
                if let Some(contents) = contents(self, ptr, self.unknown_writes) {
                    sources
                        .into_iter()
                        .chain([control])
                        .for_each(|source| self.edge(source, contents));
                }
                return;
            }
            Op::Barrier(kind) if is_block_barrier(&inst.op) => {
                self.barriers.push((kind, inst.span, control))
            }
            // If every thread offers the same, it does not matter whose is taken.
            Op::Shuffle { value, .. } => sources = vec![value.index()],
            Op::Barrier(_) | Op::Vote { .. } => {}
            Op::Machine { ref op, .. } if op.is_pure() => {}
            _ => {
                sources.push(self.thread);
                if sources.iter().any(|&source| {
                    self.roots.get(source).is_some_and(|root| matches!(root, Root::Local(_)))
                }) {
                    self.edge(self.thread, self.unknown_writes);
                }
            }
        }
        for result in &inst.results {
            sources.iter().for_each(|&source| self.edge(source, result.index()));
        }
    }

    /// Gives how control leaves `inst`, and the node for its losing some threads to a break.
    fn compound(&mut self, inst: &'a Inst, control: Node) -> (Flow, Node) {
        let (parts, loses) = (self.node(), self.node());
        let label = match &inst.op {
            Op::Block { label, .. } => Some(label.index()),
            Op::Loop { repeat, .. } | Op::For { repeat, .. } => Some(repeat.label.index()),
            _ => None,
        };
        if let Some(label) = label {
            self.results[label] = &inst.results;
        }
        self.open.push(Open { label, parts, loses });
        let mut flow = Flow::default();
        match &inst.op {
            Op::If { condition, then, otherwise } => {
                let arms = [then, otherwise].map(|arm| {
                    let own = self.node();
                    let within = self.union(control, own);
                    (own, self.region(arm, within, &inst.results))
                });
                for (index, (own, arm)) in arms.iter().enumerate() {
                    flow.falls_through |= arm.falls_through;
                    flow.add_breaks(arm);
                    if !arms[1 - index].1.ends_thread()
                        || (arm.ends_thread() && has_barrier([otherwise, then][index]))
                    {
                        self.edges[condition.index()].push((*own, Some(inst.span)));
                    }
                }
                if !arms.iter().any(|(_, arm)| arm.ends_thread()) {
                    self.edges[condition.index()].push((parts, Some(inst.span)));
                }
                if arms.iter().all(|(_, arm)| arm.falls_through) {
                    inst.results.iter().for_each(|result| self.edge(parts, result.index()));
                }
            }
            Op::Block { body, .. } => flow = self.region(body, control, &inst.results),
            Op::Loop { repeat, .. } | Op::For { repeat, .. } => {
                self.pass(&repeat.initial, &repeat.carried);
                // Threads that have left miss the later turns, wherever in the body they left.
                let left = self.union(parts, loses);
                let within = self.union(control, left);
                flow = self.region(&repeat.body, within, &repeat.carried);
                flow.falls_through = matches!(inst.op, Op::For { .. });
                if let Op::For { turns, .. } = inst.op {
                    self.pass(&repeat.carried, &inst.results);
                    self.edges[turns.index()].push((parts, Some(inst.span)));
                }
            }
            _ => {}
        }
        self.open.pop();
        if let Some(label) = label {
            flow.falls_through |= flow.breaks.contains(&label);
            flow.breaks.retain(|&other| other != label);
            inst.results.iter().for_each(|result| self.edge(parts, result.index()));
        }
        (flow, loses)
    }

    /// For each divergent node, the branch that made it so. Only that of control is of use.
    fn spread(&self) -> Vec<Option<Span>> {
        let mut causes = vec![None; self.edges.len()];
        let mut pending = std::collections::VecDeque::from([(self.thread, Span::CALLER)]);
        while let Some((node, cause)) = pending.pop_front() {
            if causes[node].is_none() {
                causes[node] = Some(cause);
                pending.extend(
                    self.edges[node].iter().map(|&(to, branch)| (to, branch.unwrap_or(cause))),
                );
            }
        }
        causes
    }
}

fn has_barrier(region: &Region) -> bool {
    let mut found = false;
    region.walk(&mut |inst| found |= is_block_barrier(&inst.op));
    found
}
