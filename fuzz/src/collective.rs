//! Where a statement stands, which says what it may do with other threads.

use fastrand::Rng;

/// The threads that are sure to reach a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Thread,
    /// Those of the mask.
    Lanes,
    /// Those of a warp that have not returned.
    Warp,
    /// Those of a block that have not returned.
    Block,
}

#[derive(Clone, Copy)]
pub struct Scope {
    /// How much deeper statements may nest.
    pub depth: u32,
    pub group: Group,
    /// The number of the variable that holds the mask of its lanes.
    pub mask: u32,
    /// The threads that start each round of the innermost loop together.
    pub looping: Option<Group>,
}

impl Scope {
    pub fn outermost(group: Group) -> Self {
        Self { depth: 3, group, mask: 0, looping: None }
    }

    /// For the body of a branch on which these threads agree.
    pub fn branch(self, agreeing: Group) -> Self {
        Self { depth: self.depth - 1, group: self.group.min(agreeing), ..self }
    }

    /// The same for a loop.
    pub fn repeat(self, agreeing: Group) -> Self {
        Self { looping: Some(self.group.min(agreeing)), ..self.branch(agreeing) }
    }

    /// For the lanes that a vote has picked.
    pub fn masked(self) -> Self {
        Self { mask: self.mask + 1, looping: None, ..self.branch(Group::Lanes) }
    }

    /// The threads that must agree on a `break` or a `continue`, if there may be one.
    pub fn jumpers(self) -> Option<Group> {
        self.looping.filter(|&group| group == self.group)
    }

    /// A group that will agree on a branch or a loop.
    pub fn choose_group(self, random: &mut Rng) -> Group {
        pick(random, &[Group::Thread, Group::Warp, Group::Block, Group::Block]).min(self.group)
    }
}

/// Blocks of 64 threads.
pub const SHAPES: [&str; 4] = ["64, 1, 1", "64, 1, 1", "16, 4, 1", "4, 8, 2"];

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A small number on which a group agrees, as both languages write it.
pub fn agreed(random: &mut Rng, group: Group) -> &'static str {
    match group {
        Group::Block => pick(random, &["n", "(n + block)", "(2 * block + 1)", "(n % 2)"]),
        _ => pick(random, &["(warp + 1)", "(n + warp)", "(warp + block)"]),
    }
}
