//! Branches, `while`, `loop`, labelled blocks and the jumps out of them.

use super::builder::{Builder, Flow, Stop};
use super::syntax::{Line, LoopBody, Node, Target, TargetId};
use super::value::Value;
use crate::ir::{Block, Counter, Expr, Label, LocalId, Loop, Span, Stmt};

/// Where several paths meet, each with a value.
#[derive(Default)]
pub(super) struct Join {
    /// The variables that hold the value, once a path has arrived.
    storage: Option<(Vec<LocalId>, Value)>,
}

/// A loop or a labelled block that is being lowered.
pub(super) struct Exit {
    label: Label,
    join: Join,
}

impl Builder<'_> {
    fn arrive(&mut self, join: &mut Join, value: Value) -> Flow<()> {
        let storage = match &join.storage {
            Some((_, storage)) => storage.clone(),
            None => {
                let shape = self.storable(value.clone())?;
                join.storage.insert(self.variables_like("result", &shape, true)).1.clone()
            }
        };
        self.store(storage, value)
    }

    /// Lowers one of the paths to a join.
    pub fn path(
        &mut self,
        join: &mut Join,
        lower: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Block> {
        let (block, _) = self.nested(|this| {
            let value = lower(this)?;
            this.arrive(join, value)
        })?;
        Ok(block)
    }

    /// Adds the statement that holds a join's paths.
    pub fn finish(&mut self, join: Join, stmt: Stmt) -> Flow<Value> {
        let declared = join.storage.iter().flat_map(|(ids, _)| ids);
        self.out.extend(declared.map(|&id| Stmt::Let(id, None)));
        self.out.push(stmt);
        join.storage.map(|(_, value)| value).ok_or(Stop::Diverged)
    }

    pub fn branch(
        &mut self,
        condition: Expr,
        yes: impl FnOnce(&mut Self) -> Flow<Value>,
        no: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut join = Join::default();
        let yes = self.path(&mut join, yes)?;
        let no = self.path(&mut join, no)?;
        self.finish(join, Stmt::If(condition, yes, no))
    }

    /// Lowers the inside of a loop or a labelled block.
    fn within(
        &mut self,
        target: Target,
        lower: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<(Exit, Block)> {
        let label = Label { id: target.id, name: target.name.to_owned() };
        self.exits.insert(target.id, Exit { label, join: Join::default() });
        let (block, _) = self.nested(lower)?;
        Ok((self.take_exit(target.id)?, block))
    }

    fn take_exit(&mut self, target: TargetId) -> Flow<Exit> {
        self.exits.remove(&target).map_or_else(|| self.refuse("this jump has no target"), Ok)
    }

    /// Hands a value to the end of a loop or a labelled block.
    fn deliver(&mut self, target: TargetId, value: Value) -> Flow<Label> {
        let mut exit = self.take_exit(target)?;
        self.arrive(&mut exit.join, value)?;
        let label = exit.label.clone();
        self.exits.insert(target, exit);
        Ok(label)
    }

    pub fn labelled(&mut self, target: Target, body: &Node) -> Flow<Value> {
        let (exit, block) = self.within(target, |this| {
            let value = this.lower(body)?;
            this.deliver(target.id, value).map(drop)
        })?;
        self.finish(exit.join, Stmt::Labelled(exit.label, block))
    }

    pub fn while_loop(&mut self, condition: Option<&Node>, body: &LoopBody) -> Flow<Value> {
        self.repeat(body, None, None, |this| {
            if let Some(condition) = condition {
                let condition = this.scalar(condition, body.line)?;
                let label = this.deliver(body.target.id, Value::UNIT)?;
                this.out.push(Stmt::when(condition.negated(), vec![Stmt::Break(label)]));
            }
            Ok(())
        })
    }

    /// Adds a loop. Each round runs `prologue`, then the body.
    pub fn repeat(
        &mut self,
        body: &LoopBody,
        counter: Option<Counter>,
        condition: Option<Expr>,
        prologue: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<Value> {
        let (mut exit, block) = self.within(body.target, |this| {
            prologue(this)?;
            this.lower(body.body).map(drop)
        })?;
        if condition.is_some() {
            self.arrive(&mut exit.join, Value::UNIT)?;
        }
        let span = Some(Span { line: body.line, ..self.function.span.clone() });
        let plain = Loop::new(exit.label, counter, condition, block);
        let repeated = Loop { unroll: body.unroll, pipelining: body.pipelining, span, ..plain };
        self.finish(exit.join, Stmt::Loop(Box::new(repeated)))
    }

    pub fn break_to(&mut self, target: TargetId, value: Option<&Node>, line: Line) -> Flow<Value> {
        let value = self.optional(value)?;
        self.line = line;
        let label = self.deliver(target, value)?;
        self.out.push(Stmt::Break(label));
        Err(Stop::Diverged)
    }

    pub fn continue_to(&mut self, target: TargetId) -> Flow<Value> {
        let exit = self.take_exit(target)?;
        self.out.push(Stmt::Continue(exit.label.clone()));
        self.exits.insert(target, exit);
        Err(Stop::Diverged)
    }
}
