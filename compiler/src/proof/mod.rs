//! Proves on the host, for one launch, that checks cannot fail.
//!
//! Most indices follow from the grid and from integer arguments, which the host knows before it
//! launches. A [`Prover`] is a short program of interval arithmetic on those numbers, made once
//! for a kernel. The launch may then use a variant of the kernel without the checks that it proves.
//!
//! `walk` goes through the kernel and names each integer by a term, `terms` bounds a term under
//! the conditions in force, and `steps` is the program that those bounds make up.

mod steps;
mod terms;
mod walk;

use crate::ir::{Module, SiteId};
use crate::passes;
use steps::{Step, StepId};

/// A number that a [`Prover`] reads from the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The blocks along an axis, at least 1.
    Blocks(usize),
    /// The threads of a block along an axis, at least 1.
    Threads(usize),
    /// An integer in a parameter of the IR kernel, zero-extended.
    Argument {
        /// The parameter's position.
        param: usize,
        /// Where in its bytes the integer starts.
        offset: usize,
        /// The integer's bytes.
        size: usize,
    },
}

/// Some of a prover's checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Proven(u128);

impl Proven {
    /// Whether it has every check that `other` has.
    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// The number of checks.
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }
}

/// A check, and its condition for each path of calls that reaches it.
#[derive(Debug)]
struct Goal {
    site: SiteId,
    conditions: Vec<StepId>,
}

/// Finds the checks of one kernel that a launch cannot fail. The default finds none.
#[derive(Debug, Default)]
pub struct Prover {
    inputs: Vec<Input>,
    steps: Vec<Step>,
    /// One for each bit of a [`Proven`]. A kernel with more checks keeps the rest.
    goals: Vec<Goal>,
}

impl Prover {
    /// Studies a valid module.
    pub fn of(module: &Module) -> Self {
        let mut module = module.clone();
        passes::simplify(&mut module, &|_| false);
        let Some((steps, mut goals)) = walk::kernel(&module) else { return Self::default() };
        goals.truncate(u128::BITS as usize);
        let (inputs, steps) = steps.finish(&mut goals);
        Self { inputs, steps, goals }
    }

    /// What [`Self::prove`] needs to know.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// `words` holds the value of each of [`Self::inputs`].
    pub fn prove(&self, words: &[u64]) -> Proven {
        let intervals = steps::run(&self.steps, words);
        let holds = |goal: &Goal| goal.conditions.iter().all(|&at| intervals[at].0 == 1);
        Proven(self.goals.iter().rev().fold(0, |bits, goal| bits << 1 | u128::from(holds(goal))))
    }

    /// The module that this prover was made of, without these checks.
    pub fn waive(&self, module: &Module, proven: Proven) -> Module {
        let mut module = module.clone();
        if proven != Proven::default() {
            let bit = |site: SiteId| self.goals.iter().position(|goal| goal.site == site);
            passes::simplify(&mut module, &|site| {
                bit(site).is_some_and(|at| proven.0 >> at & 1 == 1)
            });
        }
        module
    }
}
