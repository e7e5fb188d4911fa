//! From a graph of jumps back to the `if`s, loops and declarations of the source.

mod counted;
mod declare;
mod dominators;
mod fold;
mod graph;
mod indexed;
mod polish;
mod structure;
pub mod unroll;

use cuport_compiler::ir::{Block, Case, Effects, Expr, Function, Span, Unroll};
use cuport_compiler::tidy;

pub use dominators::Dominators;
pub use indexed::Indexed;

/// Statements that run in a row. They assign to variables without declaring them; a `Let` with no
/// value only marks where the source declares one.
#[derive(Clone, Default)]
pub struct Node {
    pub body: Block,
    pub exit: Exit,
    /// Its place in the source, relative to the other nodes.
    pub position: usize,
    /// It is all of the `if` branch that it starts.
    pub is_guard: bool,
    /// The hint for the loop that it is the head of.
    pub unroll: Option<Unroll>,
    /// Where that loop is.
    pub span: Option<Span>,
}

#[derive(Clone)]
pub enum Exit {
    Jump(usize),
    Branch(Expr, [usize; 2]),
    /// The value, the bits that select each target, and the default.
    Switch(Expr, Vec<(Vec<u64>, usize)>, usize),
    Return(Option<Expr>),
}

impl Default for Exit {
    fn default() -> Self {
        Self::Return(None)
    }
}

impl Exit {
    fn targets_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Jump(target) => vec![target],
            Self::Branch(_, targets) => targets.iter_mut().collect(),
            Self::Switch(_, cases, default) => {
                cases.iter_mut().map(|(_, target)| target).chain([default]).collect()
            }
            Self::Return(_) => Vec::new(),
        }
    }
}

fn dominators(nodes: &mut [Node]) -> Dominators {
    let targets = |node: &mut Node| node.exit.targets_mut().into_iter().map(|at| *at).collect();
    Dominators::of(&nodes.iter_mut().map(targets).collect::<Vec<_>>())
}

fn case(values: Vec<u64>, body: Block) -> Case {
    Case { values, body }
}

/// Gives a function the body that starts at node 0. Labels in the nodes are below `first_label`.
///
/// Returns whether the threads of a block still meet where they do in the source. A `goto` into a
/// loop loses that.
pub fn build(
    function: &mut Function,
    mut nodes: Vec<Node>,
    first_label: usize,
    callees: &[Effects],
) -> bool {
    graph::fold(&mut nodes, &function.locals);
    let is_reducible = dominators(&mut nodes).is_reducible();
    if !is_reducible {
        graph::dispatch(&mut nodes, function);
    }
    function.body = structure::nest(nodes, first_label);
    polish::apply(&mut function.body);
    declare::apply(function);
    tidy(function, callees);
    fold::apply(function);
    counted::apply(function);
    is_reducible
}
