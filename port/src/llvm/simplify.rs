//! Undoes what clang adds to the source: the copies of inlined wrappers, and split-up values.

use std::collections::{HashMap, HashSet};

use super::{Body, Instruction, Op, Operand, Ty, Value};
use crate::flow::Dominators;

/// `answer` gives the result of a call whose function and last argument settle it.
pub fn apply(body: &mut Body, answer: &dyn Fn(&str, u64) -> Option<bool>) {
    let mut values = HashMap::new();
    retain(body, |instruction| {
        let argument = instruction.args.last().and_then(Operand::bits).unwrap_or(0);
        let answer = instruction.callee().and_then(|function| answer(function, argument));
        let answer = answer.map(|yes| Value::Bits(yes.into()));
        let asks = answer.is_some();
        values.extend(instruction.result.zip(answer));
        !asks
    });
    loop {
        substitute(body, &values);
        prune(body);
        values = promote(body);
        if values.is_empty() {
            break;
        }
    }
    for block in &mut body.blocks {
        gather_printed(&mut block.instructions);
        rejoin_stores(&mut block.instructions);
    }
    drop_unused(body);
}

fn retain(body: &mut Body, mut keep: impl FnMut(&Instruction) -> bool) {
    body.blocks.iter_mut().for_each(|block| block.instructions.retain(&mut keep));
}

fn substitute(body: &mut Body, values: &HashMap<usize, Value>) {
    let instructions = body.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for arg in instructions.flat_map(|instruction| &mut instruction.args) {
        // Only code that never runs can hold a cycle.
        for _ in 0..=values.len() {
            let Some(value) = arg.register().and_then(|own| values.get(&own)) else { break };
            arg.value = value.clone();
        }
    }
}

fn successors(body: &Body) -> Vec<Vec<usize>> {
    body.blocks.iter().map(|block| block.successors().to_vec()).collect()
}

/// Takes constant branches, empties the blocks that are not reached, and joins neighbours.
fn prune(body: &mut Body) {
    for last in body.blocks.iter_mut().filter_map(|block| block.instructions.last_mut()) {
        if let (Op::Branch(targets, _), Some(bits)) =
            (&mut last.op, last.args.first().and_then(Operand::bits))
        {
            *targets = vec![targets[usize::from(bits == 0)]];
            last.args.clear();
        }
    }
    let graph = Dominators::of(&successors(body));
    for (at, block) in body.blocks.iter_mut().enumerate() {
        block.instructions.retain(|_| graph.is_reached(at));
        for instruction in &mut block.instructions {
            if let Op::Phi(sources) = &mut instruction.op {
                let pairs = sources.drain(..).zip(instruction.args.drain(..));
                let kept = pairs.filter(|(source, _)| graph.predecessors[at].contains(source));
                (*sources, instruction.args) = kept.unzip();
            }
        }
    }

    // Only neighbours are joined, so that nothing moves into a loop that it follows.
    let (mut last, mut homes) = (0, Vec::from_iter(0..body.blocks.len()));
    for at in (1..body.blocks.len()).filter(|&at| graph.is_reached(at)) {
        if body.blocks[last].successors() != [at] || graph.predecessors[at].len() != 1 {
            last = at;
            continue;
        }
        let mut moved = std::mem::take(&mut body.blocks[at].instructions);
        for phi in moved.iter_mut().filter(|instruction| matches!(instruction.op, Op::Phi(_))) {
            phi.op = Op::Cast("bitcast".into());
        }
        body.blocks[last].instructions.pop();
        body.blocks[last].instructions.append(&mut moved);
        homes[at] = last;
    }
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Op::Phi(sources) = &mut instruction.op {
            sources.iter_mut().for_each(|source| *source = homes[*source]);
        }
    }
}

/// The slots that are only ever loaded and stored whole, each with its type.
pub fn plain_slots(body: &Body, counts_names: bool) -> HashMap<usize, Ty> {
    let mut slots = HashMap::new();
    for instruction in body.instructions() {
        if let (Op::Alloca(ty), Some(result), []) =
            (&instruction.op, instruction.result, &instruction.args[..])
        {
            slots.insert(result, ty.clone());
        }
    }
    for Instruction { op, ty, args, .. } in body.instructions() {
        for (at, register) in
            args.iter().enumerate().filter_map(|(at, arg)| Some((at, arg.register()?)))
        {
            let is_plain = match (op, at) {
                (Op::Load { .. }, 0) => slots.get(&register) == Some(ty),
                (Op::Store { .. }, 1) => slots.get(&register) == Some(&args[0].ty),
                (Op::Declare(_), _) => !counts_names,
                _ => false,
            };
            if !is_plain {
                slots.remove(&register);
            }
        }
    }
    slots
}

/// Removes the nameless slots whose value is known at each load, and returns the loads' values.
fn promote(body: &mut Body) -> HashMap<usize, Value> {
    let (slots, graph) = (plain_slots(body, true), Dominators::of(&successors(body)));
    // The block and position of each access, and the value if it is a store.
    let mut accesses: HashMap<usize, Vec<(usize, &Instruction)>> = HashMap::new();
    for (at, block) in body.blocks.iter().enumerate() {
        for access in &block.instructions {
            let slot = access.args.last().and_then(Operand::register);
            if let Some(slot) = slot.filter(|slot| slots.contains_key(slot)) {
                accesses.entry(slot).or_default().push((at, access));
            }
        }
    }
    let (mut values, mut promoted) = (HashMap::new(), HashSet::new());
    for (slot, accesses) in accesses {
        let stores = Vec::from_iter(accesses.iter().filter(|(_, access)| access.result.is_none()));
        let mut latest: Option<(usize, &Value)> = None;
        let loads = accesses.iter().filter_map(|&(at, access)| {
            let Some(result) = access.result else {
                latest = Some((at, &access.args[0].value));
                return None;
            };
            Some(match (latest, &stores[..]) {
                (Some((block, value)), _) if block == at => Some((result, value.clone())),
                (_, [(block, store)]) if *block != at && graph.dominates(*block, at) => {
                    Some((result, store.args[0].value.clone()))
                }
                _ => None,
            })
        });
        if let Some(loads) = loads.collect::<Option<Vec<_>>>() {
            values.extend(loads);
            promoted.insert(slot);
        }
    }
    retain(body, |instruction| {
        let slot = instruction.args.last().and_then(Operand::register).or(instruction.result);
        !slot.is_some_and(|slot| promoted.contains(&slot))
    });
    values
}

/// Passes the values of a `printf` to the call itself, and not through a struct.
fn gather_printed(instructions: &mut Vec<Instruction>) {
    let mut at = 0;
    while at < instructions.len() {
        at += 1;
        let call = &instructions[at - 1];
        if call.callee().is_none_or(|name| &**name != "vprintf") || call.args.len() != 3 {
            continue;
        }
        let (packed, mut start, mut values) = (call.args[1].register(), at - 1, Vec::new());
        while let [.., field, store] = &instructions[..start]
            && matches!((&field.op, &store.op), (Op::Element(_), Op::Store { .. }))
            && packed.is_some_and(|packed| field.args[0].register() == Some(packed))
        {
            values.insert(0, store.args[0].clone());
            start -= 2;
        }
        if packed.is_none() || !values.is_empty() {
            let call = &mut instructions[at - 1];
            call.args.splice(1.., values);
            call.args.push(Operand { ty: Ty::Ptr, value: Value::Symbol("printf".into(), 0) });
            instructions.drain(start..at - 1);
            at = start + 1;
        }
    }
}

/// Stores a struct whole, where clang stores it field by field.
fn rejoin_stores(instructions: &mut Vec<Instruction>) {
    let whole = |run: &[Instruction]| {
        let [field, extract, store, ..] = run else { return None };
        let (Op::Element(ty @ Ty::Struct(record)), Op::Extract(_)) = (&field.op, &extract.op)
        else {
            return None;
        };
        let (target, value) = (&field.args[0], &extract.args[0]);
        let run = run.get(..3 * record.fields.len()).filter(|_| value.ty == *ty)?;
        let is_copy = run.chunks(3).zip(0..).all(|(step, at)| {
            step[0].op == field.op
                && step[0].args[0] == *target
                && step[0].args[1..].iter().map(Operand::bits).eq([Some(0), Some(at)])
                && step[1].op == Op::Extract(vec![at])
                && step[1].args[0] == *value
                && step[2].op == store.op
                && step[2].args.iter().map(Operand::register).eq([step[1].result, step[0].result])
        });
        let args = vec![value.clone(), target.clone()];
        is_copy.then(|| (run.len(), Instruction { args, ..store.clone() }))
    };
    let (mut joined, mut rest) = (Vec::new(), &instructions[..]);
    while let Some(first) = rest.first() {
        let (len, instruction) = whole(rest).unwrap_or_else(|| (1, first.clone()));
        joined.push(instruction);
        rest = &rest[len..];
    }
    *instructions = joined;
}

/// Drops what computes a value that nothing uses, such as the address of `threadIdx`.
fn drop_unused(body: &mut Body) {
    let mut uses = vec![0usize; body.names.len()];
    let args = body.instructions().flat_map(|instruction| &instruction.args);
    args.filter_map(Operand::register).for_each(|register| uses[register] += 1);
    for block in body.blocks.iter_mut().rev() {
        block.instructions.reverse();
        block.instructions.retain(|Instruction { result, op, args, .. }| {
            let has_effects =
                matches!(op, Op::Call(_) | Op::Asm { .. } | Op::Atomic(_) | Op::Unknown(_));
            let is_needed = has_effects || result.is_none_or(|result| uses[result] > 0);
            let freed = args.iter().filter_map(Operand::register).filter(|_| !is_needed);
            freed.for_each(|register| uses[register] -= 1);
            is_needed
        });
        block.instructions.reverse();
    }
}
