//! Rewrites of the graph itself.

use cuport_compiler::ir::{Expr, ExprKind, Function, Local, Scalar, Stmt};

use super::{Exit, Node, dominators};

/// The most operators that are folded into one condition.
const MAX_FOLDS: usize = 40;

/// Puts `&&`, `||`, `?:` and `return` back together.
pub fn fold(nodes: &mut [Node], locals: &[Local]) {
    let graph = dominators(nodes);
    let mut entries = vec![0usize; nodes.len()];
    for &at in &graph.order {
        nodes[at].exit.targets_mut().into_iter().for_each(|target| entries[*target] += 1);
    }
    let mut folds = vec![0; nodes.len()];
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for &at in graph.order.iter().rev() {
            while (at == 0 || entries[at] > 0)
                && let Some(taken) = step(nodes, at, &mut entries, &folds, locals)
            {
                folds[at] += 1 + folds[taken];
                is_changed = true;
            }
        }
    }
}

/// Takes a successor into a node, and returns it.
fn step(
    nodes: &mut [Node],
    at: usize,
    entries: &mut [usize],
    folds: &[usize],
    locals: &[Local],
) -> Option<usize> {
    let (condition, targets) = match &nodes[at].exit {
        Exit::Branch(condition, targets) if !targets.contains(&at) => (condition, *targets),
        &Exit::Jump(target) if target != at => return follow(nodes, at, target, entries, locals),
        _ => return None,
    };
    let is_own = |target: usize| entries[target] == 1 && folds[at] + folds[target] < MAX_FOLDS;
    for (side, next) in targets.into_iter().enumerate() {
        let shared = targets[1 - side];
        if let (Exit::Branch(second, onward), []) = (&nodes[next].exit, &nodes[next].body[..])
            && is_own(next)
            && onward.contains(&shared)
            // An `if` within an `if` stays as it was written.
            && !nodes[next].is_guard
        {
            let is_and = onward[1] == shared;
            let first =
                if is_and == (side == 0) { condition.clone() } else { condition.clone().negated() };
            let whole = if is_and { first.and(second.clone()) } else { first.or(second.clone()) };
            nodes[at].exit = Exit::Branch(whole, *onward);
            (entries[next], entries[shared]) = (0, entries[shared] - 1);
            return Some(next);
        }
    }

    let [Some((place, first, join)), Some((other, second, same))] = targets.map(|target| {
        let (Exit::Jump(join), [Stmt::Assign(place, value)]) =
            (&nodes[target].exit, &nodes[target].body[..])
        else {
            return None;
        };
        let is_value = place.as_local().is_some_and(|id| locals[id.0].temporary)
            && !value.ty.is_array()
            && !is_call_or_effect(value);
        (is_own(target) && is_value).then_some((place, value, *join))
    }) else {
        return None;
    };
    if place != other || join != same {
        return None;
    }
    let (condition, first, second) = (condition.clone(), first.clone(), second.clone());
    let truth = |value: &Expr| value.as_integer().filter(|_| value.scalar() == Scalar::Bool);
    let value = match (truth(&first), truth(&second)) {
        (_, Some(0)) => condition.and(first),
        (Some(1), _) => condition.or(second),
        (Some(0), _) => condition.negated().and(second),
        (_, Some(_)) => condition.negated().or(first),
        _ => condition.select(first, second),
    };
    let assign = Stmt::Assign(place.clone(), value);
    nodes[at].body.push(assign);
    nodes[at].exit = Exit::Jump(join);
    targets.into_iter().for_each(|target| entries[target] = 0);
    entries[join] -= 1;
    targets.into_iter().max_by_key(|&target| folds[target])
}

/// Whether it has to stand alone. A call is taken to, as its effects are not at hand.
fn is_call_or_effect(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Call(..)) || value.is_effect()
}

/// Returns at once from a node that jumps to a bare `return`.
fn follow(
    nodes: &mut [Node],
    at: usize,
    target: usize,
    entries: &mut [usize],
    locals: &[Local],
) -> Option<usize> {
    let (Exit::Return(result), []) = (&nodes[target].exit, &nodes[target].body[..]) else {
        return None;
    };
    let (result, node) = (result.clone(), &mut nodes[at]);
    node.exit = match (result, node.body.last()) {
        (None, None) if node.is_guard => Exit::Return(None),
        (Some(result), Some(Stmt::Assign(place, value)))
            if *place == result && place.as_local().is_some_and(|id| locals[id.0].temporary) =>
        {
            if is_call_or_effect(value) {
                Exit::Return(Some(result))
            } else {
                let value = value.clone();
                node.body.pop();
                Exit::Return(Some(value))
            }
        }
        _ => return None,
    };
    entries[target] -= 1;
    Some(target)
}

/// Makes every jump go through one `switch`, which leaves a single loop.
pub fn dispatch(nodes: &mut Vec<Node>, function: &mut Function) {
    let (_, step) = function.add_local("step", Scalar::U32.into());
    let reached = dominators(nodes).order;
    let hub = nodes.len();
    let cases = reached[2..].iter().map(|&at| (vec![at as u64], at)).collect();
    nodes.push(Node { exit: Exit::Switch(step.clone(), cases, reached[1]), ..Node::default() });
    for at in reached {
        let mut exit = std::mem::take(&mut nodes[at].exit);
        for target in exit.targets_mut() {
            let body = vec![Stmt::Assign(step.clone(), Expr::literal(Scalar::U32, *target as u64))];
            *target = nodes.len();
            nodes.push(Node { body, exit: Exit::Jump(hub), ..Node::default() });
        }
        nodes[at].exit = exit;
    }
}
