//! The values that follow from a thread's own index, within one function.

use std::collections::HashSet;

use cuport_compiler::ir::{Builtin, Expr, ExprKind, LocalId, Stmt, walk};

/// The variables that are set from the index.
pub struct Indexed(HashSet<LocalId>);

impl Indexed {
    pub fn of(body: &[Stmt]) -> Self {
        let mut found = Self(HashSet::new());
        walk(body, &mut |stmt| match stmt {
            Stmt::Let(id, Some(value)) if found.holds(value) => found.0.extend([*id]),
            Stmt::Assign(place, value) if found.holds(value) => found.0.extend(place.as_local()),
            _ => {}
        });
        found
    }

    pub fn holds(&self, value: &Expr) -> bool {
        value.any(&|node| match node.kind {
            ExprKind::Local(id) => self.0.contains(&id),
            ExprKind::Builtin(own) => matches!(own, Builtin::ThreadIdx(_) | Builtin::ThreadRank),
            _ => false,
        })
    }
}
