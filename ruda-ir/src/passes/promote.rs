//! Moves locals to registers.
//!
//! A local qualifies if its address goes only to loads and stores at constant offsets, and those
//! agree on how it divides into scalars, its *slots*. Each slot then becomes a chain of values.

use super::hash::FastMap;
use super::tree::{self, has_regions};
use crate::{Exit, Expr, Function, Inst, Op, Region, Span, Type, Value};

/// Whether any local moved. Dead code is left behind.
pub fn promote(function: &mut Function) -> bool {
    if function.locals.is_empty() {
        return false;
    }
    let mut survey = Survey {
        function,
        places: vec![None; function.types.len()],
        constants: vec![None; function.types.len()],
        stays: vec![false; function.locals.len()],
        slot_at: FastMap::default(),
        slots: Vec::new(),
        accessed: Vec::new(),
        regions: Vec::new(),
        open: Vec::new(),
    };
    survey.region(&function.body);
    survey.reject_overlaps();
    let Survey { stays, slots, accessed, regions, .. } = survey;
    if slots.iter().all(|slot| stays[slot.local]) {
        return false;
    }
    let mut body = tree::take_body(function);
    let mut rewriter = Rewriter {
        aliases: (0..function.types.len() as u32).map(Value).collect(),
        leaving: vec![Vec::new(); function.label_count as usize],
        current: Vec::new(),
        next_access: 0,
        next_region: 0,
        seen: vec![usize::MAX; slots.len()],
        function,
        stays,
        slots,
        accessed,
        regions,
    };
    let unwritten = rewriter.unwritten(body.insts[0].span);
    rewriter.region(&mut body, &[]);
    body.insts.splice(0..0, unwritten);
    function.body = body;
    true
}

/// Where a pointer into a local points.
#[derive(Clone, Copy)]
struct Place {
    local: usize,
    offset: i64,
}

struct Slot {
    local: usize,
    offset: i64,
    ty: Type,
    /// A region that holds every access, and whose own store is the first. The slot is then dead
    /// outside it. Most temporaries have one, which spares the loops around from carrying them.
    home: Option<usize>,
}

/// One scalar of a load or a store.
#[derive(Clone, Copy)]
struct Access {
    slot: Option<usize>,
    stores: bool,
}

/// What a region holds, as ends of ranges: both regions and accesses are numbered in order.
#[derive(Clone, Copy)]
struct Extent {
    regions_end: usize,
    accesses_end: usize,
}

struct Survey<'a> {
    function: &'a Function,
    places: Vec<Option<Place>>,
    constants: Vec<Option<i64>>,
    stays: Vec<bool>,
    slot_at: FastMap<(usize, i64), usize>,
    slots: Vec<Slot>,
    accessed: Vec<Access>,
    regions: Vec<Extent>,
    open: Vec<bool>,
}

impl Survey<'_> {
    fn region(&mut self, region: &Region) {
        let id = self.regions.len();
        self.regions.push(Extent { regions_end: 0, accesses_end: 0 });
        self.open.push(true);
        for inst in &region.insts {
            self.inst(inst, id);
        }
        region.exit.for_each_operand(|value| self.escape(value));
        self.open[id] = false;
        self.regions[id] =
            Extent { regions_end: self.regions.len(), accesses_end: self.accessed.len() };
    }

    fn inst(&mut self, inst: &Inst, region: usize) {
        match &inst.op {
            Op::Pure(Expr::Const(bits)) => {
                let result = inst.results[0];
                self.constants[result.index()] =
                    Some(self.function.ty(result).to_int(*bits) as i64);
            }
            Op::Pure(Expr::Local(id)) => {
                self.places[inst.results[0].index()] = Some(Place { local: id.index(), offset: 0 });
            }
            Op::Pure(Expr::Offset { base, index, stride }) => {
                match (self.places[base.index()], self.constants[index.index()]) {
                    (Some(Place { local, offset }), Some(count)) => {
                        let offset = offset.wrapping_add(count.wrapping_mul((*stride).into()));
                        self.places[inst.results[0].index()] = Some(Place { local, offset });
                    }
                    _ => self.escape(*base),
                }
            }
            Op::Load { ptr } => self.access(*ptr, &inst.results, false, region),
            Op::Store { ptr, values } => {
                values.iter().for_each(|&value| self.escape(value));
                self.access(*ptr, values, true, region);
            }
            op => {
                op.for_each_operand(|value| self.escape(value));
                if has_regions(op) {
                    op.regions().for_each(|nested| self.region(nested));
                }
            }
        }
    }

    fn escape(&mut self, value: Value) {
        if let Some(place) = self.places[value.0 as usize] {
            self.stays[place.local] = true;
        }
    }

    fn access(&mut self, pointer: Value, values: &[Value], stores: bool, region: usize) {
        for (position, &value) in values.iter().enumerate() {
            let ty = self.function.ty(value);
            let slot = self.places[pointer.index()].map(|Place { local, offset }| {
                let offset = offset.wrapping_add(position as i64 * i64::from(ty.bytes()));
                let id = *self.slot_at.entry((local, offset)).or_insert_with(|| {
                    self.slots.push(Slot { local, offset, ty, home: stores.then_some(region) });
                    self.slots.len() - 1
                });
                let slot = &mut self.slots[id];
                slot.home = slot.home.filter(|&home| self.open[home]);
                self.stays[local] |= slot.ty.bits() != ty.bits();
                id
            });
            self.accessed.push(Access { slot, stores });
        }
    }

    fn reject_overlaps(&mut self) {
        let mut order: Vec<&Slot> = self.slots.iter().collect();
        order.sort_by_key(|slot| (slot.local, slot.offset));
        for pair in order.windows(2) {
            let end = pair[0].offset.saturating_add(pair[0].ty.bytes().into());
            self.stays[pair[0].local] |= pair[0].local == pair[1].local && end > pair[1].offset;
        }
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    stays: Vec<bool>,
    slots: Vec<Slot>,
    accessed: Vec<Access>,
    regions: Vec<Extent>,
    /// What each removed load gave.
    aliases: Vec<Value>,
    /// What each slot holds at this point.
    current: Vec<Value>,
    /// For each label, the slots that its breaks give.
    leaving: Vec<Vec<usize>>,
    next_access: usize,
    next_region: usize,
    /// For each slot, the last region for which it was listed.
    seen: Vec<usize>,
}

impl Rewriter<'_> {
    /// Starts each slot with an unspecified value, and gives the instructions that define those.
    fn unwritten(&mut self, span: Span) -> Vec<Inst> {
        let mut made: Vec<Inst> = Vec::new();
        for slot in &self.slots {
            let mut values = made.iter().map(|inst| inst.results[0]);
            let found = values.find(|&value| self.function.ty(value) == slot.ty);
            self.current.push(found.unwrap_or_else(|| {
                let value = self.function.new_value(slot.ty);
                made.push(Inst { op: Op::Pure(Expr::Unspecified), results: vec![value], span });
                value
            }));
        }
        made
    }

    fn moved(&self, access: Access) -> Option<usize> {
        access.slot.filter(|&slot| !self.stays[self.slots[slot].local])
    }

    fn held(&self, slots: &[usize]) -> Vec<Value> {
        slots.iter().map(|&slot| self.current[slot]).collect()
    }

    fn hold(&mut self, slots: &[usize], values: &[Value]) {
        for (&slot, &value) in slots.iter().zip(values) {
            self.current[slot] = value;
        }
    }

    fn renew(&mut self, slots: &[usize]) -> Vec<Value> {
        let values: Vec<Value> =
            slots.iter().map(|&slot| self.function.new_value(self.slots[slot].ty)).collect();
        self.hold(slots, &values);
        values
    }

    fn region(&mut self, region: &mut Region, yielded: &[usize]) {
        self.next_region += 1;
        let old = std::mem::take(&mut region.insts);
        region.insts.reserve(old.len());
        for mut inst in old {
            inst.op.for_each_operand_mut(|value| *value = self.aliases[value.0 as usize]);
            match &inst.op {
                Op::Load { .. } | Op::Store { .. } => self.access(inst, &mut region.insts),
                op => {
                    if has_regions(op) {
                        self.nested(&mut inst);
                    }
                    region.insts.push(inst);
                }
            }
        }
        region.exit.for_each_operand_mut(|value| *value = self.aliases[value.index()]);
        match &mut region.exit {
            Exit::Yield(values) => values.extend(self.held(yielded)),
            Exit::Break(label, values) => values.extend(self.held(&self.leaving[label.index()])),
            _ => {}
        }
    }

    fn access(&mut self, inst: Inst, out: &mut Vec<Inst>) {
        let values = if let Op::Store { values, .. } = &inst.op { values } else { &inst.results };
        let first = self.next_access;
        self.next_access += values.len();
        if self.moved(self.accessed[first]).is_none() {
            return out.push(inst);
        }
        for (position, &value) in values.iter().enumerate() {
            let Access { slot: Some(slot), stores } = self.accessed[first + position] else {
                continue;
            };
            let (from, ty) = match stores {
                true => (value, self.slots[slot].ty),
                false => (self.current[slot], self.function.ty(value)),
            };
            let mut to = from;
            if self.function.ty(from) != ty {
                to = self.function.new_value(ty);
                out.push(Inst {
                    op: Op::Pure(Expr::Bitcast(from)),
                    results: vec![to],
                    span: inst.span,
                });
            }
            *if stores { &mut self.current[slot] } else { &mut self.aliases[value.index()] } = to;
        }
    }

    /// The slots that the next `count` regions store to, and that outlive them.
    fn written(&mut self, count: usize) -> Vec<usize> {
        let first = self.next_region;
        let last = if count == 2 { self.regions[first].regions_end } else { first };
        let Extent { regions_end, accesses_end } = self.regions[last];
        let mut slots = Vec::new();
        for &access in &self.accessed[self.next_access..accesses_end] {
            if let Some(slot) = self.moved(access).filter(|_| access.stores)
                && self.slots[slot].home.is_none_or(|home| !(first..regions_end).contains(&home))
                && std::mem::replace(&mut self.seen[slot], first) != first
            {
                slots.push(slot);
            }
        }
        slots
    }

    fn nested(&mut self, inst: &mut Inst) {
        let slots = self.written(inst.op.regions().count());
        let before = self.held(&slots);
        match &mut inst.op {
            Op::If { then, otherwise, .. } => {
                self.region(then, &slots);
                self.hold(&slots, &before);
                self.region(otherwise, &slots);
            }
            Op::Block { label, body } => {
                self.leaving[label.index()] = slots.clone();
                self.region(body, &slots);
            }
            Op::Loop { repeat, .. } | Op::For { repeat, .. } => {
                self.leaving[repeat.label.index()] = slots.clone();
                repeat.initial.extend(before);
                repeat.carried.extend(self.renew(&slots));
                self.region(&mut repeat.body, &slots);
            }
            _ => {}
        }
        inst.results.extend(self.renew(&slots));
    }
}
