//! What running a function or a statement may do, calls included.

use super::{Expr, ExprKind, Function, Module, Stmt, walk};

/// What some code may do besides computing a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It prints, or stores through a pointer or to a global.
    pub writes: bool,
    /// It holds an atomic, a fence, or PTX with effects.
    pub atomics: bool,
    /// It holds a check.
    pub fails: bool,
    /// It holds a barrier or a block vote.
    pub barriers: bool,
    /// It holds a warp operation.
    pub warp_ops: bool,
    /// It uses a channel.
    pub channels: bool,
}

impl Effects {
    /// The effects of each function of a module.
    pub fn of_module(module: &Module) -> Vec<Self> {
        let mut all = Vec::new();
        for function in &module.functions {
            all.push(Self::of_function(function, &all));
        }
        all
    }

    /// `callees` holds the effects of the functions before it.
    pub fn of_function(function: &Function, callees: &[Self]) -> Self {
        Self::of(&function.body, callees)
    }

    /// The effects of statements.
    pub fn of(block: &[Stmt], callees: &[Self]) -> Self {
        let mut effects = Self::default();
        walk(block, &mut |stmt| {
            match stmt {
                Stmt::Assign(place, _) => effects.writes |= place.root().is_none(),
                Stmt::Print(..) => effects.writes = true,
                Stmt::Check(..) | Stmt::Fail(..) => effects.fails = true,
                Stmt::Barrier(_) => effects.barriers = true,
                Stmt::Fence => effects.atomics = true,
                _ => {}
            }
            if let Some(value) = stmt.standalone() {
                effects = effects.union(Self::of_root(value, callees));
            }
        });
        effects
    }

    /// The effects of one statement.
    pub fn of_stmt(stmt: &Stmt, callees: &[Self]) -> Self {
        Self::of(std::slice::from_ref(stmt), callees)
    }

    /// The effects of an expression's outermost operation.
    pub fn of_root(value: &Expr, callees: &[Self]) -> Self {
        let none = Self::default();
        match value.kind {
            ExprKind::Call(id, _) => callees.get(id.0).copied().unwrap_or(none),
            ExprKind::Atomic(..) => Self { atomics: true, ..none },
            ExprKind::Ptx(ref ptx, _) => Self { atomics: ptx.has_effects, ..none },
            ExprKind::Warp(..) => Self { warp_ops: true, ..none },
            ExprKind::BlockCount(_) => Self { barriers: true, ..none },
            ExprKind::Channel(..) => Self { channels: true, ..none },
            _ => none,
        }
    }

    /// Whether it only computes.
    pub fn is_pure(self) -> bool {
        self == Self::default()
    }

    /// Whether other threads take part.
    pub fn is_collective(self) -> bool {
        self.barriers || self.warp_ops
    }

    fn union(self, other: Self) -> Self {
        Self {
            writes: self.writes || other.writes,
            atomics: self.atomics || other.atomics,
            fails: self.fails || other.fails,
            barriers: self.barriers || other.barriers,
            warp_ops: self.warp_ops || other.warp_ops,
            channels: self.channels || other.channels,
        }
    }
}
