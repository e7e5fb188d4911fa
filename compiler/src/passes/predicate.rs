//! Makes every thread reach every collective that others of its block or warp reach.
//!
//! Where threads disagree on a branch or a jump that would skip a collective, none skips it. Each
//! has a flag, `active`, and sits out the other statements while the flag is clear. This one
//! rewrite serves early returns, failed checks, divergent loops and emulated warps. Code in which
//! threads agree is left as it is.

use std::collections::{HashMap, HashSet};

use super::uniformity::{Level, Rules, Target, Uniformity, is_harmless, is_short};
use super::{checks, tidy};
use crate::ir::{
    BinaryOp, Block, Effects, Expr, ExprKind, Function, Label, LocalId, Loop, Module, Scalar, Stmt,
    Type, WarpOp, walk_exprs, walk_exprs_mut,
};
use crate::target::Dialect;

/// What the callers of a function with collectives pass to it.
#[derive(Clone, Default)]
struct Calls {
    levels: Vec<Level>,
    /// Some caller has threads that sit out, so the function takes `active` as a last parameter.
    masked: bool,
}

pub(super) fn apply(module: &mut Module, dialect: Dialect) {
    let effects = Effects::of_module(module);
    let mut calls = vec![Calls::default(); effects.len()];
    // Callers come first, because they decide what their callees can count on.
    for (at, function) in module.functions.iter_mut().enumerate().rev() {
        if effects[at].is_collective() {
            let rules = Rules { callees: &effects, dialect, is_kernel: at + 1 == effects.len() };
            rewrite(function, rules, calls[at].clone(), &mut calls);
        }
    }
    for function in &mut module.functions {
        walk_exprs_mut(&mut function.body, &mut |expr| {
            if let ExprKind::Call(id, args) = &mut expr.kind
                && effects[id.0].is_collective()
                && !calls[id.0].masked
            {
                args.pop();
            }
        });
    }
}

fn rewrite(function: &mut Function, rules: Rules<'_>, own: Calls, calls: &mut [Calls]) {
    let mut body = std::mem::take(&mut function.body);
    open_switches(function, &mut body, rules);
    function.body = body;
    let uniformity = Uniformity::of(function, rules, &own.levels, own.masked);

    let next_label = function.unused_label();
    let mut body = std::mem::take(&mut function.body);
    let (active_id, active) = function.add_local("active", Scalar::Bool.into());
    let result = (function.result != Type::Void)
        .then(|| function.add_local("result", function.result.clone()));
    let tail = body.split_off(rules.in_step(&body));
    let mut rewriter = Rewriter {
        function,
        rules,
        uniformity,
        calls,
        active,
        result: result.as_ref().map(|(_, place)| place.clone()),
        waiting: HashMap::new(),
        some_sit_out: own.masked,
        next_label,
    };
    let mut out = rewriter.block_before(body, &tail);
    // No collective follows, so threads may leave as they please.
    if rewriter.some_sit_out {
        out.extend((!tail.is_empty()).then(|| Stmt::when(rewriter.active.clone(), tail)));
        out.extend(result.as_ref().map(|(_, place)| Stmt::Return(Some(place.clone()))));
    } else {
        out.extend(tail);
    }

    let mut used = HashSet::new();
    walk_exprs(&out, &mut |expr| used.extend(expr.as_local()));
    if let Some((id, place)) = result.filter(|(id, _)| used.contains(id)) {
        out.insert(0, Stmt::Let(id, Some(Expr::zero(&place.ty))));
    }
    if own.masked {
        function.params.push(active_id);
    } else if used.contains(&active_id) {
        out.insert(0, Stmt::Let(active_id, Some(Expr::truth(true))));
    }
    function.body = out;
}

/// Turns each `switch` that holds a collective into `if`s.
fn open_switches(function: &mut Function, block: &mut Block, rules: Rules<'_>) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| open_switches(function, inner, rules));
        let is_collective = rules.need_of(&stmt) < Level::Thread;
        match stmt {
            Stmt::Switch(value, cases, default) if is_collective => {
                let (id, chosen) = function.add_local("choice", value.ty.clone());
                block.push(Stmt::Let(id, Some(value)));
                block.extend(cases.into_iter().rev().fold(default, |otherwise, case| {
                    let tests = case.values.iter().map(|&bits| {
                        chosen.clone().binary(BinaryOp::Eq, Expr::literal(chosen.scalar(), bits))
                    });
                    vec![Stmt::If(tests.fold(Expr::truth(false), Expr::or), case.body, otherwise)]
                }));
            }
            other => block.push(other),
        }
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    rules: Rules<'a>,
    uniformity: Uniformity,
    calls: &'a mut [Calls],
    active: Expr,
    /// Where a thread leaves its result while it sits out the rest of the function.
    result: Option<Expr>,
    /// For each enclosing target, the flag of the threads that sit out until it.
    waiting: HashMap<Target, Expr>,
    /// Whether `active` may be clear at this point.
    some_sit_out: bool,
    next_label: usize,
}

impl Rewriter<'_> {
    fn block(&mut self, block: Block) -> Block {
        self.block_before(block, &[])
    }

    /// `tail` will follow in the same scope.
    fn block_before(&mut self, block: Block, tail: &[Stmt]) -> Block {
        let mut last_use = HashMap::new();
        for (at, stmt) in block.iter().chain(tail).enumerate() {
            walk_exprs(std::slice::from_ref(stmt), &mut |expr| {
                last_use.extend(expr.as_local().map(|id| (id, at)))
            });
        }
        let (mut out, mut run) = (Block::new(), Block::new());
        let end = block.len();
        for (at, stmt) in block.into_iter().enumerate() {
            let is_plain = !self.some_sit_out && run.is_empty() && !self.masks(&stmt);
            if self.rules.need_of(&stmt) == Level::Thread && !self.is_for_all(&stmt) {
                if is_plain {
                    out.push(stmt)
                } else {
                    run.push(stmt)
                }
                continue;
            }
            self.run(std::mem::take(&mut run), &mut out, |id| {
                last_use.get(&id).is_some_and(|&last| last >= at)
            });
            self.for_all(stmt, &mut out);
        }
        self.run(run, &mut out, |id| last_use.get(&id).is_some_and(|&last| last >= end));
        out
    }

    /// Whether a statement without collectives keeps uniform state, which all threads must do.
    fn is_for_all(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(id, _) => self.uniformity.level(&self.function.local(*id)) < Level::Thread,
            Stmt::Assign(place, _) => {
                place.as_local().is_some() && self.uniformity.level(place) < Level::Thread
            }
            Stmt::If(condition, yes, no) => {
                let mut arms = yes.iter().chain(no);
                self.uniformity.is_branch(condition, Level::Thread)
                    && arms.any(|inner| !matches!(inner, Stmt::Let(..)) && self.is_for_all(inner))
            }
            _ => Target::of(stmt).is_some() && !self.rules.is_exit(stmt) && !self.masks(stmt),
        }
    }

    fn is_masking_jump(&self, stmt: &Stmt) -> bool {
        !self.rules.is_exit(stmt)
            && Target::of(stmt).is_some_and(|target| self.uniformity.is_masked(target))
    }

    /// Whether threads may come out of the statement sitting out.
    fn masks(&self, stmt: &Stmt) -> bool {
        let is_outer =
            |target: Target| target == Target::Caller || self.waiting.contains_key(&target);
        stmt.any(&|inner| self.is_masking_jump(inner) && Target::of(inner).is_some_and(is_outer))
    }

    /// `active`, where it may be clear.
    fn mask(&self) -> Expr {
        if self.some_sit_out { self.active.clone() } else { Expr::truth(true) }
    }

    fn set_active(&self, value: Expr) -> Stmt {
        Stmt::Assign(self.active.clone(), value)
    }

    /// Adds statements that only active threads run.
    fn run(&mut self, run: Block, out: &mut Block, is_used_later: impl Fn(LocalId) -> bool) {
        let label = Label { id: self.next_label, name: "work".to_owned() };
        self.next_label += 1;
        let masks = run.iter().any(|stmt| self.masks(stmt));
        let mut inside = Block::new();
        for stmt in run {
            match stmt {
                Stmt::Let(id, value) if is_used_later(id) => {
                    let place = self.function.local(id);
                    // Threads that sit out may pass it to a collective, so it needs some value.
                    out.push(Stmt::Let(id, (!place.ty.is_array()).then(|| Expr::zero(&place.ty))));
                    inside.extend(value.map(|value| Stmt::Assign(place, value)));
                }
                other => inside.push(other),
            }
        }
        self.sit_out_instead(&mut inside, &label);
        let inside = tidy::labelled(label, inside);
        if self.some_sit_out && !inside.is_empty() {
            out.push(Stmt::when(self.active.clone(), inside));
        } else {
            out.extend(inside);
        }
        self.some_sit_out |= masks;
    }

    /// Replaces jumps out of a run by clearing `active` and going to the run's end.
    fn sit_out_instead(&self, block: &mut Block, end: &Label) {
        for mut stmt in std::mem::take(block) {
            if !self.is_masking_jump(&stmt) {
                stmt.blocks_mut().into_iter().for_each(|inner| self.sit_out_instead(inner, end));
                block.push(stmt);
                continue;
            }
            let flag = Target::of(&stmt).and_then(|target| self.waiting.get(&target));
            block.extend(flag.map(|flag| Stmt::Assign(flag.clone(), Expr::truth(true))));
            if let (Stmt::Return(Some(value)), Some(result)) = (stmt, &self.result) {
                block.push(Stmt::Assign(result.clone(), value));
            }
            block.extend([self.set_active(Expr::truth(false)), Stmt::Break(end.clone())]);
        }
    }

    /// Adds a statement that all threads go through.
    fn for_all(&mut self, stmt: Stmt, out: &mut Block) {
        let need = self.rules.need_of(&stmt);
        let some_sit_out_after = self.some_sit_out || self.masks(&stmt);
        match stmt {
            Stmt::If(condition, yes, no) if self.uniformity.is_branch(&condition, need) => {
                let before = self.some_sit_out;
                let yes = self.block(yes);
                self.some_sit_out = before;
                out.push(Stmt::If(condition, yes, self.block(no)));
            }
            Stmt::If(condition, yes, no) => self.both_arms(condition, yes, no, out),
            Stmt::Labelled(label, body) => self.until(Target::End(label.id), out, |this, out| {
                out.extend(tidy::labelled(label, this.block(body)));
            }),
            Stmt::Loop(repeated) => {
                self.until(Target::End(repeated.label.id), out, |this, out| {
                    this.repetition(*repeated, need, some_sit_out_after, out)
                });
            }
            Stmt::Let(id, None) => {
                out.push(Stmt::Let(id, Some(Expr::zero(&self.function.locals[id.0].ty))))
            }
            _ if need == Level::Thread => out.push(stmt),
            Stmt::Let(id, Some(value)) => out.push(Stmt::Let(id, Some(self.collective(value)))),
            Stmt::Eval(value) => out.push(Stmt::Eval(self.collective(value))),
            Stmt::Assign(place, value) => {
                let value = self.collective(value);
                let value = self.function.declare("value", value, out);
                self.run(vec![Stmt::Assign(place, value)], out, |_| false);
            }
            _ => out.push(stmt),
        }
        self.some_sit_out = some_sit_out_after;
    }

    /// Adds what `inside` makes, then wakes the threads that sat out until the target.
    fn until(
        &mut self,
        target: Target,
        out: &mut Block,
        inside: impl FnOnce(&mut Self, &mut Block),
    ) {
        if !self.uniformity.is_masked(target) {
            return inside(self, out);
        }
        let name = if matches!(target, Target::Next(_)) { "continued" } else { "finished" };
        let flag = self.function.declare(name, Expr::truth(false), out);
        self.waiting.insert(target, flag.clone());
        inside(self, out);
        self.waiting.remove(&target);
        out.push(self.set_active(self.active.clone().or(flag)));
    }

    /// Tells a collective who takes part, and keeps the others from evaluating its operands.
    fn collective(&mut self, mut value: Expr) -> Expr {
        let mask = self.mask();
        if let ExprKind::Call(id, args) = &mut value.kind {
            let calls = &mut self.calls[id.0];
            calls.masked |= self.some_sit_out;
            calls.levels.resize(args.len(), Level::Block);
            for (level, arg) in calls.levels.iter_mut().zip(&*args) {
                *level = self.uniformity.level(arg).max(*level);
            }
            args.push(mask);
        } else if let Some(vote) = value.operands_mut().into_iter().next() {
            *vote = mask.and(vote.clone());
        }
        let votes = usize::from(value.is_effect());
        for operand in value.operands_mut().into_iter().skip(votes) {
            if self.some_sit_out && !is_harmless(operand) {
                *operand = self.active.clone().select(operand.clone(), Expr::zero(&operand.ty));
            }
        }
        value
    }

    /// Declares whether any thread of the block or the warp is active.
    fn any_active(&mut self, need: Level, out: &mut Block) -> Expr {
        let kind = match need {
            Level::Warp => ExprKind::Warp(WarpOp::Ballot, vec![self.active.clone()]),
            _ => ExprKind::BlockCount(Box::new(self.active.clone())),
        };
        self.function.declare("remaining", Expr::new(kind, Scalar::U32), out).with(BinaryOp::Ne, 0)
    }

    /// Runs both arms of a branch on which threads disagree, one after the other.
    fn both_arms(&mut self, condition: Expr, yes: Block, no: Block, out: &mut Block) {
        let mask = self.mask();
        let taken = self.function.declare("taken", mask.clone().and(condition), out);
        let others = self.function.declare("others", mask.and(taken.clone().negated()), out);
        self.arm(taken, yes, out);
        let mut rejoining = others;
        if !no.is_empty() {
            let done = self.function.declare("done", self.active.clone(), out);
            self.arm(rejoining, no, out);
            rejoining = done;
        }
        out.push(self.set_active(self.active.clone().or(rejoining)));
    }

    fn arm(&mut self, takers: Expr, arm: Block, out: &mut Block) {
        out.push(self.set_active(takers));
        self.some_sit_out = true;
        let need = self.rules.need(&arm);
        let is_long = |stmt: &Stmt| {
            matches!(stmt, Stmt::Loop(_))
                || matches!(stmt.standalone().map(|value| &value.kind), Some(ExprKind::Call(..)))
        };
        let worth_skipping = need == Level::Warp
            || need == Level::Block && arm.iter().any(|stmt| stmt.any(&is_long));
        let arm = self.block(arm);
        if worth_skipping && self.rules.may_skip() {
            let any = self.any_active(need, out);
            out.push(Stmt::when(any, arm));
        } else {
            out.extend(arm);
        }
    }

    fn repetition(&mut self, mut repeated: Loop, need: Level, some_sit_out: bool, out: &mut Block) {
        let leave = Stmt::Break(repeated.label.clone());
        let (is_ragged, is_short) = (self.uniformity.is_ragged(&repeated), is_short(&repeated));
        let (mut head, mut foot) = (Block::new(), Block::new());

        // A counter that differs between threads advances only in those that are active.
        let own_counter = repeated.counter.take_if(|counter| {
            self.uniformity.level(&self.function.local(counter.local)) == Level::Thread
        });
        if let Some(counter) = own_counter {
            self.run(vec![Stmt::Let(counter.local, Some(counter.start))], out, |_| true);
            foot.push(Stmt::Assign(self.function.local(counter.local), counter.next));
        }
        self.some_sit_out = some_sit_out || is_ragged;
        if let Some(condition) = repeated
            .condition
            .take_if(|_| self.uniformity.is_masked(Target::End(repeated.label.id)))
        {
            self.run(vec![Stmt::when(condition.negated(), vec![leave.clone()])], &mut head, |_| {
                false
            });
        }
        let mut last_vote = Block::new();
        if is_ragged {
            let vote = if self.rules.may_skip() { &mut head } else { &mut last_vote };
            let any = self.any_active(need, vote);
            vote.push(Stmt::when(any.negated(), vec![leave]));
        } else if some_sit_out && !is_short {
            // The loop ends by itself, but that may take for ever once nobody is left to fail in it.
            let (declare, count, is_due) = checks::poll(self.function);
            let mut look = Block::new();
            let any = self.any_active(need, &mut look);
            look.push(Stmt::when(any.negated(), vec![leave]));
            out.push(declare);
            head.extend([count, Stmt::when(is_due, look)]);
        }

        let mut body = std::mem::take(&mut repeated.body);
        let round = Label { id: self.next_label, name: "round".to_owned() };
        self.next_label += 1;
        let next = Target::Next(repeated.label.id);
        self.until(next, &mut head, |this, head| {
            body = this.block(body);
            if !foot.is_empty() {
                retarget(&mut body, &Stmt::Continue(repeated.label.clone()), &round);
            }
            head.extend(tidy::labelled(round, body));
        });
        self.run(foot, &mut head, |_| false);
        repeated.body = [head, last_vote].concat();
        out.push(Stmt::Loop(Box::new(repeated)));
    }
}

fn retarget(block: &mut Block, jump: &Stmt, label: &Label) {
    for stmt in block {
        if stmt == jump {
            *stmt = Stmt::Break(label.clone());
        }
        stmt.blocks_mut().into_iter().for_each(|inner| retarget(inner, jump, label));
    }
}
