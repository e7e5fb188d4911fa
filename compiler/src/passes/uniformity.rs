//! Finds which values and jumps are the same for all threads of a block, or of a warp.
//!
//! The analysis describes the function as [`predicate`](super::predicate) will run it: every
//! thread stays in step through the collectives, and one that has left sits out the other
//! statements. A *uniform* variable is one that all threads go on computing, those that sit out
//! included. So its value may come only from operations that are safe for any thread.

use std::collections::{HashMap, HashSet};

use crate::ir::{BinaryOp, Builtin, Effects, Expr, ExprKind, Function, Loop, Stmt, Usage, WarpOp};
use crate::target::{Dialect, Warps};

/// The largest group of threads that agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Block,
    Warp,
    Thread,
}

/// Where a jump goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// Past the loop or labelled block with this label.
    End(usize),
    /// To the next round of the loop with this label.
    Next(usize),
    Caller,
}

impl Target {
    pub fn of(stmt: &Stmt) -> Option<Self> {
        match stmt {
            Stmt::Break(label) => Some(Self::End(label.id)),
            Stmt::Continue(label) => Some(Self::Next(label.id)),
            Stmt::Return(_) | Stmt::Abandon => Some(Self::Caller),
            _ => None,
        }
    }
}

/// What the analysis and the rewrite both need to know.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub callees: &'a [Effects],
    pub dialect: Dialect,
    pub is_kernel: bool,
}

impl Rules<'_> {
    /// The threads that must run these statements together.
    pub fn need(&self, block: &[Stmt]) -> Level {
        let effects = Effects::of(block, self.callees);
        match (effects.barriers, effects.warp_ops) {
            (false, false) => Level::Thread,
            (false, true) if self.dialect.warps() != Warps::LocalMemory => Level::Warp,
            _ => Level::Block,
        }
    }

    pub fn need_of(&self, stmt: &Stmt) -> Level {
        self.need(std::slice::from_ref(stmt))
    }

    /// Whether threads that agree may skip a collective together. If not, every path through the
    /// kernel passes every collective, and a loop that holds one is left only at its foot.
    pub fn may_skip(&self) -> bool {
        !matches!(self.dialect, Dialect::OpenCl(device) if !device.conditional_barriers)
    }

    /// Whether the statement ends the thread for good, which no other thread need know.
    pub fn is_exit(&self, stmt: &Stmt) -> bool {
        super::threads_can_exit(self.dialect)
            && (*stmt == Stmt::Abandon || self.is_kernel && *stmt == Stmt::Return(None))
    }

    /// How many of a function's statements come before the end of its last collective.
    pub fn in_step(&self, body: &[Stmt]) -> usize {
        body.iter().rposition(|stmt| self.need_of(stmt) < Level::Thread).map_or(0, |last| last + 1)
    }
}

/// Whether a thread that sits out may evaluate this: it reads no memory and cannot trap.
pub(super) fn is_harmless(expr: &Expr) -> bool {
    fn is_harmless_address(place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Index(base, index) if base.ty.is_array() => {
                is_harmless_address(base) && is_harmless(index)
            }
            ExprKind::Member(base, _) => is_harmless_address(base),
            _ => place.operands().into_iter().all(is_harmless),
        }
    }
    let is_safe_divisor = |divisor: &Expr| match divisor.kind {
        ExprKind::Builtin(Builtin::BlockDim(_) | Builtin::GridDim(_)) => true,
        _ => {
            divisor.scalar().is_float()
                || divisor.constant().is_some_and(|bits| divisor.scalar().integer(bits) > 0)
        }
    };
    match &expr.kind {
        ExprKind::AddressOf(place) => is_harmless_address(place),
        ExprKind::Global(_)
        | ExprKind::Deref(_)
        | ExprKind::Index(..)
        | ExprKind::Call(..)
        | ExprKind::Sample(..)
        | ExprKind::Ptx(..) => false,
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, _, divisor)
            if !is_safe_divisor(divisor) =>
        {
            false
        }
        _ => !expr.is_effect() && expr.operands().into_iter().all(is_harmless),
    }
}

/// Whether a loop counts between constants that are close enough for it to end soon.
pub(super) fn is_short(repeated: &Loop) -> bool {
    let (Some(counter), Some(Expr { kind: ExprKind::Binary(_, _, _, end), .. })) =
        (&repeated.counter, &repeated.condition)
    else {
        return false;
    };
    let value = |expr: &Expr| expr.constant().map(|bits| expr.scalar().integer(bits));
    value(&counter.start)
        .zip(value(end))
        .is_some_and(|(start, end)| (end - start).abs() <= super::checks::POLL_ROUNDS)
}

/// Whether a short loop is sure to have a first round.
fn is_entered(repeated: &Loop) -> bool {
    let (Some(counter), Some(mut condition)) = (&repeated.counter, repeated.condition.clone())
    else {
        return false;
    };
    condition.walk_mut(&mut |node| {
        if node.as_local() == Some(counter.local) {
            *node = counter.start.clone();
        }
    });
    is_short(repeated) && condition.constant() == Some(1)
}

/// The result of the analysis.
#[derive(Clone, PartialEq)]
pub(super) struct Uniformity {
    locals: Vec<Level>,
    /// How far threads agree on each target's jumps. At `Thread`, they sit out instead of jumping.
    jumps: HashMap<Target, Level>,
    /// The loops that threads leave at different times, other than by failing.
    ragged: HashSet<usize>,
    may_skip: bool,
}

impl Uniformity {
    /// `params` are the levels of the arguments. `masked` says that some threads enter sitting out.
    pub fn of(function: &Function, rules: Rules<'_>, params: &[Level], masked: bool) -> Self {
        let level = |usage: Usage| if usage.address_taken { Level::Thread } else { Level::Block };
        let mut locals: Vec<Level> = Usage::of(function).into_iter().map(level).collect();
        for (id, &level) in function.params.iter().zip(params) {
            locals[id.0] = locals[id.0].max(level);
        }
        let jumps = masked.then_some((Target::Caller, Level::Thread)).into_iter().collect();
        let body = &function.body[..rules.in_step(&function.body)];
        let mut analysis = Analysis {
            rules,
            found: Self { locals, jumps, ragged: HashSet::new(), may_skip: rules.may_skip() },
            frames: Vec::new(),
            depths: vec![1; function.locals.len()],
        };
        loop {
            let before = analysis.found.clone();
            analysis.within(Frame::Exit(Target::Caller, rules.need(body)), |analysis| {
                analysis.block(body)
            });
            if analysis.found == before {
                return before;
            }
        }
    }

    pub fn level(&self, expr: &Expr) -> Level {
        let is_whole_warps = |count: &Expr| count.constant().is_some_and(|count| count % 32 == 0);
        match &expr.kind {
            ExprKind::BlockCount(_) => Level::Block,
            ExprKind::Warp(WarpOp::Ballot, _) => Level::Warp,
            _ if !is_harmless(expr) => Level::Thread,
            ExprKind::Local(id) => self.locals.get(id.0).copied().unwrap_or(Level::Thread),
            ExprKind::Builtin(
                Builtin::BlockIdx(_) | Builtin::BlockDim(_) | Builtin::GridDim(_),
            ) => Level::Block,
            ExprKind::Builtin(_) | ExprKind::AddressOf(_) => Level::Thread,
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Lt | BinaryOp::Ge, _, rank, count)
                if rank.kind == ExprKind::Builtin(Builtin::ThreadRank) && is_whole_warps(count) =>
            {
                Level::Warp
            }
            _ => expr
                .operands()
                .into_iter()
                .map(|operand| self.level(operand))
                .max()
                .unwrap_or(Level::Block),
        }
    }

    /// Whether all threads can take this branch together, given who must run its arms together.
    pub fn is_branch(&self, condition: &Expr, need: Level) -> bool {
        self.level(condition) <= need.min(Level::Warp) && (self.may_skip || need == Level::Thread)
    }

    /// Whether threads sit out until they reach the target, instead of jumping to it.
    pub fn is_masked(&self, target: Target) -> bool {
        self.jumps.get(&target) == Some(&Level::Thread)
    }

    pub fn is_ragged(&self, repeated: &Loop) -> bool {
        self.ragged.contains(&repeated.label.id)
    }
}

/// A construct around the statement being analysed.
#[derive(Clone, Copy)]
enum Frame {
    /// A branch, and how far threads agree on it.
    Branch(Level),
    /// Something that a jump can leave, and the threads that must run it together.
    Exit(Target, Level),
}

struct Analysis<'a> {
    rules: Rules<'a>,
    found: Uniformity,
    frames: Vec<Frame>,
    /// How many frames surround each variable's declaration.
    depths: Vec<usize>,
}

impl Analysis<'_> {
    fn within(&mut self, frame: Frame, analyse: impl FnOnce(&mut Self)) {
        self.frames.push(frame);
        analyse(self);
        self.frames.pop();
    }

    /// How far the threads that were together at `depth` agree on reaching this point.
    fn control(&self, depth: usize) -> Level {
        let level = |frame: &Frame| match *frame {
            Frame::Branch(level) => level,
            Frame::Exit(_, Level::Thread) => Level::Thread,
            Frame::Exit(target, _) => {
                self.found.jumps.get(&target).copied().unwrap_or(Level::Block)
            }
        };
        self.frames[depth..].iter().map(level).max().unwrap_or(Level::Block)
    }

    fn assign(&mut self, local: usize, value: Level) {
        let level = value.max(self.control(self.depths[local]));
        self.found.locals[local] = self.found.locals[local].max(level);
    }

    fn raise(&mut self, target: Target, level: Level) {
        let known = self.found.jumps.entry(target).or_insert(level);
        *known = level.max(*known);
    }

    fn jump(&mut self, target: Target, condition: Level, is_failure: bool) {
        let found = self.frames.iter().enumerate().find_map(|(depth, frame)| match *frame {
            Frame::Exit(own, need) if own == target => Some((depth, need)),
            _ => None,
        });
        let Some((depth, need)) = found.filter(|&(_, need)| need < Level::Thread) else { return };
        let level = condition.max(self.control(depth));
        if level <= need && !is_failure {
            return self.raise(target, level);
        }
        self.raise(target, Level::Thread);
        for frame in &self.frames[depth..] {
            if let (Frame::Exit(Target::End(label), _), false) = (frame, is_failure) {
                self.found.ragged.insert(*label);
            }
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Let(id, value) => {
                self.depths[id.0] = self.frames.len();
                self.assign(
                    id.0,
                    value.as_ref().map_or(Level::Block, |value| self.found.level(value)),
                );
            }
            Stmt::Assign(place, value) => {
                if let Some(id) = place.root() {
                    let is_plain = place.as_local().is_some() && !value.is_effect();
                    self.assign(
                        id.0,
                        if is_plain { self.found.level(value) } else { Level::Thread },
                    );
                }
            }
            Stmt::If(condition, yes, no) => {
                let is_branch = self.found.is_branch(condition, self.rules.need_of(stmt));
                let level = if is_branch { self.found.level(condition) } else { Level::Thread };
                self.within(Frame::Branch(level), |this| {
                    [yes, no].into_iter().for_each(|arm| this.block(arm))
                });
            }
            Stmt::Switch(..) => {
                self.within(Frame::Branch(Level::Thread), |this| {
                    stmt.blocks().into_iter().for_each(|case| this.block(case))
                });
            }
            Stmt::Labelled(label, body) => {
                self.within(Frame::Exit(Target::End(label.id), self.rules.need(body)), |this| {
                    this.block(body)
                });
            }
            Stmt::Loop(repeated) => self.repetition(repeated),
            _ if self.rules.is_exit(stmt) => {}
            _ => Target::of(stmt).into_iter().for_each(|target| {
                let level = if self.rules.may_skip() { Level::Block } else { Level::Thread };
                self.jump(target, level, *stmt == Stmt::Abandon);
            }),
        }
    }

    fn repetition(&mut self, repeated: &Loop) {
        let (need, end) = (self.rules.need(&repeated.body), Target::End(repeated.label.id));
        // A warp in which every thread sits out leaves the loop without the other warps.
        if need == Level::Warp && (!is_short(repeated) || self.found.is_ragged(repeated)) {
            self.raise(end, Level::Warp);
        }
        self.within(Frame::Exit(end, need), |this| {
            if let Some(counter) = &repeated.counter {
                this.depths[counter.local.0] = this.frames.len();
                this.assign(
                    counter.local.0,
                    this.found.level(&counter.start).max(this.found.level(&counter.next)),
                );
            }
            if !this.rules.may_skip() && !is_entered(repeated) {
                this.jump(end, Level::Thread, false);
            } else if let Some(condition) = &repeated.condition {
                this.jump(end, this.found.level(condition), false);
            }
            this.within(Frame::Exit(Target::Next(repeated.label.id), need), |this| {
                this.block(&repeated.body)
            });
        });
    }
}
