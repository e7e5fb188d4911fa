//! A group of threads, following a plan together.

use std::collections::VecDeque;

use super::check::Arrival;
use super::code::{Counter, Exit, Node, Register};
use super::thread::{Thread, Turn};
use super::{Machine, Step, warp};
use crate::ir::{Line, Scalar, WarpOp};

/// Lets the threads that are on their way to an exit take part again.
fn land(threads: &mut [Thread], group: &[usize], exit: Exit) {
    for &rank in group {
        if threads[rank].exit == exit {
            threads[rank].exit = 0;
        }
    }
}

impl Machine<'_> {
    pub fn run_block(&mut self, threads: &mut [Thread]) -> Step<()> {
        let (all, plans) = (Vec::from_iter(0..threads.len()), &self.code.plans);
        self.follow(threads, &plans[plans.len() - 1], &all)
    }

    /// The group holds ranks in order.
    fn follow(&mut self, threads: &mut [Thread], plan: &[Node], group: &[usize]) -> Step<()> {
        let mut group = group.to_vec();
        for node in plan {
            group.retain(|&rank| threads[rank].exit == 0);
            if group.is_empty() {
                break;
            }
            self.node(threads, node, &group)?;
            if let Some(checker) = &mut self.checker
                && !matches!(node, Node::Run(_) | Node::Barrier { .. } | Node::Warp { .. })
            {
                checker.rejoin(threads, &group, matches!(node, Node::Call(..)));
            }
        }
        Ok(())
    }

    fn node(&mut self, threads: &mut [Thread], node: &Node, group: &[usize]) -> Step<()> {
        match *node {
            Node::Run(start) => self.take_turns(threads, start, group)?,
            Node::Branch { value, ref cases, ref arms } => {
                let mut takers = vec![Vec::new(); arms.len()];
                for &rank in group {
                    let bits = threads[rank].registers[value as usize];
                    let arm = cases.as_ref().map_or(usize::from(bits == 0), |cases| {
                        cases.iter().position(|case| case.contains(&bits)).unwrap_or(cases.len())
                    });
                    takers[arm].push(rank);
                }
                for (arm, takers) in arms.iter().zip(takers) {
                    self.follow(threads, arm, &takers)?;
                }
            }
            Node::Loop { leave, again, ref round, ref step } => {
                let mut running = group.to_vec();
                while !running.is_empty() {
                    self.follow(threads, round, &running)?;
                    land(threads, &running, again);
                    running.retain(|&rank| threads[rank].exit == 0);
                    self.follow(threads, step, &running)?;
                }
                land(threads, group, leave);
            }
            Node::Labelled(leave, ref body) => {
                self.follow(threads, body, group)?;
                land(threads, group, leave);
            }
            Node::Call(function, line) => {
                let outer = threads[group[0]].line;
                group.iter().for_each(|&rank| threads[rank].line = line.or(outer));
                self.follow(threads, &self.code.plans[function], group)?;
                group.iter().for_each(|&rank| threads[rank].line = outer);
                land(threads, group, function as Exit + 1);
            }
            Node::Barrier { count, line } => {
                if let Some([vote, to]) = count {
                    let holds = |rank: &&usize| threads[**rank].registers[vote as usize] != 0;
                    let count = group.iter().filter(holds).count() as u64;
                    group.iter().for_each(|&rank| threads[rank].registers[to as usize] = count);
                }
                let arrival = self.arrival(threads, group, line);
                self.checker.iter_mut().for_each(|checker| checker.barrier(&arrival));
            }
            Node::Warp { to, args, op, ty, line } => {
                for members in group.chunk_by(|a, b| a / 32 == b / 32) {
                    self.warp(threads, members, (op, ty, line), (to, args));
                }
            }
        }
        Ok(())
    }

    fn take_turns(&mut self, threads: &mut [Thread], start: Counter, group: &[usize]) -> Step<()> {
        let (mut fresh, mut waiting) = (group.iter().map(|&rank| (rank, start)), VecDeque::new());
        while let Some((rank, next)) = fresh.next().or_else(|| waiting.pop_front()) {
            match self.run(&mut threads[rank], next)? {
                Turn::Yielded(next) => waiting.push_back((rank, next)),
                Turn::Left(0) => {}
                Turn::Left(exit) => (threads[rank].exit, self.polls) = (exit, 0),
            }
        }
        Ok(())
    }

    fn arrival<'t>(&self, threads: &'t [Thread], group: &'t [usize], line: Line) -> Arrival<'t> {
        let (line, returns) = (threads[group[0]].at(line).line, self.code.plans.len() as Exit);
        Arrival { threads, group, line, returns }
    }

    fn warp(
        &mut self,
        threads: &mut [Thread],
        members: &[usize],
        (op, ty, line): (WarpOp, Scalar, Line),
        (to, args): (Register, [Register; 3]),
    ) {
        let mut lanes = [None; 32];
        for &rank in members {
            let [takes_part, bits, operand] = args.map(|arg| threads[rank].registers[arg as usize]);
            lanes[rank % 32] = (takes_part != 0).then_some((bits, operand));
        }
        let arrival = self.arrival(threads, members, line);
        self.checker.iter_mut().for_each(|checker| checker.warp(op, &arrival, &lanes));
        let common = warp::common_result(op, ty, &lanes);
        for &rank in members {
            threads[rank].registers[to as usize] =
                common.unwrap_or_else(|| warp::own_result(op, &lanes, rank % 32));
        }
    }
}
