//! What each warp operation gives.

use crate::arith;
use crate::ir::{BinaryOp, Math, Scalar, WarpOp};

/// A lane's value and its second operand, if it takes part.
type Lane = Option<(u64, u64)>;

pub(super) fn result(op: WarpOp, ty: Scalar, lanes: &[Lane; 32], lane: usize) -> u64 {
    let (own, operand) = lanes[lane].unwrap_or_default();
    let (lane, operand) = (lane as u32, operand as u32);
    let source = match op {
        WarpOp::Ballot | WarpOp::Sync => {
            return lanes
                .iter()
                .rev()
                .fold(0, |votes, lane| votes << 1 | u64::from(lane.is_some()));
        }
        WarpOp::Sum | WarpOp::Min | WarpOp::Max => return reduced(op, ty, lanes).unwrap_or(own),
        WarpOp::Shuffle => operand % 32,
        WarpOp::ShuffleUp => lane.wrapping_sub(operand),
        WarpOp::ShuffleDown => lane.wrapping_add(operand),
        WarpOp::ShuffleXor => lane ^ operand,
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
