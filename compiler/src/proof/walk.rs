//! Goes through a kernel and into its calls, and makes a goal of each check.

use std::collections::HashMap;

use super::steps::{Op, StepId, Steps};
use super::terms::{Kind, TermId, Terms};
use super::{Goal, Input};
use crate::ir::{
    BinaryOp, Expr, ExprKind, Function, LocalId, Loop, Math, Module, Scalar, SiteId, Stmt, Type,
    UnaryOp, Usage, walk,
};

/// A kernel that takes more statements than this to go through, or more steps, keeps its checks.
const MAX_WORK: usize = 20_000;

/// Gives up if the kernel is too large, since a goal holds only if every call has been seen.
pub(super) fn kernel(module: &Module) -> Option<(Steps, Vec<Goal>)> {
    let usage: Vec<_> = module.functions.iter().map(Usage::of).collect();
    let mut walker =
        Walker { module, usage: &usage, terms: Terms::default(), goals: Vec::new(), work: 0 };
    let kernel = module.kernel();
    let argument = |(param, id): (usize, &LocalId)| match kernel.locals[id.0].ty {
        Type::Pointer(_) => Value::Unknown,
        _ => Value::Argument { param, offset: 0 },
    };
    walker
        .call(module.functions.len() - 1, kernel.params.iter().enumerate().map(argument).collect());
    (!walker.is_spent()).then_some((walker.terms.steps, walker.goals))
}

#[derive(Clone)]
enum Value {
    Unknown,
    /// An integer or a truth value.
    Term(TermId),
    /// A variable that may change between any two reads, but stays within the step's interval.
    Changing(StepId),
    /// A struct or a tuple of these.
    Members(Vec<Value>),
    /// A part of one of the kernel's arguments.
    Argument {
        param: usize,
        offset: usize,
    },
}

/// One call of a function.
struct Frame<'a> {
    function: &'a Function,
    usage: &'a [Usage],
    locals: HashMap<LocalId, Value>,
    /// What each `return` gives.
    results: Vec<Value>,
}

struct Walker<'a> {
    module: &'a Module,
    usage: &'a [Vec<Usage>],
    terms: Terms,
    goals: Vec<Goal>,
    work: usize,
}

fn integer(ty: &Type) -> Option<Scalar> {
    ty.as_scalar().filter(|ty| !ty.is_float())
}

/// Whether the variable is unsigned, and every assignment to it divides it.
fn only_shrinks(function: &Function, id: LocalId) -> bool {
    let mut shrinks = integer(&function.locals[id.0].ty).is_some_and(|ty| !ty.is_signed());
    walk(&function.body, &mut |stmt| match stmt {
        Stmt::Assign(place, value) if place.root() == Some(id) => {
            shrinks &= matches!(&value.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Shr, _, old, _) if **old == *place);
        }
        _ => {}
    });
    shrinks
}

impl<'a> Walker<'a> {
    fn is_spent(&self) -> bool {
        self.work.max(self.terms.steps.len()) > MAX_WORK
    }

    fn call(&mut self, at: usize, args: Vec<Value>) -> Value {
        let function = &self.module.functions[at];
        let mut frame =
            Frame { function, usage: &self.usage[at], locals: HashMap::new(), results: Vec::new() };
        function
            .params
            .iter()
            .zip(args)
            .for_each(|(&id, value)| self.define(&mut frame, id, value));
        self.block(&mut frame, &function.body, None);
        frame.results.pop().filter(|_| frame.results.is_empty()).unwrap_or(Value::Unknown)
    }

    fn define(&mut self, frame: &mut Frame<'a>, id: LocalId, value: Value) {
        let (usage, ty) = (frame.usage[id.0], integer(&frame.function.locals[id.0].ty));
        let value = match ty {
            Some(ty) if usage.is_fixed() => Value::Term(self.as_term(value, ty)),
            Some(ty) if !usage.address_taken && only_shrinks(frame.function, id) => {
                let first = self.as_term(value, ty);
                let operands = [self.terms.any(ty), self.terms.bound(first)];
                Value::Changing(self.terms.steps.add(Op::Below(0), ty, &operands))
            }
            None if usage.is_fixed() => value,
            _ => Value::Unknown,
        };
        frame.locals.insert(id, value);
    }

    /// `given` is a condition, and the truth that it has in the block.
    fn block(&mut self, frame: &mut Frame<'a>, block: &[Stmt], given: Option<(TermId, bool)>) {
        let mark = self.terms.mark();
        given.into_iter().for_each(|(condition, truth)| self.terms.assume(condition, truth));
        for stmt in block {
            self.work += 1;
            if !self.is_spent() {
                self.stmt(frame, stmt);
            }
        }
        self.terms.forget(mark);
    }

    fn stmt(&mut self, frame: &mut Frame<'a>, stmt: &Stmt) {
        match stmt {
            Stmt::Let(id, Some(value)) => {
                let value = self.value(frame, value);
                self.define(frame, *id, value);
            }
            Stmt::Return(Some(value)) => {
                let value = self.value(frame, value);
                frame.results.push(value);
            }
            Stmt::Check(condition, site, _) => {
                let condition = self.term(frame, condition);
                self.goal(*site, condition);
                self.terms.assume(condition, true);
            }
            Stmt::If(condition, yes, no) => {
                let condition = self.term(frame, condition);
                self.block(frame, yes, Some((condition, true)));
                self.block(frame, no, Some((condition, false)));
                for (arm, truth) in [(yes, false), (no, true)] {
                    if arm.last().is_some_and(Stmt::diverges) {
                        self.terms.assume(condition, truth);
                    }
                }
            }
            Stmt::Loop(repeated) => self.repetition(frame, repeated),
            _ => {
                // A call with checks in it stands alone.
                if let Some(value) = stmt.standalone() {
                    self.value(frame, value);
                }
                stmt.blocks().into_iter().for_each(|inner| self.block(frame, inner, None));
            }
        }
    }

    fn goal(&mut self, site: SiteId, condition: TermId) {
        let step = self.terms.bound(condition);
        match self.goals.iter_mut().find(|goal| goal.site == site) {
            Some(goal) => goal.conditions.push(step),
            None => self.goals.push(Goal { site, conditions: vec![step] }),
        }
    }

    fn repetition(&mut self, frame: &mut Frame<'a>, repeated: &Loop) {
        if let Some(counter) = &repeated.counter {
            let value = self.counter(frame, repeated).map_or(Value::Unknown, Value::Term);
            self.define(frame, counter.local, value);
        }
        let given =
            repeated.condition.as_ref().map(|condition| (self.term(frame, condition), true));
        self.block(frame, &repeated.body, given);
    }

    /// The counter's value in the body, if it moves one way towards a limit.
    fn counter(&mut self, frame: &mut Frame<'a>, repeated: &Loop) -> Option<TermId> {
        let counter =
            repeated.counter.as_ref().filter(|counter| frame.usage[counter.local.0].is_fixed())?;
        let ExprKind::Binary(test, _, tested, end) = &repeated.condition.as_ref()?.kind else {
            return None;
        };
        let (change, changed, step) = match &counter.next.kind {
            ExprKind::Binary(op, _, changed, step) => (*op, &**changed, &**step),
            ExprKind::Math(Math::SaturatingAdd, args) => (BinaryOp::Add, &args[0], &args[1]),
            _ => return None,
        };
        let op = match (change, test) {
            _ if [&**tested, changed].map(Expr::as_local) != [Some(counter.local); 2] => {
                return None;
            }
            (BinaryOp::Add, BinaryOp::Lt) => Op::Rising(1),
            (BinaryOp::Add, BinaryOp::Le) => Op::Rising(0),
            (BinaryOp::Sub, BinaryOp::Gt) => Op::Falling(1),
            (BinaryOp::Sub, BinaryOp::Ge) => Op::Falling(0),
            _ => return None,
        };
        let ty = integer(&tested.ty)?;
        let operands = [&counter.start, step, end].map(|part| {
            let term = self.term(frame, part);
            self.terms.bound(term)
        });
        let step = self.terms.steps.add(op, ty, &operands);
        Some(self.terms.within(step, ty))
    }

    /// `expr` is an integer or a truth value.
    fn term(&mut self, frame: &mut Frame<'a>, expr: &Expr) -> TermId {
        let value = self.value(frame, expr);
        self.as_term(value, expr.scalar())
    }

    fn as_term(&mut self, value: Value, ty: Scalar) -> TermId {
        match value {
            Value::Term(term) => term,
            Value::Changing(step) => self.terms.within(step, ty),
            Value::Argument { param, offset } => {
                let step = self
                    .terms
                    .steps
                    .input(Input::Argument { param, offset, size: ty.size() as usize }, ty);
                self.terms.add(Kind::Exact(step), ty)
            }
            _ => self.terms.unknown(ty),
        }
    }

    fn value(&mut self, frame: &mut Frame<'a>, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Local(id) => frame.locals.get(id).cloned().unwrap_or(Value::Unknown),
            ExprKind::Call(id, args) => {
                let args = args.iter().map(|arg| self.value(frame, arg)).collect();
                self.call(id.0, args)
            }
            ExprKind::Construct(members) if matches!(&expr.ty, Type::Struct(record) if !record.is_union) =>
            {
                // One level is kept, as nested values could double in size at every step.
                let member = |member: &Expr| match integer(&member.ty) {
                    Some(_) => Value::Term(self.term(frame, member)),
                    None => Value::Unknown,
                };
                Value::Members(members.iter().map(member).collect())
            }
            ExprKind::Member(base, at) => match (self.value(frame, base), base.ty.member(*at)) {
                (Value::Members(mut members), _) => members.swap_remove(*at),
                (Value::Argument { param, offset }, Some((_, inner))) => {
                    Value::Argument { param, offset: offset + inner as usize }
                }
                _ => Value::Unknown,
            },
            _ => self.operation(frame, expr).map_or(Value::Unknown, Value::Term),
        }
    }

    fn operation(&mut self, frame: &mut Frame<'a>, expr: &Expr) -> Option<TermId> {
        let ty = integer(&expr.ty)?;
        let mut of = |operand: &Expr| integer(&operand.ty).map(|_| self.term(frame, operand));
        let kind = match &expr.kind {
            ExprKind::Literal(bits, _) => return Some(self.terms.constant(ty.integer(*bits), ty)),
            ExprKind::Builtin(builtin) => Kind::Builtin(*builtin),
            ExprKind::Binary(op, _, a, b) => Kind::Binary(*op, of(a)?, of(b)?),
            ExprKind::Unary(UnaryOp::Neg, _, a) => {
                Kind::Binary(BinaryOp::Sub, of(&Expr::number(ty, 0))?, of(a)?)
            }
            ExprKind::Convert(_, a) if ty != Scalar::Bool => Kind::Convert(of(a)?),
            ExprKind::Select(condition, a, b) => Kind::Select(of(condition)?, of(a)?, of(b)?),
            ExprKind::Math(function, args) if args[0].ty == expr.ty => {
                Kind::Math(*function, of(args.first()?)?, of(args.last()?)?)
            }
            _ => return None,
        };
        Some(self.terms.add(kind, ty))
    }
}
