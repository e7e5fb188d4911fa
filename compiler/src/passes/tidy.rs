//! Folds the statements that lowering spread out back into the shapes that a person would write.

use super::inline;
use crate::ir::{Block, Effects, Expr, ExprKind, Function, Label, LocalId, Stmt, UnaryOp, Usage};

/// Tidies a function, given the effects of those before it.
pub fn apply(function: &mut Function, callees: &[Effects]) {
    loop {
        let mut tidier = Tidier { callees, changed: false };
        tidier.block(&mut function.body);
        let usage = Usage::of(function);
        let inlined = inline::apply(&mut function.body, &function.locals, &usage, callees);
        if !tidier.changed && !inlined {
            return;
        }
    }
}

/// Drops jumps to `label` that only skip nothing, and the label if no jump is left.
pub(super) fn labelled(label: Label, mut body: Block) -> Block {
    fn trim(block: &mut Block, jump: &Stmt) {
        match block.last_mut() {
            Some(last) if last == jump => drop(block.pop()),
            Some(Stmt::If(_, yes, no)) => [yes, no].into_iter().for_each(|arm| trim(arm, jump)),
            _ => {}
        }
    }
    let jump = Stmt::Break(label.clone());
    trim(&mut body, &jump);
    if body.iter().any(|stmt| stmt.any(&|inner| *inner == jump)) {
        vec![Stmt::Labelled(label, body)]
    } else {
        body
    }
}

struct Tidier<'a> {
    callees: &'a [Effects],
    changed: bool,
}

impl Tidier<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut tidied = Block::new();
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            for stmt in self.simplified(stmt) {
                if tidied.last().is_some_and(Stmt::diverges) {
                    self.changed = true;
                } else if let Some(merged) =
                    tidied.last().and_then(|previous| self.merged(previous, &stmt))
                {
                    tidied.pop();
                    tidied.push(merged);
                    self.changed = true;
                } else {
                    tidied.push(stmt);
                }
            }
        }
        *block = tidied;
    }

    fn simplified(&mut self, stmt: Stmt) -> Block {
        let simpler = match stmt {
            Stmt::If(_, yes, no) if yes.is_empty() && no.is_empty() => Block::new(),
            Stmt::If(condition, yes, no) if condition.constant().is_some() => {
                if condition.constant() == Some(1) { yes } else { no }
            }
            Stmt::If(condition, yes, no) if yes.is_empty() => {
                vec![Stmt::when(condition.negated(), no)]
            }
            Stmt::Labelled(label, body) => return labelled(label, body),
            Stmt::Loop(mut repeated) if repeated.condition.is_none() => {
                let leave = [Stmt::Break(repeated.label.clone())];
                let Some(Stmt::If(stop, _, _)) = repeated.body.first().filter(
                    |first| matches!(first, Stmt::If(_, yes, no) if *yes == leave && no.is_empty()),
                ) else {
                    return vec![Stmt::Loop(repeated)];
                };
                repeated.condition = Some(stop.clone().negated());
                repeated.body.remove(0);
                vec![Stmt::Loop(repeated)]
            }
            other => return vec![other],
        };
        self.changed = true;
        simpler
    }

    /// A declaration and the `if` that completes it, as one declaration.
    fn merged(&self, first: &Stmt, second: &Stmt) -> Option<Stmt> {
        let (Stmt::Let(id, initial), Stmt::If(condition, yes, no)) = (first, second) else {
            return None;
        };
        let value = self.assigned(*id, yes)?;
        let is_own = |expr: &Expr| expr.as_local() == Some(*id);
        let merged = match (initial, &condition.kind) {
            (None, _) if !value.ty.is_array() => {
                condition.clone().select(value, self.assigned(*id, no)?)
            }
            (Some(left), _)
                if !no.is_empty() || !Effects::of_root(left, self.callees).is_pure() =>
            {
                return None;
            }
            (Some(left), ExprKind::Local(_)) if is_own(condition) => left.clone().and(value),
            (Some(left), ExprKind::Unary(UnaryOp::Not, _, inner)) if is_own(inner) => {
                left.clone().or(value)
            }
            _ => return None,
        };
        Some(Stmt::Let(*id, Some(merged)))
    }

    /// The value, if all that the block does is to assign it to the variable.
    fn assigned(&self, id: LocalId, block: &[Stmt]) -> Option<Expr> {
        let [Stmt::Assign(place, value)] = block else { return None };
        let is_own = |expr: &Expr| expr.as_local() == Some(id);
        (is_own(place) && !value.any(&is_own) && Effects::of_root(value, self.callees).is_pure())
            .then(|| value.clone())
    }
}
