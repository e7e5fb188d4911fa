//! Nests a reducible graph into loops, branches and labelled blocks.
//!
//! A node with one way in is written at that jump. Any other follows a labelled block around the
//! code of its dominator. What comes after a loop in the source is always written after the loop,
//! because that is where threads that leave at different times meet again.

use std::collections::HashSet;

use cuport_compiler::ir::{Block, Label, Loop, Stmt};

use super::{Dominators, Exit, Node, case, dominators};

struct Nester {
    nodes: Vec<Node>,
    graph: Dominators,
    first_label: usize,
    /// Whether each node is written at the jump to it.
    is_inline: Vec<bool>,
    /// The nodes that follow each node's own code, in order.
    after_code: Vec<Vec<usize>>,
    /// The nodes that follow the loop that each node is the head of.
    after_loop: Vec<Vec<usize>>,
}

pub fn nest(mut nodes: Vec<Node>, first_label: usize) -> Block {
    let graph = dominators(&mut nodes);
    let mut edges = vec![0; nodes.len()];
    for &at in &graph.order {
        let targets = nodes[at].exit.targets_mut().into_iter();
        targets.filter(|to| graph.rank[**to] > graph.rank[at]).for_each(|to| edges[*to] += 1);
    }
    let enclosing = loops(&nodes, &graph);
    let lists = vec![Vec::new(); nodes.len()];
    let (mut is_inline, mut after_code, mut after_loop) =
        (vec![false; nodes.len()], lists.clone(), lists);
    for &at in &graph.order[1..] {
        let parent = graph.parent[at];
        match enclosing[parent].iter().find(|head| !enclosing[at].contains(head)) {
            Some(&left) => after_loop[left].push(at),
            None if edges[at] == 1 => is_inline[at] = true,
            None => after_code[parent].push(at),
        }
    }
    let mut body = Block::new();
    Nester { nodes, graph, first_label, is_inline, after_code, after_loop }.write(0, &mut body);
    body
}

/// The heads of the loops around each node, from the outermost.
fn loops(nodes: &[Node], graph: &Dominators) -> Vec<Vec<usize>> {
    let mut enclosing = vec![Vec::new(); nodes.len()];
    for &head in &graph.order {
        let Some(end) = graph.latches(head).map(|latch| nodes[latch].position).max() else {
            continue;
        };
        let (mut members, mut rest) = (HashSet::from([head]), Vec::from_iter(graph.latches(head)));
        while let Some(at) = rest.pop() {
            if members.insert(at) {
                rest.extend(&graph.predecessors[at]);
            }
        }
        // Code that is written inside the loop and then leaves it belongs to the loop as well.
        let outer: Vec<usize> = enclosing[head].clone();
        for &at in &graph.order[graph.rank[head]..] {
            let is_entered_within =
                |from: &usize| members.contains(from) || graph.rank[*from] >= graph.rank[at];
            if (nodes[head].position..end).contains(&nodes[at].position)
                && graph.predecessors[at].iter().all(is_entered_within)
                && enclosing[at] == outer
                && graph.latches(at).all(|latch| nodes[latch].position < end)
            {
                members.insert(at);
            }
        }
        members.into_iter().for_each(|at| enclosing[at].push(head));
    }
    enclosing
}

impl Nester {
    fn label(&self, node: usize, is_loop: bool) -> Label {
        let name = if is_loop { "loop" } else { "block" };
        Label { id: self.first_label + 2 * node + usize::from(is_loop), name: name.to_owned() }
    }

    fn write(&mut self, node: usize, out: &mut Block) {
        let mut next = Some(node);
        while let Some(node) = next {
            let is_head = self.graph.latches(node).next().is_some();
            let mut code = std::mem::take(&mut self.nodes[node].body);
            let mut exit = self.exit(node);
            let mut followers = std::mem::take(&mut self.after_code[node]);
            if is_head {
                if let Some(last) = self.followed(exit, &followers, &mut code) {
                    self.write(last, &mut code);
                }
                let plain =
                    Loop::new(self.label(node, true), None, None, std::mem::take(&mut code));
                let (unroll, span) = (self.nodes[node].unroll, self.nodes[node].span.clone());
                exit = vec![Stmt::Loop(Box::new(Loop { unroll, span, ..plain }))];
                followers = std::mem::take(&mut self.after_loop[node]);
            }
            out.append(&mut code);
            next = self.followed(exit, &followers, out);
        }
    }

    /// Writes code and the nodes that follow it, but for the last of them, which it returns.
    fn followed(&mut self, mut code: Block, followers: &[usize], out: &mut Block) -> Option<usize> {
        for (at, &follower) in followers.iter().enumerate() {
            code = vec![Stmt::Labelled(self.label(follower, false), code)];
            if at + 1 < followers.len() {
                self.write(follower, &mut code);
            }
        }
        out.append(&mut code);
        followers.last().copied()
    }

    fn exit(&mut self, node: usize) -> Block {
        match std::mem::take(&mut self.nodes[node].exit) {
            Exit::Jump(target) => self.jump(node, target),
            Exit::Branch(condition, [yes, no]) => {
                vec![Stmt::If(condition, self.jump(node, yes), self.jump(node, no))]
            }
            Exit::Switch(value, cases, default) => {
                let cases = cases.into_iter().map(|(bits, to)| case(bits, self.jump(node, to)));
                vec![Stmt::Switch(value, cases.collect(), self.jump(node, default))]
            }
            Exit::Return(value) => vec![Stmt::Return(value)],
        }
    }

    fn jump(&mut self, from: usize, to: usize) -> Block {
        let mut code = Block::new();
        if self.graph.rank[to] <= self.graph.rank[from] {
            code.push(Stmt::Continue(self.label(to, true)));
        } else if self.is_inline[to] {
            self.write(to, &mut code);
        } else {
            code.push(Stmt::Break(self.label(to, false)));
        }
        code
    }
}
