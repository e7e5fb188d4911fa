//! Turns `i = start; while (test) { ...; i = next; }` back into `for`.

use std::collections::HashMap;

use cuport_compiler::ir::{
    Block, Counter, Expr, ExprKind, Function, LocalId, Loop, Stmt, Usage, walk, walk_exprs,
    walk_exprs_mut,
};

use super::polish::replace;

pub fn apply(function: &mut Function) {
    let usage = Usage::of(function);
    // As in C89, one variable may count several loops. It must then have no other use.
    let mut inside: HashMap<LocalId, usize> = HashMap::new();
    let mut count = |block: &Block| {
        for (id, pair) in block.windows(2).filter_map(|pair| Some((counter_of(pair)?, pair))) {
            let mentions = inside.entry(id).or_default();
            walk_exprs(pair, &mut |node| *mentions += usize::from(node.as_local() == Some(id)));
        }
    };
    count(&function.body);
    walk(&function.body, &mut |stmt| stmt.blocks().into_iter().for_each(&mut count));
    inside.retain(|id, mentions| usage[id.0].mentions == *mentions && !usage[id.0].address_taken);

    let mut body = std::mem::take(&mut function.body);
    convert(&mut body, function, &inside);
    function.body = body;
}

/// The variable that counts, if the two statements are its start and its loop.
fn counter_of(pair: &[Stmt]) -> Option<LocalId> {
    let (id, start, repeated) = match pair {
        [Stmt::Let(id, Some(start)), Stmt::Loop(repeated)] => (*id, start, repeated),
        [Stmt::Assign(place, start), Stmt::Loop(repeated)] => (place.as_local()?, start, repeated),
        _ => return None,
    };
    let (Stmt::Assign(place, next), rest) = repeated.body.split_last()? else { return None };
    let is_own = |expr: &Expr| expr.as_local() == Some(id);
    let stands_alone = |value: &Expr| value.is_effect() || matches!(value.kind, ExprKind::Call(..));
    let interferes = |stmt: &Stmt| match stmt {
        Stmt::Assign(place, _) => place.root() == Some(id),
        Stmt::Let(inner, _) => next.any(&|node| node.as_local() == Some(*inner)),
        Stmt::Continue(label) => *label == repeated.label,
        _ => false,
    };
    let counts = is_own(place)
        && place.ty.as_scalar().is_some()
        && repeated.condition.as_ref()?.any(&is_own)
        && !start.any(&is_own)
        && !stands_alone(start)
        && !stands_alone(next)
        && !rest.iter().any(|stmt| stmt.any(&interferes));
    counts.then_some(id)
}

fn convert(block: &mut Block, function: &mut Function, counters: &HashMap<LocalId, usize>) {
    for stmt in std::mem::take(block) {
        block.push(stmt);
        let found = counter_of(&block[block.len().saturating_sub(2)..]);
        if let Some(old) = found.filter(|id| counters.contains_key(id))
            && let (Some(Stmt::Loop(mut repeated)), Some(first)) = (block.pop(), block.pop())
            && let (Some(&start), Some(Stmt::Assign(_, next))) =
                (first.exprs().last(), repeated.body.pop())
        {
            let local = LocalId(function.locals.len());
            function.locals.push(function.locals[old.0].clone());
            repeated.counter = Some(Counter { local, start: start.clone(), next });
            use_continue(&mut repeated);
            let mut renamed = [Stmt::Loop(repeated)];
            walk_exprs_mut(&mut renamed, &mut |node| {
                if node.as_local() == Some(old) {
                    node.kind = ExprKind::Local(local);
                }
            });
            block.extend(renamed);
        }
    }
    // What is left of a counter is a declaration that nothing reads.
    block.retain(|stmt| !matches!(stmt, Stmt::Let(id, None) if counters.contains_key(id)));
    for inner in block.iter_mut().flat_map(Stmt::blocks_mut) {
        convert(inner, function, counters);
    }
}

/// Now that the step is out of the body, a jump to the body's end is `continue`.
fn use_continue(repeated: &mut Loop) {
    while let Some(Stmt::Labelled(label, mut body)) =
        repeated.body.pop_if(|last| matches!(last, Stmt::Labelled(..)))
    {
        replace(&mut body, &[Stmt::Break(label)], &Stmt::Continue(repeated.label.clone()));
        repeated.body.append(&mut body);
    }
}
