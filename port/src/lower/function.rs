//! One function: its parameters, its blocks and the edges between them.

use std::collections::{HashMap, HashSet};

use cuport_compiler::ir::{self, Block, Effects, Expr, FunctionId, LocalId, Stmt, Type, Unroll};

use super::types::{Kind, Pointee, TypeId};
use super::value::{Register, Value};
use super::{Hidden, Lowerer, Refusal, Signature, Step, bit_fields, names, refuse};
use crate::flow::{self, Dominators, Exit};
use crate::llvm::{self, Body, Instruction, Node, Op, Ty, simplify};
use crate::{Code, Diagnostic, Flavor, ptx};

/// A function that is being lowered.
pub struct Builder<'l, 'a> {
    pub lowerer: &'l mut Lowerer<'a>,
    pub unit: usize,
    pub llvm: &'a llvm::Module,
    pub source: &'l Body,
    pub function: ir::Function,
    pub result: Option<TypeId>,
    pub registers: Vec<Register<'l>>,
    /// The slots that are only loaded and stored whole.
    pub plain: HashMap<usize, Ty>,
    /// The registers whose value is yet to be used, and could be changed by a store.
    pub pending: Vec<usize>,
    /// The last register that was given a temporary of its own for being used more than once.
    pub last_spilled: Option<usize>,
    /// The variables that keep their value wherever it is used.
    pub fixed: HashSet<LocalId>,
    /// The variables that a pointer may reach.
    pub exposed: HashSet<LocalId>,
    pub hidden: Vec<(Hidden, String, TypeId, LocalId)>,
    /// The statements of the current block.
    pub out: Block,
    pub place: Option<Node<'a>>,
    pub labels: usize,
    pub ptx: ptx::Translator,
}

pub fn lower<'a>(lowerer: &mut Lowerer<'a>, unit: usize, source: &'a llvm::Function) -> Signature {
    let llvm = lowerer.program.llvm(unit);
    let mut body = source.body.clone();
    simplify::apply(&mut body, &|function, argument| lowerer.answer(function, argument));
    bit_fields::guard(&mut body);
    let place = source.description.and_then(|id| llvm.metadata.get(id));
    let function = ir::Function {
        name: names::function_name(llvm, source),
        docs: Vec::new(),
        span: names::span_of(llvm, place.as_ref()),
        params: Vec::new(),
        result: Type::Void,
        locals: Vec::new(),
        body: Block::new(),
    };
    let mut builder = Builder {
        ptx: ptx::Translator::new(lowerer.flavor.is_nvidia()),
        lowerer,
        unit,
        llvm,
        source: &body,
        function,
        result: None,
        registers: Register::all(&body),
        plain: simplify::plain_slots(&body, false),
        pending: Vec::new(),
        last_spilled: None,
        fixed: HashSet::new(),
        exposed: HashSet::new(),
        hidden: Vec::new(),
        out: Block::new(),
        place: place.clone(),
        labels: 0,
    };
    let parameters = builder.parameters(source);
    builder.learn_types();
    let nodes = builder.blocks();
    builder.function.params.extend(builder.hidden.iter().map(|&(.., local)| local));
    let meets = flow::build(&mut builder.function, nodes, builder.labels, &builder.lowerer.effects);
    builder.place = place;
    match builder.lowerer.flavor {
        Flavor::Nvidia { .. } => flow::unroll::apply(&mut builder.function.body),
        Flavor::Portable => builder.guard_barriers(),
        Flavor::Checked => {}
    }
    let effects = Effects::of_function(&builder.function, &builder.lowerer.effects);
    if effects.is_collective() && !meets {
        let message = "this function jumps into a loop, and holds a barrier or a warp function";
        builder.report(Refusal(Code::Jump, message.to_owned()));
    }

    let Builder { function, result, hidden, .. } = builder;
    lowerer.effects.push(effects);
    lowerer.module.functions.push(function);
    let hidden = hidden.into_iter().map(|(what, name, ty, _)| (what, name, ty)).collect();
    Signature { id: FunctionId(lowerer.effects.len() - 1), parameters, result, hidden }
}

impl Lowerer<'_> {
    /// The types of a function's result and parameters, as they are passed.
    pub(super) fn interface(
        &mut self,
        unit: usize,
        source: &llvm::Function,
    ) -> (Option<TypeId>, Vec<TypeId>) {
        let (types, metadata) = (&mut self.types, &self.program.llvm(unit).metadata);
        let nodes =
            source.description.and_then(|id| Some(metadata.get(id)?.node("type")?.list("types")));
        let described: Vec<_> =
            nodes.into_iter().flatten().map(|node| types.described(unit, node)).collect();
        let skipped = usize::from(!source.parameters.iter().any(|parameter| parameter.is_result));
        let is_complete = described.len() == source.parameters.len() + skipped;
        let mut choose = |ty: &Ty, described: Option<TypeId>| {
            let Some(id) = described else { return types.guess(unit, ty) };
            match (ty, types.kind(id)) {
                (Ty::Ptr, Kind::Record(..)) => types.pointer(Pointee::Known(id)),
                (Ty::Ptr | Ty::Int(64), Kind::Scalar(own))
                    if own.size() == 8 && own.is_integer() =>
                {
                    id
                }
                (Ty::Struct(_), Kind::Record(..)) if types.size(id) == ty.size() => {
                    types.learn(unit, ty, id);
                    id
                }
                _ if types.fits(id, ty) => id,
                _ => types.guess(unit, ty),
            }
        };
        let result = (source.result != Ty::Void)
            .then(|| choose(&source.result, described.first().copied().flatten()));
        let parameters = source.parameters.iter().enumerate().map(|(at, parameter)| {
            let described = described.get(at + skipped).copied().flatten().filter(|_| is_complete);
            choose(parameter.by_value.as_ref().unwrap_or(&parameter.ty), described)
        });
        (result, parameters.collect())
    }
}

impl<'l> Builder<'l, '_> {
    pub fn report(&mut self, Refusal(code, message): Refusal) {
        let (span, column) = self.lowerer.users_place(self.unit, self.place.clone());
        self.lowerer.diagnostics.push(Diagnostic { code, span, column, message });
    }

    fn parameters(&mut self, source: &llvm::Function) -> Vec<TypeId> {
        let (result, parameters) = self.lowerer.interface(self.unit, source);
        self.result = result;
        self.function.result = result.map_or(Type::Void, |ty| self.lowerer.types.passed(ty));
        for (at, (&ty, parameter)) in parameters.iter().zip(&source.parameters).enumerate() {
            let name = match self.source.names[at].as_str() {
                "this" => "self",
                "agg.result" => "result",
                name if name.starts_with(|c: char| c.is_ascii_digit()) => "unused",
                name => name,
            };
            let passed = self.lowerer.types.passed(ty);
            let (id, place) = self.function.add_local(&names::identifier(name), passed);
            self.function.params.push(id);
            self.registers[at].value = Some(if parameter.by_value.is_some() {
                self.exposed.insert(id);
                Value { expr: place.address(), ty }
            } else {
                self.value_of(place, ty)
            });
        }
        parameters
    }

    /// Finds what LLVM's structs stand for, so that temporaries get the types of the source.
    fn learn_types(&mut self) {
        for instruction in self.source.instructions() {
            let slot = |at: usize| {
                let alloca = self.registers[instruction.args.get(at)?.register()?].alloca?;
                let Op::Alloca(ty) = &alloca.op else { return None };
                ty.is_aggregate().then_some(ty)
            };
            let mut pairs = Vec::new();
            if let (Op::Declare(variable), Some(ty)) = (&instruction.op, slot(0)) {
                let node = self.llvm.metadata.get(*variable).and_then(|node| node.node("type"));
                pairs.push((ty, self.lowerer.types.described(self.unit, node)));
            }
            let slots: Vec<_> = (0..instruction.args.len()).map(slot).collect();
            if let Some(callee) = instruction.callee().and_then(|name| self.llvm.function(name))
                && (slots.iter().any(Option::is_some) || instruction.ty.is_aggregate())
            {
                for (slot, ty) in slots.into_iter().zip(self.lowerer.interface(self.unit, callee).1)
                {
                    pairs.extend(
                        slot.map(|slot| (slot, self.lowerer.types.pointee(ty).map(|(own, _)| own))),
                    );
                }
            }
            for (ty, id) in pairs {
                id.into_iter().for_each(|id| self.lowerer.types.learn(self.unit, ty, id));
            }
        }
    }

    fn blocks(&mut self) -> Vec<flow::Node> {
        let blocks = &self.source.blocks;
        let graph =
            Dominators::of(&Vec::from_iter(blocks.iter().map(|block| block.successors().to_vec())));
        let mut nodes = vec![flow::Node::default(); blocks.len()];
        for &at in &graph.order {
            let Some((last, instructions)) = blocks[at].instructions.split_last() else { continue };
            for instruction in instructions {
                if self.attempt(instruction, Self::instruction).is_none() {
                    self.stand_in(instruction);
                }
            }
            let exit = self.attempt(last, |this, last| this.exit(at, last, &mut nodes));
            self.pending.clear();
            let node = &mut nodes[at];
            (node.body, node.exit) = (std::mem::take(&mut self.out), exit.unwrap_or_default());
            (node.position, node.is_guard) = (at, blocks[at].name.starts_with("if.then"));
        }
        nodes
    }

    fn attempt<T>(
        &mut self,
        instruction: &'l Instruction,
        lower: impl FnOnce(&mut Self, &'l Instruction) -> Step<T>,
    ) -> Option<T> {
        if let Some(place) = instruction.location.and_then(|id| self.llvm.metadata.get(id)) {
            self.place = Some(place);
        }
        lower(self, instruction).map_err(|refusal| self.report(refusal)).ok()
    }

    /// Gives a refused instruction some value, so that what follows can be looked at too.
    fn stand_in(&mut self, instruction: &Instruction) {
        if let Some(result) = instruction.result {
            let ty = self.lowerer.types.guess(self.unit, &instruction.ty);
            let zero = Expr::zero(&self.lowerer.types.passed(ty));
            self.registers[result].value = Some(self.value_of(zero, ty));
        }
    }

    fn instruction(&mut self, instruction: &'l Instruction) -> Step<()> {
        let first = self.out.len();
        let mut value = self.operation(instruction)?;
        if self.lowerer.flavor == Flavor::Checked {
            let line = self.lowerer.line(self.unit, self.place.clone());
            self.out.iter_mut().skip(first).for_each(|stmt| stmt.stamp(line));
            value.iter_mut().for_each(|value| value.expr.stamp(line));
        }
        let added = self.out.get(first..).unwrap_or_default().iter().filter_map(Stmt::standalone);
        for expr in added.chain(value.as_ref().map(|value| &value.expr)) {
            if expr.landmarks().next().is_some() {
                let (span, _) = self.lowerer.users_place(self.unit, self.place.clone());
                self.lowerer.module.note_landmarks(expr, || span.clone());
            }
        }
        if let (Some(value), Some(result)) = (value, instruction.result) {
            self.define(result, value);
        }
        Ok(())
    }

    pub fn operation(&mut self, instruction: &Instruction) -> Step<Option<Value>> {
        let Instruction { op, args, ty, align, .. } = instruction;
        Ok(Some(match op {
            Op::Alloca(_) if !args.is_empty() => {
                return refuse(Code::DeviceHeap, "the size of this array is not a constant");
            }
            Op::Alloca(_) | Op::Phi(_) => return Ok(None),
            Op::Declare(_) => return self.declare(&args[0]).map(|()| None),
            Op::Load { is_volatile } => self.load_operand(instruction, *is_volatile)?,
            Op::Store { is_volatile } => {
                return self.store_operand(&args[0], &args[1], *align, *is_volatile).map(|()| None);
            }
            Op::Element(source) => self.element(instruction, source)?,
            Op::Arithmetic { name, is_loose } => self.arithmetic(name, *is_loose, args)?,
            Op::Compare(predicate) => self.compare(predicate, args)?,
            Op::Cast(name) => self.cast(name, &args[0], ty)?,
            Op::Select => self.select(args)?,
            Op::Call(aligns) => return self.call(instruction, aligns),
            Op::Asm { text, constraints, has_effects } => {
                return self.asm(instruction, text, constraints, *has_effects);
            }
            Op::Extract(path) => self.extract(&args[0], path, ty)?,
            Op::Insert(path) => self.insert(args, path)?,
            Op::Atomic(name) => self.llvm_atomic(name, instruction)?,
            Op::Fence => {
                self.fence();
                return Ok(None);
            }
            Op::ExpectNoSign => return self.expect_no_sign(&args[0]).map(|()| None),
            Op::Unknown(cause) => return refuse(Code::Internal, cause),
            _ => return refuse(Code::Internal, "a jump is not at the end of its block"),
        }))
    }

    fn exit(&mut self, at: usize, last: &Instruction, nodes: &mut Vec<flow::Node>) -> Step<Exit> {
        Ok(match (&last.op, &last.args[..]) {
            (Op::Return, [value]) => {
                let (value, result) = (self.operand(value)?, self.result);
                Exit::Return(result.map(|result| self.coerce(value, result)))
            }
            (Op::Return | Op::Unreachable, _) => {
                Exit::Return(self.result.map(|_| Expr::zero(&self.function.result)))
            }
            (Op::Branch(targets, _), []) if self.is_early_return(at, targets[0]) => {
                Exit::Return(None)
            }
            (Op::Branch(targets, hints), args) => {
                let hints = hints.and_then(|id| self.llvm.metadata.get(id));
                if let Some((hints, &head)) = hints.zip(targets.iter().min()) {
                    nodes[head].unroll = unroll_hint(&hints).or(nodes[head].unroll);
                    nodes[head].span =
                        Some(self.lowerer.users_place(self.unit, self.place.clone()).0);
                }
                let condition =
                    args.first().map(|condition| self.operand(condition)).transpose()?;
                let first = self.edge(at, targets[0], nodes)?;
                match condition {
                    Some(condition) => {
                        Exit::Branch(condition.expr, [first, self.edge(at, targets[1], nodes)?])
                    }
                    None => Exit::Jump(first),
                }
            }
            (Op::Switch(targets), [value, keys @ ..]) => {
                let value = self.number(value)?;
                let value = if value.scalar().is_integer() {
                    value
                } else {
                    value.convert(ir::Scalar::I32)
                };
                let (mut cases, mut positions) = (Vec::<(Vec<u64>, usize)>::new(), HashMap::new());
                for (key, &target) in
                    keys.iter().zip(&targets[1..]).filter(|(_, to)| **to != targets[0])
                {
                    let position = *positions.entry(target).or_insert(cases.len());
                    if position == cases.len() {
                        cases.push((Vec::new(), self.edge(at, target, nodes)?));
                    }
                    cases[position].0.extend(key.bits());
                }
                Exit::Switch(value, cases, self.edge(at, targets[0], nodes)?)
            }
            (Op::Unknown(cause), _) => return refuse(Code::Internal, cause),
            _ => return refuse(Code::Internal, "a block does not end in a jump"),
        })
    }

    /// The node to jump to for a block: a new one, if the block's phis need values on the way.
    fn edge(&mut self, from: usize, to: usize, nodes: &mut Vec<flow::Node>) -> Step<usize> {
        let phis = self.source.blocks[to].instructions.iter().filter_map(|phi| {
            let Op::Phi(sources) = &phi.op else { return None };
            Some((phi.result?, &phi.args[sources.iter().position(|&source| source == from)?]))
        });
        let phis: Vec<_> = phis.collect();
        if phis.is_empty() {
            return Ok(to);
        }
        let start = self.out.len();
        let mut values = Vec::new();
        for (_, value) in &phis {
            let value = self.operand(value)?;
            values.push(if phis.len() > 1 { self.spill("next", value) } else { value });
        }
        for ((phi, _), value) in phis.into_iter().zip(values) {
            if self.registers[phi].value.is_none() {
                let expr = self.temporary("value", value.expr.ty.clone());
                self.registers[phi].value = Some(Value { expr, ty: value.ty });
            }
            if let Some(variable) = self.registers[phi].value.clone() {
                let value = self.like(value, &variable);
                self.out.push(Stmt::Assign(variable.expr, value));
            }
        }
        if self.source.blocks[from].successors().len() == 1 {
            return Ok(to);
        }
        let body = self.out.split_off(start);
        nodes.push(flow::Node { body, exit: Exit::Jump(to), position: from, ..Default::default() });
        Ok(nodes.len() - 1)
    }
}

fn unroll_hint(hints: &Node<'_>) -> Option<Unroll> {
    hints.nodes().into_iter().flatten().find_map(|hint| {
        let mut items = hint.items();
        match items.next()?.strip_prefix("!\"llvm.loop.unroll.")? {
            "enable\"" | "full\"" => Some(Unroll::Full),
            "disable\"" => Some(Unroll::By(1)),
            _ => items.next()?.strip_prefix("i32 ")?.parse().ok().map(Unroll::By),
        }
    })
}
