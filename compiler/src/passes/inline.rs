//! Replaces a temporary that is used once by its value, and drops variables that are never used.

use crate::ir::{
    Block, Effects, Expr, ExprKind, Local, LocalId, Stmt, Type, Usage, walk_exprs_mut,
};

/// How many statements a value may move past, which keeps the pass linear.
const REACH: usize = 64;

/// Returns whether anything changed.
pub(super) fn apply(
    block: &mut Block,
    locals: &[Local],
    usage: &[Usage],
    callees: &[Effects],
) -> bool {
    let mut changed = false;
    for at in (0..block.len()).rev() {
        for inner in block[at].blocks_mut() {
            changed |= apply(inner, locals, usage, callees);
        }
        let (head, rest) = block.split_at_mut(at + 1);
        let Stmt::Let(id, value) = &head[at] else { continue };
        let effect = value.as_ref().filter(|value| !Effects::of_root(value, callees).is_pure());
        let (local, used) = (&locals[id.0], usage[id.0]);
        let movable = local.temporary
            && used.is_fixed()
            && (local.ty.as_pointer().is_some() || !local.ty.any(&Type::is_array));
        match (effect, value) {
            (Some(effect), _) if used.mentions == 0 => block[at] = Stmt::Eval(effect.clone()),
            _ if used.mentions == 0 => drop(block.remove(at)),
            (None, Some(value))
                if movable
                    && value
                        .as_local()
                        .is_some_and(|id| usage[id.0].is_fixed() && !locals[id.0].temporary) =>
            {
                let mover = Mover { id: *id, value, usage, callees };
                walk_exprs_mut(rest, &mut |node| mover.substitute(node));
                block.remove(at);
            }
            (None, Some(value))
                if movable && (Mover { id: *id, value, usage, callees }).sink(rest) =>
            {
                drop(block.remove(at))
            }
            _ => continue,
        }
        changed = true;
    }
    changed
}

struct Mover<'a> {
    id: LocalId,
    value: &'a Expr,
    usage: &'a [Usage],
    callees: &'a [Effects],
}

impl Mover<'_> {
    /// Puts the value where it is used, unless something on the way could change it.
    fn sink(&self, following: &mut [Stmt]) -> bool {
        for stmt in following.iter_mut().take(REACH) {
            if self.is_only_user(stmt) {
                stmt.exprs_mut()
                    .into_iter()
                    .for_each(|expr| expr.walk_mut(&mut |node| self.substitute(node)));
                return true;
            }
            if !self.can_pass(stmt) {
                return false;
            }
        }
        false
    }

    fn mentions(&self, expr: &Expr) -> usize {
        let mut count = 0;
        expr.walk(&mut |node| count += usize::from(node.as_local() == Some(self.id)));
        count
    }

    /// Whether the statement holds every use, and evaluates it once, before it changes anything.
    fn is_only_user(&self, stmt: &Stmt) -> bool {
        let total = self.usage[self.id.0].mentions;
        match stmt {
            Stmt::Loop(repeated) => {
                total == 1
                    && repeated
                        .counter
                        .as_ref()
                        .is_some_and(|counter| self.mentions(&counter.start) == 1)
            }
            // Arrays are written element by element.
            _ if stmt
                .exprs()
                .iter()
                .any(|expr| expr.any(&|node| matches!(node.kind, ExprKind::Repeat(_)))) =>
            {
                false
            }
            Stmt::Assign(place, _) if place.ty.is_array() => false,
            // `place += value` names its place twice, but is emitted with one.
            Stmt::Assign(place, Expr { kind: ExprKind::Binary(_, _, old, _), .. })
                if place == &**old && self.mentions(place) == 1 =>
            {
                total == 2
            }
            _ => total == 1 && stmt.exprs().into_iter().any(|expr| self.mentions(expr) == 1),
        }
    }

    fn can_pass(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Check(..) => true,
            Stmt::Let(..) => Effects::of_stmt(stmt, self.callees).is_pure(),
            Stmt::Assign(place, _) if Effects::of_stmt(stmt, self.callees).is_pure() => {
                place.root().is_some_and(|written| {
                    !self.usage[written.0].address_taken
                        && !self.value.any(&|node| node.as_local() == Some(written))
                })
            }
            _ => false,
        }
    }

    fn substitute(&self, node: &mut Expr) {
        match &node.kind {
            ExprKind::Local(id) if *id == self.id => *node = self.value.clone(),
            ExprKind::Deref(pointer) if **pointer == *self.value => {
                *node = self.value.clone().pointee()
            }
            ExprKind::Index(base, index) if **base == *self.value => {
                *node = self.value.clone().index(*index.clone())
            }
            _ => {}
        }
    }
}
