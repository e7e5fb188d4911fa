//! How a function uses each of its variables.

use super::{ExprKind, Function, Stmt, walk, walk_exprs};

/// The uses of one variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// How often it appears in an expression, as a place or as a value.
    pub mentions: usize,
    /// Whether a statement assigns to it or to a part of it. A loop's own counting is not included.
    pub assigned: bool,
    /// Whether a pointer to it or to a part of it is made.
    pub address_taken: bool,
}

impl Usage {
    /// The uses of each variable of a function.
    pub fn of(function: &Function) -> Vec<Self> {
        let mut all = vec![Self::default(); function.locals.len()];
        walk_exprs(&function.body, &mut |expr| match &expr.kind {
            ExprKind::Local(id) => all[id.0].mentions += 1,
            ExprKind::AddressOf(place) => {
                if let Some(id) = place.root() {
                    all[id.0].address_taken = true;
                }
            }
            _ => {}
        });
        walk(&function.body, &mut |stmt| {
            if let Stmt::Assign(place, _) = stmt
                && let Some(id) = place.root()
            {
                all[id.0].assigned = true;
            }
        });
        all
    }

    /// Whether it keeps the value that it is declared with.
    pub fn is_fixed(self) -> bool {
        !self.assigned && !self.address_taken
    }
}
