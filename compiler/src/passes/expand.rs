//! Puts the bodies of functions in the place of their calls.

use crate::error::{CompileError, Result};
use crate::ir::{
    Block, Effects, Expr, ExprKind, Function, FunctionId, Label, LocalId, Module, Stmt, Type,
    rewrite, walk, walk_exprs, walk_exprs_mut,
};

/// Each level of calls can multiply the statements, so there is a limit on those of one function.
const MAX_STATEMENTS: usize = 100_000;

/// Expands the functions whose effects pass the test, so that only the kernel has those effects.
pub(super) fn apply(module: &mut Module, test: fn(Effects) -> bool) -> Result<()> {
    let effects = Effects::of_module(module);
    let mut sizes: Vec<usize> = Vec::new();
    for at in 0..module.functions.len() {
        let (callees, rest) = module.functions.split_at_mut(at);
        let caller = &mut rest[0];
        let expanded = |stmt: &Stmt| match stmt.standalone()?.kind {
            ExprKind::Call(id, _) if test(effects[id.0]) => Some(id.0),
            _ => None,
        };
        let mut size = 0;
        walk(&caller.body, &mut |stmt| size += 1 + expanded(stmt).map_or(0, |at| sizes[at]));
        if size > MAX_STATEMENTS && test(effects[at]) {
            let name = &caller.name;
            let message = format!("`{name}` has over {MAX_STATEMENTS} statements with its callees");
            return Err(CompileError::new(&caller.span, message));
        }
        sizes.push(size);

        let mut labels = caller.unused_label();
        let mut body = std::mem::take(&mut caller.body);
        rewrite(&mut body, &mut |stmt, out| match expanded(&stmt) {
            Some(callee) => call(caller, &mut labels, &callees[callee], stmt, out),
            None => out.push(stmt),
        });
        caller.body = body;
    }
    drop_uncalled(module);
    Ok(())
}

fn call(
    caller: &mut Function,
    labels: &mut usize,
    callee: &Function,
    mut stmt: Stmt,
    out: &mut Block,
) {
    let Some(value) = stmt.standalone_mut() else { return };
    let (first_local, first_label) = (caller.locals.len(), *labels + 1);
    let end = Label { id: *labels, name: callee.name.clone() };
    *labels = first_label + callee.unused_label();
    caller.locals.extend(callee.locals.iter().cloned());
    let moved = |id: LocalId| LocalId(first_local + id.0);

    let result = (callee.result != Type::Void)
        .then(|| caller.declare("result", Expr::zero(&callee.result), out));
    let arguments = callee.params.iter().zip(value.operands());
    let mut inside: Block =
        arguments.map(|(&id, value)| Stmt::Let(moved(id), Some(value.clone()))).collect();

    let mut body = callee.body.clone();
    walk_exprs_mut(&mut body, &mut |expr| {
        if let ExprKind::Local(id) = &mut expr.kind {
            *id = moved(*id);
        }
    });
    rewrite(&mut body, &mut |mut stmt, out| {
        match &mut stmt {
            Stmt::Let(id, _) => *id = moved(*id),
            Stmt::Loop(repeated) => {
                repeated.label.id += first_label;
                repeated.counter.iter_mut().for_each(|it| it.local = moved(it.local));
            }
            Stmt::Labelled(label, _) | Stmt::Break(label) | Stmt::Continue(label) => {
                label.id += first_label;
            }
            Stmt::Return(_) | Stmt::Abandon => {
                let returned = result.clone().zip(stmt.exprs().pop().cloned());
                out.extend(returned.map(|(place, value)| Stmt::Assign(place, value)));
                stmt = Stmt::Break(end.clone());
            }
            _ => {}
        }
        out.push(stmt);
    });
    inside.append(&mut body);
    out.extend(super::tidy::labelled(end, inside));
    if let Some(result) = result {
        *value = result;
        out.extend((!matches!(stmt, Stmt::Eval(_))).then_some(stmt));
    }
}

fn drop_uncalled(module: &mut Module) {
    let mut is_called = vec![false; module.functions.len()];
    is_called.last_mut().into_iter().for_each(|kernel| *kernel = true);
    for (at, function) in module.functions.iter().enumerate().rev() {
        if is_called[at] {
            walk_exprs(&function.body, &mut |expr| {
                if let ExprKind::Call(id, _) = expr.kind {
                    is_called[id.0] = true;
                }
            });
        }
    }
    let mut positions = Vec::new();
    for (mut function, is_called) in
        std::mem::take(&mut module.functions).into_iter().zip(is_called)
    {
        positions.push(FunctionId(module.functions.len()));
        walk_exprs_mut(&mut function.body, &mut |expr| {
            if let ExprKind::Call(id, _) = &mut expr.kind {
                *id = positions[id.0];
            }
        });
        module.functions.extend(is_called.then_some(function));
    }
}
