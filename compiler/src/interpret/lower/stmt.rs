//! Statements: as jumps where a thread is on its own, and as a plan where threads meet.

use super::super::code::{Counter, Exit, Home, Node, Op, Plan};
use super::{Lowerer, is_scalar};
use crate::ir::{Effects, Expr, ExprKind, Label, LocalId, Loop, SiteId, Stmt};

/// Where `break` and `continue` lead, in that order.
pub enum Target {
    /// The jumps that are yet to land.
    Jumps([Vec<Counter>; 2]),
    Exits([Exit; 2]),
}

impl Lowerer<'_> {
    /// Statements that hold no collective.
    pub(super) fn alone(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.frame.used = 0;
        match stmt {
            Stmt::Let(id, Some(value)) => self.set(*id, value),
            Stmt::Let(id, None) => self.clear(self.frame.homes[id.0]),
            Stmt::Assign(place, value) => match place.as_local() {
                Some(id) => self.set(id, value),
                None => {
                    let value = self.operand(value);
                    self.put(place, value);
                }
            },
            Stmt::Eval(value) => _ = self.operand(value),
            Stmt::If(condition, yes, no) => {
                let mut skip = self.jump_when(false, condition, 0);
                self.alone(yes);
                if !no.is_empty() {
                    let end = self.emit(Op::Jump(0));
                    self.land(std::mem::replace(&mut skip, end));
                    self.alone(no);
                }
                self.land(skip);
            }
            Stmt::Switch(value, cases, default) => {
                let (value, table) = (self.value(value), self.code.tables.len());
                self.code.tables.push(Vec::new());
                self.emit(Op::Switch { value, table: table as u32 });
                self.alone(default);
                let mut ends = Vec::new();
                for case in cases {
                    ends.push(self.emit(Op::Jump(0)));
                    let here = self.here();
                    self.code.tables[table].extend(case.values.iter().map(|&bits| (bits, here)));
                    self.alone(&case.body);
                }
                self.code.tables[table].sort_unstable();
                ends.into_iter().for_each(|end| self.land(end));
            }
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Labelled(label, body) => {
                let [breaks, _] = self.labelled(label, body);
                breaks.into_iter().for_each(|jump| self.land(jump));
            }
            Stmt::Break(label) => self.jump(label, 0),
            Stmt::Continue(label) => self.jump(label, 1),
            Stmt::Return(value) => {
                if let Some((value, home)) = value.as_ref().zip(self.frame.result) {
                    self.assign(home, value);
                }
                self.leave_function();
            }
            Stmt::Check(condition, site, values) if self.checked => {
                let skip = self.jump_when(true, condition, 0);
                let entry = Some(self.entry(*site, values));
                self.emit(Op::Fail { entry });
                self.land(skip);
            }
            Stmt::Check(condition, ..) if condition.as_integer() == Some(0) => {
                self.leave_function()
            }
            Stmt::Print(site, values) => {
                let entry = self.entry(*site, values);
                self.emit(Op::Print { entry });
            }
            Stmt::Fail(..) | Stmt::Abandon => _ = self.emit(Op::Fail { entry: None }),
            Stmt::Fence => _ = self.emit(Op::Fence),
            Stmt::Check(..) | Stmt::Barrier(_) => {}
        }
    }

    fn set(&mut self, id: LocalId, value: &Expr) {
        self.assign(self.frame.homes[id.0], value);
    }

    pub(super) fn clear(&mut self, home: Home) {
        let op = match home {
            Home::Register(to) => Op::Move { to, from: self.constant(0) },
            Home::Slot(slot) => {
                let range = &self.code.slots[slot].range;
                Op::Clear { start: range.start, end: range.end }
            }
        };
        self.emit(op);
    }

    fn leave_function(&mut self) {
        self.emit(self.frame.exit.map_or(Op::Return, Op::Leave));
    }

    fn entry(&mut self, site: SiteId, values: &[Expr]) -> u32 {
        let values = values.iter().map(|value| self.value(value)).collect();
        self.code.entries.push((site, values));
        self.code.entries.len() as u32 - 1
    }

    fn jump(&mut self, label: &Label, which: usize) {
        let here = self.here();
        let op = match self.frame.labels.get_mut(&label.id) {
            Some(Target::Exits(exits)) => Op::Leave(exits[which]),
            Some(Target::Jumps(jumps)) => {
                jumps[which].push(here);
                Op::Jump(0)
            }
            None => unreachable!("validation checks that the label is around the jump"),
        };
        self.emit(op);
    }

    /// Returns the jumps to the label.
    fn labelled(&mut self, label: &Label, body: &[Stmt]) -> [Vec<Counter>; 2] {
        self.frame.labels.insert(label.id, Target::Jumps(Default::default()));
        self.alone(body);
        match self.frame.labels.remove(&label.id) {
            Some(Target::Jumps(jumps)) => jumps,
            _ => Default::default(),
        }
    }

    fn repeat(&mut self, Loop { label, counter, condition, body, .. }: &Loop) {
        counter.iter().for_each(|counter| self.set(counter.local, &counter.start));
        // With the test at the end, a round takes one jump.
        let (to_test, head) = (condition.is_some().then(|| self.emit(Op::Jump(0))), self.here());
        let [breaks, continues] = self.labelled(label, body);
        continues.into_iter().for_each(|jump| self.land(jump));
        counter.iter().for_each(|counter| self.set(counter.local, &counter.next));
        to_test.into_iter().for_each(|jump| self.land(jump));
        match condition {
            Some(condition) => self.jump_when(true, condition, head),
            None => self.emit(Op::Jump(head)),
        };
        breaks.into_iter().for_each(|jump| self.land(jump));
    }

    /// Statements of a function that has a plan.
    pub(super) fn together(&mut self, block: &[Stmt], plan: &mut Plan) {
        for stmt in block {
            match Effects::of_stmt(stmt, &self.effects).is_collective() {
                true => self.collective(stmt, plan),
                false => self.statement(stmt),
            }
        }
    }

    fn exits(&mut self, label: &Label) -> [Exit; 2] {
        self.last_exit += 2;
        let exits = [self.last_exit - 1, self.last_exit];
        self.frame.labels.insert(label.id, Target::Exits(exits));
        exits
    }

    fn collective(&mut self, stmt: &Stmt, plan: &mut Plan) {
        self.frame.used = 0;
        let node = match stmt {
            Stmt::If(value, ..) | Stmt::Switch(value, ..) => {
                let value = self.value(value);
                self.end_run(plan);
                let cases = match stmt {
                    Stmt::Switch(_, all, _) => {
                        Some(all.iter().map(|it| it.values.clone()).collect())
                    }
                    _ => None,
                };
                let arms = stmt.blocks().into_iter();
                let arms = arms.map(|arm| self.plan(|this, plan| this.together(arm, plan)));
                Node::Branch { value, cases, arms: arms.collect() }
            }
            Stmt::Loop(repeated) => self.repeat_together(repeated, plan),
            Stmt::Labelled(label, body) => {
                self.end_run(plan);
                let [leave, _] = self.exits(label);
                Node::Labelled(leave, self.plan(|this, plan| this.together(body, plan)))
            }
            Stmt::Barrier(line) => {
                self.end_run(plan);
                Node::Barrier { count: None, line: *line }
            }
            _ => return self.standalone(stmt, plan),
        };
        plan.push(node);
    }

    fn repeat_together(&mut self, repeated: &Loop, plan: &mut Plan) -> Node {
        let Loop { label, counter, condition, body, .. } = repeated;
        counter.iter().for_each(|counter| self.set(counter.local, &counter.start));
        self.end_run(plan);
        let [leave, again] = self.exits(label);
        let round = self.plan(|this, plan| {
            if let Some(condition) = condition {
                let stay = this.jump_when(true, condition, 0);
                this.emit(Op::Leave(leave));
                this.land(stay);
            }
            this.together(body, plan);
        });
        let step = self.plan(|this, _| counter.iter().for_each(|it| this.set(it.local, &it.next)));
        Node::Loop { leave, again, round, step }
    }

    /// A statement whose value is a collective, or a call that holds one.
    fn standalone(&mut self, stmt: &Stmt, plan: &mut Plan) {
        let Some(value) = stmt.standalone() else { return };
        let (to, line) = (self.temporary(), value.line);
        let (node, result) = match &value.kind {
            ExprKind::Call(id, args) => (Node::Call(id.0, line), self.pass(*id, args).result),
            ExprKind::Warp(op, args) => {
                let args = self.operands(args);
                (Node::Warp { to, args, op: *op, ty: value.scalar(), line }, Home::Register(to))
            }
            _ => {
                let vote = self.value(value.operands()[0]);
                (Node::Barrier { count: Some([vote, to]), line }, Home::Register(to))
            }
        };
        self.end_run(plan);
        plan.push(node);
        let target = match stmt {
            Stmt::Let(id, _) => Some(*id),
            Stmt::Assign(place, _) => place.as_local(),
            _ => None,
        };
        if let Some(id) = target {
            debug_assert!(is_scalar(&value.ty) == matches!(result, Home::Register(_)));
            let result = self.held(result, &value.ty);
            self.deliver(self.frame.homes[id.0], &value.ty, result);
        }
    }
}
