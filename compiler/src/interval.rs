//! Arithmetic on ranges of integers. Results are mathematical, and so may not fit their type.

use crate::ir::{BinaryOp, Builtin, Math, Scalar};
use crate::{MAX_BLOCK_THREADS, MAX_GRID_BLOCKS};

/// The least and the greatest value.
pub(crate) type Interval = (i128, i128);

/// The interval, unless an operation with these results could wrap or saturate.
pub(crate) fn fitting(ty: Scalar, interval: Interval) -> Option<Interval> {
    let (least, greatest) = ty.limits();
    (least <= interval.0 && interval.1 <= greatest).then_some(interval)
}

/// Either holds.
pub(crate) fn hull(a: Interval, b: Interval) -> Interval {
    (a.0.min(b.0), a.1.max(b.1))
}

/// Both hold. In dead code they may contradict, and then either will do.
pub(crate) fn meet(a: Interval, b: Interval) -> Interval {
    let both = (a.0.max(b.0), a.1.min(b.1));
    if both.0 <= both.1 { both } else { a }
}

pub(crate) fn of_builtin(builtin: Builtin) -> Interval {
    let threads = i128::from(MAX_BLOCK_THREADS);
    let blocks = |axis: usize| i128::from(MAX_GRID_BLOCKS[axis]);
    match builtin {
        Builtin::ThreadIdx(_) | Builtin::ThreadRank => (0, threads - 1),
        Builtin::BlockDim(_) | Builtin::PassedBlockDim(_) => (1, threads),
        Builtin::BlockIdx(axis) => (0, blocks(axis) - 1),
        Builtin::GridDim(axis) | Builtin::PassedGridDim(axis) => (1, blocks(axis)),
        Builtin::GlobalIdx(axis) => (0, blocks(axis) * threads - 1),
        Builtin::ThreadFailed | Builtin::AnyFailed => (0, 1),
    }
}

pub(crate) fn of_binary(op: BinaryOp, ty: Scalar, a: Interval, b: Interval) -> Option<Interval> {
    let corners = |apply: fn(i128, i128) -> Option<i128>| {
        let all = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        Some((*all.iter().min()?, *all.iter().max()?))
    };
    let counts = b.0 >= 0 && b.1 < ty.bits().into();
    Some(match op {
        BinaryOp::Add => (a.0 + b.0, a.1 + b.1),
        BinaryOp::Sub => (a.0 - b.1, a.1 - b.0),
        BinaryOp::Mul if a.0 >= 0 && b.0 >= 0 => (a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?),
        BinaryOp::Mul => corners(i128::checked_mul)?,
        BinaryOp::Div if b.0 > 0 => corners(i128::checked_div)?,
        BinaryOp::Rem if b.0 > 0 => (a.0.clamp(1 - b.1, 0), a.1.clamp(0, b.1 - 1)),
        BinaryOp::Shl if counts => corners(|value, count| value.checked_mul(1 << count))?,
        BinaryOp::Shr if counts => corners(|value, count| Some(value >> count))?,
        BinaryOp::BitAnd => {
            (0, [a, b].into_iter().filter(|side| side.0 >= 0).map(|side| side.1).min()?)
        }
        BinaryOp::BitOr | BinaryOp::BitXor if a.0 >= 0 && b.0 >= 0 => {
            (0, (a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1)
        }
        _ => return None,
    })
}

/// `ty` is the type of `a`.
pub(crate) fn of_math(
    function: Math,
    ty: Scalar,
    a: Interval,
    b: Option<Interval>,
) -> Option<Interval> {
    Some(match (function, b) {
        (Math::Min, Some(b)) => (a.0.min(b.0), a.1.min(b.1)),
        (Math::Max, Some(b)) => (a.0.max(b.0), a.1.max(b.1)),
        (Math::Abs, _) => (0, a.1.max(-a.0)),
        (Math::SaturatingAdd, Some(b)) => of_binary(BinaryOp::Add, ty, a, b)?,
        (Math::SaturatingSub, Some(b)) if !ty.is_signed() => {
            ((a.0 - b.1).max(0), (a.1 - b.0).max(0))
        }
        (Math::CountOnes | Math::LeadingZeros | Math::TrailingZeros, _) => (0, ty.bits().into()),
        _ => return None,
    })
}
