//! Keeps in a register what a counted loop reads, or updates, at one fixed address.
//!
//! The place is copied to a new local before the loop and back after it, and promotion does the
//! rest. No other thread may count on seeing the steps between: the loop has no way to meet one.

use super::build::Root;
use super::definitions::Definitions;
use super::hash::FastMap;
use super::tree;
use super::write::Writer;
use crate::{Compare, Expr, Function, Inst, Kernel, Layout, LocalId, Op, Region, Type, Value};

/// Each takes a register for the whole loop.
const MAX_PLACES: usize = 16;

/// Whether any loop changed. `function` is simplified, so its invariants are outside their loops.
pub fn hoist_accesses(kernel: &Kernel, function: &mut Function) -> bool {
    let definitions = Definitions::of(function);
    tree::rewrite_counted_loops(function, &mut |mut inst, out| {
        let Op::For { repeat, turns, .. } = &mut inst.op else { unreachable!("it is a `For`") };
        let turns = *turns;
        let places =
            fixed_places(kernel, out.function, &definitions, &repeat.body, &repeat.carried);
        if places.is_empty() {
            out.insts.push(inst);
            return false;
        }
        let mut locals = FastMap::default();
        for place in &places {
            let bytes = place.ty.bytes();
            out.function.locals.push(Layout { size: bytes, align: bytes });
            let id = LocalId(out.function.locals.len() as u32 - 1);
            locals.insert(place.pointer, out.pure(Expr::Local(id), Type::Ptr));
        }
        tree::for_each_region(&mut repeat.body, &mut |region| {
            for inst in &mut region.insts {
                if let Op::Load { ptr } | Op::Store { ptr, .. } = &mut inst.op {
                    *ptr = locals.get(ptr).copied().unwrap_or(*ptr);
                }
            }
        });
        let zero = out.constant(out.function.ty(turns), 0);
        let runs = out.compare(Compare::Ne, turns, zero);
        let moves = places.iter().map(|place| (place, place.pointer, locals[&place.pointer]));
        copy_if(runs, moves.clone().map(|(place, from, to)| (place.ty, from, to)), out);
        out.insts.push(inst);
        let written = moves.filter(|(place, ..)| place.written);
        copy_if(runs, written.map(|(place, to, from)| (place.ty, from, to)), out);
        true
    })
}

struct Place {
    pointer: Value,
    ty: Type,
    written: bool,
}

struct Access {
    pointer: Value,
    root: Root,
    ty: Type,
    width: usize,
    stores: bool,
}

/// The places that the first turn is sure to load, and that only such loads and stores touch.
fn fixed_places(
    kernel: &Kernel,
    function: &Function,
    definitions: &Definitions,
    body: &Region,
    carried: &[Value],
) -> Vec<Place> {
    let (mut accesses, mut meets, mut may_fail) = (Vec::new(), false, false);
    body.walk(&mut |inst| {
        let (pointer, values, stores) = match &inst.op {
            Op::Load { ptr } => (*ptr, &inst.results, false),
            Op::Store { ptr, values } => (*ptr, values, true),
            Op::Check { .. } => return may_fail = true,
            Op::Pure(_) | Op::Print(_) | Op::If { .. } | Op::Block { .. } | Op::For { .. } => {
                return;
            }
            _ => return meets = true,
        };
        let (root, ty) = (definitions.root(kernel, pointer), function.ty(values[0]));
        accesses.push(Access { pointer, root, ty, width: values.len(), stores });
    });
    if meets {
        return Vec::new();
    }
    let mut inside: FastMap<Value, ()> = carried.iter().map(|&value| (value, ())).collect();
    let (mut places, mut tried) = (Vec::<Place>::new(), 0);
    for inst in &body.insts {
        match inst.op {
            Op::Load { ptr } if !inside.contains_key(&ptr) && tried < MAX_PLACES => {
                tried += 1;
                let (root, ty) = (definitions.root(kernel, ptr), function.ty(inst.results[0]));
                let (base, start) = definitions.split_pointer(function, ptr);
                let is_same =
                    |other: &Access| (other.pointer, other.ty, other.width) == (ptr, ty, 1);
                let written = accesses.iter().any(|other| other.stores && is_same(other));
                let conflicts = |other: &Access| {
                    let (other_base, at) = definitions.split_pointer(function, other.pointer);
                    let (distance, length) =
                        (at.wrapping_sub(start), other.ty.bytes() as usize * other.width);
                    let beside = other_base == base
                        && (distance >= ty.bytes().into() || distance <= -(length as i64));
                    let matters = other.pointer == ptr
                        || (other.stores && other.root.may_change(root))
                        || (written && root.may_change(other.root));
                    matters && !beside && !is_same(other)
                };
                // Writing back must be what some turn does anyway, and must not be skipped.
                let stores_always =
                    |inst: &Inst| matches!(inst.op, Op::Store { ptr: to, .. } if to == ptr);
                let settles = !written
                    || (!may_fail
                        && !tree::can_leave(body)
                        && body.insts.iter().any(stores_always));
                let is_new = places.iter().all(|place| place.pointer != ptr);
                if is_new
                    && settles
                    && !matches!(root, Root::Local(_))
                    && !accesses.iter().any(conflicts)
                {
                    places.push(Place { pointer: ptr, ty, written });
                }
            }
            Op::Pure(_) | Op::Load { .. } | Op::Store { .. } => {}
            _ => break,
        }
        inside.extend(inst.results.iter().map(|&result| (result, ())));
    }
    places
}

fn copy_if(condition: Value, moves: impl Iterator<Item = (Type, Value, Value)>, out: &mut Writer) {
    let mut arm = out.nested();
    for (ty, from, to) in moves {
        let value = arm.function.new_value(ty);
        arm.push(Op::Load { ptr: from }, vec![value]);
        arm.push(Op::Store { ptr: to, values: vec![value] }, Vec::new());
    }
    let [then, otherwise] = [arm.insts, Vec::new()].map(|insts| tree::yielding(insts, Vec::new()));
    out.push(Op::If { condition, then, otherwise }, Vec::new());
}
