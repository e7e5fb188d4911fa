//! What each warp operation gives.

use crate::arith;
use crate::ir::{BinaryOp, Math, Scalar, WarpOp};

/// A lane's value and its second operand, if it takes part.
pub type Lane = Option<(u64, u64)>;

/// A bit for each lane that takes part.
pub fn ballot(lanes: &[Lane; 32]) -> u32 {
    lanes.iter().rev().fold(0, |votes, lane| votes << 1 | u32::from(lane.is_some()))
}

/// The result, if it is the same for all lanes.
pub fn common_result(op: WarpOp, ty: Scalar, lanes: &[Lane; 32]) -> Option<u64> {
    match op {
        WarpOp::Ballot | WarpOp::Sync | WarpOp::Expect => Some(ballot(lanes).into()),
        WarpOp::Sum | WarpOp::Min | WarpOp::Max => reduced(op, ty, lanes),
        _ => None,
    }
}

/// The result of a shuffle.
pub fn own_result(op: WarpOp, lanes: &[Lane; 32], lane: usize) -> u64 {
    let (own, operand) = lanes[lane].unwrap_or_default();
    let (lane, operand) = (lane as u32, operand as u32);
    let source = match op {
        WarpOp::ShuffleUp => lane.wrapping_sub(operand),
        WarpOp::ShuffleDown => lane.wrapping_add(operand),
        WarpOp::ShuffleXor => lane ^ operand,
        _ => operand % 32,
    };
    lanes.get(source as usize).copied().flatten().map_or(own, |(value, _)| value)
}

fn reduced(op: WarpOp, ty: Scalar, lanes: &[Lane]) -> Option<u64> {
    if let [lane] = lanes {
        return lane.map(|(value, _)| value);
    }
    let (low, high) = lanes.split_at(lanes.len() / 2);
    match (reduced(op, ty, low), reduced(op, ty, high), op) {
        (Some(a), Some(b), WarpOp::Min) => Some(arith::math(Math::Min, ty, [a, b, 0])),
        (Some(a), Some(b), WarpOp::Max) => Some(arith::math(Math::Max, ty, [a, b, 0])),
        (Some(a), Some(b), _) => arith::binary(BinaryOp::Add, ty, a, b),
        (a, b, _) => a.or(b),
    }
}
