//! The front end on its own. `tests/language` runs what it compiles.

use super::*;
use crate::gather::{Program, Unit};

fn program(source: &str) -> Program {
    let items = syn::parse_file(source).unwrap().items;
    Program { units: vec![Unit { key: 0, items, imports: Vec::new() }] }
}

/// A build infers only the bodies that it uses, so nothing else would find a fault in the rest.
#[test]
fn all_of_core_is_well_typed() {
    let program = program("");
    let items = Items::new(&program);
    let mut faults = Vec::new();
    for def in items.core.ids() {
        items.check_item(def);
        let failed = items.def(def).cache.body.get().and_then(|body| body.as_ref().err());
        for fault in items.diagnostics.take().iter().chain(failed.map(|fault| &**fault)).take(1) {
            let owner = items.owner(def).filter(|&owner| !items.is_trait(owner));
            let ty = owner.map(|owner| items.display(items.impl_type(owner), Some(owner)));
            let module = items.scope(items.def(def).scope).module.join("::");
            faults.push(format!("{module} {ty:?} {}: {}", items.name(def), fault.message));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
