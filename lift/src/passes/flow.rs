//! What rustc will find out about each variable: whether it has a value when it is read, whether it
//! changes, and whether a value goes unread.

use std::collections::HashMap;

use super::declare::is_placeholder;
use crate::tree::{Expr, Function, Header, Kind, Label, Op, Stmt, VarId};
use crate::types::Type;
use crate::visit;

/// Gives zero to each variable that may be read before it has a value, and to no other.
pub fn initialize(function: &mut Function) {
    let Function { body, variables, result, at, .. } = function;
    if result.is_some() && !visit::diverges(body) {
        let message = Some("the function ends without a value".into());
        body.push(Stmt::Do(Expr::new(Op::Macro("unreachable", message), [], Type::Void, *at)));
    }
    visit::each_block(body, &mut |block| {
        let end = (0..block.len()).find(|&it| visit::diverges(&block[it..=it]));
        let mut position = 0;
        block.retain(|stmt| {
            position += 1;
            stmt.is_note() || end.is_none_or(|end| position <= end + 1)
        });
    });
    variables.iter_mut().for_each(|variable| variable.is_written = false);
    visit::walk(body, &mut |expr| {
        expr.written().into_iter().for_each(|id| variables[id].is_written = true)
    });
    visit::each_block(body, &mut |block| {
        for position in (0..block.len()).rev() {
            let [Stmt::Do(Expr { op: Op::Let(id), args, at, .. }), rest @ ..] =
                &mut block[position..]
            else {
                continue;
            };
            let (id, variable) = (*id, &mut variables[*id]);
            if variable.kind == Kind::Shared || !args.first().is_none_or(is_placeholder) {
                continue;
            }
            let mut search =
                Search { id, is_read_early: false, is_set_twice: false, jumps: HashMap::new() };
            search.block(rest, State { is_surely_set: false, may_be_set: false });
            if search.is_read_early || !variable.is_written {
                if args.is_empty() {
                    args.push(
                        variable
                            .ty
                            .scalar()
                            .map_or(Expr::new(Op::Zero, [], variable.ty.clone(), *at), |ty| {
                                super::casts::zero(ty, *at)
                            }),
                    );
                }
                continue;
            }
            variable.is_written = search.is_set_twice;
            *args = Vec::from_iter(rest.first().and_then(|next| chosen(next, id)));
            if !args.is_empty() {
                block.remove(position + 1);
            }
        }
    });
}

/// The value of `if c { x = a } else { x = b }`.
fn chosen(stmt: &Stmt, id: VarId) -> Option<Expr> {
    match stmt {
        Stmt::Do(Expr { op: Op::Assign(None), args, .. }) if args[0].op == Op::Var(id) => {
            Some(args[1].clone())
        }
        Stmt::If(test, yes, no) if yes.len() == 1 && no.len() == 1 => {
            let (yes, no) = (chosen(&yes[0], id)?, chosen(&no[0], id)?);
            let ty = yes.ty.clone();
            Some(Expr::new(Op::Select, [test.clone(), yes, no], ty, test.at))
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct State {
    is_surely_set: bool,
    may_be_set: bool,
}

impl State {
    const UNREACHED: Self = Self { is_surely_set: true, may_be_set: false };

    fn join(self, other: Self) -> Self {
        Self {
            is_surely_set: self.is_surely_set && other.is_surely_set,
            may_be_set: self.may_be_set || other.may_be_set,
        }
    }
}

struct Search {
    id: VarId,
    is_read_early: bool,
    is_set_twice: bool,
    /// The states at each `break`, and at each `continue`.
    jumps: HashMap<(Label, bool), State>,
}

impl Search {
    fn block(&mut self, block: &[Stmt], state: State) -> State {
        block.iter().fold(state, |state, stmt| self.statement(stmt, state))
    }

    fn landing(&mut self, target: (Label, bool), state: State) -> State {
        self.jumps.remove(&target).map_or(state, |jump| jump.join(state))
    }

    fn read(&mut self, expr: &Expr, state: State) {
        self.is_read_early |= !state.is_surely_set && expr.mentions(self.id);
        self.is_set_twice |= expr.any(&|part| part.written().contains(&self.id));
    }

    fn statement(&mut self, stmt: &Stmt, state: State) -> State {
        if let Stmt::Do(Expr { op: Op::Assign(None), args, .. }) = stmt
            && args[0].op == Op::Var(self.id)
        {
            self.read(&args[1], state);
            self.is_set_twice |= state.may_be_set;
            return State { is_surely_set: true, may_be_set: true };
        }
        stmt.exprs().into_iter().for_each(|expr| self.read(expr, state));
        match stmt {
            Stmt::If(..) | Stmt::Match(..) => stmt
                .blocks()
                .into_iter()
                .map(|arm| self.block(arm, state))
                .fold(State::UNREACHED, State::join),
            Stmt::Labelled(label, _, body) => {
                let end = self.block(body, state);
                self.landing((*label, false), end)
            }
            Stmt::Loop(repeated) => {
                let end = self.block(&repeated.body, state);
                let end = self.landing((repeated.label, true), end);
                let end = self.block(&repeated.step, end);
                self.is_set_twice |=
                    end.may_be_set && stmt.any(&|it| it.written().contains(&self.id));
                let is_endless = matches!(repeated.header, Header::Forever);
                self.landing(
                    (repeated.label, false),
                    if is_endless { State::UNREACHED } else { state.join(end) },
                )
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let target = (*label, matches!(stmt, Stmt::Continue(_)));
                let joined = self.landing(target, state);
                self.jumps.insert(target, joined);
                State::UNREACHED
            }
            Stmt::Return(_) => State::UNREACHED,
            Stmt::Do(_) | Stmt::Note(_) => state,
        }
    }
}

fn reads(expr: &Expr, id: VarId) -> bool {
    match (&expr.op, &expr.args[..]) {
        (Op::Assign(_), [place, value]) if place.op == Op::Var(id) => reads(value, id),
        _ => expr.op == Op::Var(id) || expr.args.iter().any(|arg| reads(arg, id)),
    }
}

/// Whether anything but its own updates reads a variable.
pub fn is_read(block: &[Stmt], id: VarId) -> bool {
    block.iter().any(|stmt| {
        stmt.exprs().iter().any(|expr| reads(expr, id))
            || stmt.blocks().iter().any(|inner| is_read(inner, id))
    })
}

/// Whether some variable is given a value that nothing reads.
pub fn has_dead_store(function: &Function) -> bool {
    let is_dead = |id: VarId| {
        let mut liveness =
            Liveness { id, targets: HashMap::new(), turned: Vec::new(), is_dead: false };
        let is_live = liveness.block(&function.body, false);
        liveness.is_dead || !is_live && function.params.contains(&id)
    };
    let changing = function
        .variables
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_written && it.ty.element().is_none());
    changing.map(|(id, _)| id).any(|id| is_read(&function.body, id) && is_dead(id))
}

struct Liveness {
    id: VarId,
    /// Whether it is live where each `break` and `continue` lands.
    targets: HashMap<(Label, bool), bool>,
    /// The loops at whose start it has turned out to be live.
    turned: Vec<Label>,
    is_dead: bool,
}

impl Liveness {
    /// From whether the variable is live after a block, whether it is before.
    fn block(&mut self, block: &[Stmt], is_live: bool) -> bool {
        block.iter().rev().fold(is_live, |is_live, stmt| self.statement(stmt, is_live))
    }

    fn statement(&mut self, stmt: &Stmt, is_live: bool) -> bool {
        let id = self.id;
        let is_read_here = stmt.exprs().iter().any(|expr| expr.mentions(id));
        // An assignment in a test is not followed, and may hide an earlier value.
        let sets = |it: &Expr| it.op == Op::Assign(None) && it.args[0].op == Op::Var(id);
        self.is_dead |= stmt.exprs().iter().any(|it| it.args.iter().any(|part| part.any(&sets)));
        match stmt {
            Stmt::Do(Expr { op: Op::Let(own), args, .. }) if *own == id => {
                self.is_dead |= !is_live && !args.is_empty();
                false
            }
            Stmt::Do(expr @ Expr { op: Op::Assign(op), args, .. }) if expr.written() == [id] => {
                self.is_dead |= !is_live;
                args[1].mentions(id) || op.is_some() || args[0].as_var().is_none() && is_live
            }
            Stmt::If(..) | Stmt::Match(..) => stmt
                .blocks()
                .into_iter()
                .fold(is_read_here, |any, arm| self.block(arm, is_live) || any),
            Stmt::Labelled(label, _, body) => {
                self.targets.insert((*label, false), is_live);
                self.block(body, is_live)
            }
            Stmt::Loop(repeated) => {
                let leaves = is_live && !matches!(repeated.header, Header::Forever);
                let has_turned = self.turned.contains(&repeated.label);
                let (mut at_start, was_dead) = (is_read_here || leaves || has_turned, self.is_dead);
                loop {
                    self.is_dead = was_dead;
                    self.targets.insert((repeated.label, false), is_live);
                    let at_step = self.block(&repeated.step, at_start);
                    self.targets.insert((repeated.label, true), at_step);
                    if !self.block(&repeated.body, at_step)
                        || std::mem::replace(&mut at_start, true)
                    {
                        return at_start;
                    }
                    self.turned.push(repeated.label);
                }
            }
            Stmt::Break(label) => self.targets.get(&(*label, false)) == Some(&true),
            Stmt::Continue(label) => self.targets.get(&(*label, true)) == Some(&true),
            Stmt::Return(_) => is_read_here,
            Stmt::Do(_) | Stmt::Note(_) => is_live || is_read_here,
        }
    }
}
