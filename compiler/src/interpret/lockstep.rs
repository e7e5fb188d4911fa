//! A group of threads, running together through code that holds collectives.

use super::memory::Value;
use super::thread::{Jump, Step, Thread};
use super::{Machine, warp};
use crate::ir::{Effects, Expr, ExprKind, FunctionId, Loop, Stmt};

/// The ranks of the threads that are running, in order.
type Group = Vec<usize>;

/// A block's threads, and those of them that are on their way out of a statement.
struct Crew<'t> {
    threads: &'t mut [Thread],
    jumping: Vec<(usize, Jump)>,
}

impl Crew<'_> {
    /// Takes back into the group the threads that made this jump.
    fn land(&mut self, jump: Jump, group: &mut Group) {
        group.extend(self.jumping.extract_if(.., |(_, own)| *own == jump).map(|(rank, _)| rank));
        group.sort_unstable();
    }
}

impl Machine<'_> {
    pub fn run_block(&mut self, threads: &mut [Thread], args: &[Value]) -> Step<()> {
        let kernel = FunctionId(self.program.module.functions.len() - 1);
        let all: Group = (0..threads.len()).collect();
        threads.iter_mut().try_for_each(|thread| self.enter(thread, kernel, args))?;
        self.finish_call(threads, kernel, &all)
    }

    /// Runs a function that the group has entered.
    fn finish_call(&mut self, threads: &mut [Thread], id: FunctionId, group: &Group) -> Step<()> {
        let mut crew = Crew { threads, jumping: Vec::new() };
        self.together(&mut crew, &self.program.module.functions[id.0].body, group.clone())?;
        group.iter().for_each(|&rank| threads[rank].leave());
        Ok(())
    }

    /// Returns the threads that reach the end of the block.
    fn together(
        &mut self,
        crew: &mut Crew<'_>,
        mut block: &[Stmt],
        mut group: Group,
    ) -> Step<Group> {
        while !block.is_empty() && !group.is_empty() {
            let is_collective =
                |stmt: &Stmt| Effects::of_stmt(stmt, &self.program.effects).is_collective();
            let (alone, rest) =
                block.split_at(block.iter().position(is_collective).unwrap_or(block.len()));
            for rank in std::mem::take(&mut group) {
                match self.run(&mut crew.threads[rank], alone)? {
                    Some(jump) => crew.jumping.push((rank, jump)),
                    None => group.push(rank),
                }
            }
            let Some((stmt, rest)) = rest.split_first() else { break };
            group = self.collective_statement(crew, stmt, group)?;
            block = rest;
        }
        Ok(group)
    }

    fn collective_statement(
        &mut self,
        crew: &mut Crew<'_>,
        stmt: &Stmt,
        mut group: Group,
    ) -> Step<Group> {
        match stmt {
            Stmt::If(..) | Stmt::Switch(..) => {
                let arms = stmt.blocks();
                let mut takers = vec![Group::new(); arms.len()];
                for rank in std::mem::take(&mut group) {
                    let thread = &mut crew.threads[rank];
                    let arm = match stmt {
                        Stmt::Switch(value, cases, _) => self.choose(thread, value, cases)?,
                        _ => usize::from(!self.holds(thread, stmt.exprs()[0])?),
                    };
                    takers[arm].push(rank);
                }
                for (arm, takers) in arms.into_iter().zip(takers) {
                    group.extend(self.together(crew, arm, takers)?);
                }
                group.sort_unstable();
            }
            Stmt::Loop(repeated) => group = self.repeat_together(crew, repeated, group)?,
            Stmt::Labelled(label, body) => {
                group = self.together(crew, body, group)?;
                crew.land(Jump::Break(label.id), &mut group);
            }
            _ => {
                let Some(value) = stmt.standalone() else { return Ok(group) };
                let results = self.collective(crew.threads, value, &group)?;
                let target = match stmt {
                    Stmt::Let(id, _) => Some(*id),
                    Stmt::Assign(place, _) => place.as_local(),
                    _ => None,
                };
                if let Some(id) = target {
                    group.iter().zip(&results).try_for_each(|(&rank, result)| {
                        self.set(&mut crew.threads[rank], id, result)
                    })?;
                }
            }
        }
        Ok(group)
    }

    fn repeat_together(
        &mut self,
        crew: &mut Crew<'_>,
        repeated: &Loop,
        mut group: Group,
    ) -> Step<Group> {
        let mut finished = Group::new();
        let mut is_first = true;
        while !group.is_empty() {
            for rank in std::mem::take(&mut group) {
                let thread = &mut crew.threads[rank];
                if let Some(counter) = &repeated.counter {
                    self.assign(
                        thread,
                        counter.local,
                        if is_first { &counter.start } else { &counter.next },
                    )?;
                }
                let goes_on = repeated
                    .condition
                    .as_ref()
                    .map_or(Ok(true), |condition| self.holds(thread, condition))?;
                if goes_on { group.push(rank) } else { finished.push(rank) }
            }
            group = self.together(crew, &repeated.body, group)?;
            crew.land(Jump::Continue(repeated.label.id), &mut group);
            is_first = false;
        }
        crew.land(Jump::Break(repeated.label.id), &mut finished);
        Ok(finished)
    }

    /// The result for each thread of the group.
    fn collective(
        &mut self,
        threads: &mut [Thread],
        value: &Expr,
        group: &Group,
    ) -> Step<Vec<Value>> {
        match &value.kind {
            ExprKind::Call(id, args) => {
                for &rank in group {
                    let args = self.eval_all(&mut threads[rank], args)?;
                    self.enter(&mut threads[rank], *id, &args)?;
                }
                self.finish_call(threads, *id, group)?;
                Ok(group.iter().map(|&rank| threads[rank].result.clone()).collect())
            }
            ExprKind::Warp(op, args) => {
                let mut results = Vec::new();
                for members in group.chunk_by(|a, b| a / 32 == b / 32) {
                    let mut lanes = [None; 32];
                    for &rank in members {
                        let [takes_part, bits, operand] =
                            self.operands(&mut threads[rank], args)?;
                        lanes[rank % 32] = (takes_part != 0).then_some((bits, operand));
                    }
                    results.extend(members.iter().map(|rank| {
                        Value::Bits(warp::result(*op, value.scalar(), &lanes, rank % 32))
                    }));
                }
                Ok(results)
            }
            _ => {
                let mut count = 0;
                for &rank in group {
                    count += u64::from(self.holds(&mut threads[rank], value.operands()[0])?);
                }
                Ok(vec![Value::Bits(count); group.len()])
            }
        }
    }
}
