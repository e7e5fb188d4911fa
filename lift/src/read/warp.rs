//! Barriers, warp functions and cooperative groups.

use crate::source::At;
use crate::tree::{Binary, Constant, Expr, Op};
use crate::types::{BOOL, Type, U32, USIZE};

#[rustfmt::skip]
const SHUFFLES: [(&str, &str, &str); 4] = [
    ("shfl", "warp_shuffle", "warp_shuffle_within"),
    ("shfl_up", "warp_shuffle_up", "warp_shuffle_up_within"),
    ("shfl_down", "warp_shuffle_down", "warp_shuffle_down_within"),
    ("shfl_xor", "warp_shuffle_xor", "warp_shuffle_xor_within"),
];

pub fn call(name: &str, args: &[Expr], ty: &Type, at: At, constants: &[Constant]) -> Option<Expr> {
    let plain = |name: &str, ty: Type| Expr::library(name, [], ty, at);
    let vote = |name: &str, holds: &Expr, ty: Type| {
        Expr::library(name, [holds.clone().cast(BOOL)], ty, at)
    };
    let register = |name, axis| Expr::new(Op::Register(name, axis), [], USIZE, at);
    let number = |value: u32| Expr::number(value.into(), U32, at);
    let (name, mut mask, mut width, mut args) =
        (name.trim_start_matches("__"), None, None, args.to_vec());
    let value = match (name, args.first().map(|first| first.ty.clone())) {
        ("this_thread_block" | "tiled_partition", _)
            if matches!(ty, Type::Group(_)) && args.len() < 2 =>
        {
            return Some(Expr::new(Op::Zero, [], ty.clone(), at));
        }
        ("sync" | "synchronize", Some(Type::Group(None))) | ("syncthreads", None) => {
            plain("sync_threads", Type::Void)
        }
        ("sync" | "synchronize", Some(Type::Group(_))) | ("syncwarp", _) => {
            plain("sync_warp", Type::Void)
        }
        ("thread_rank", Some(Type::Group(None))) => plain("thread_rank", USIZE),
        ("thread_rank", Some(Type::Group(Some(32)))) => plain("lane_idx", USIZE),
        ("thread_rank", Some(Type::Group(Some(lanes)))) => {
            plain("lane_idx", USIZE).with(Binary::Rem, lanes.into())
        }
        ("size" | "num_threads", Some(Type::Group(Some(lanes)))) => number(lanes),
        ("size" | "num_threads", Some(Type::Group(None))) => {
            let [x, y, z] = ['x', 'y', 'z'].map(|axis| register("block_dim", axis));
            x.binary(Binary::Mul, y).binary(Binary::Mul, z)
        }
        ("syncthreads_count", Some(_)) => vote("sync_threads_count", &args[0], USIZE),
        ("syncthreads_or", Some(_)) => vote("sync_threads_any", &args[0], BOOL),
        ("syncthreads_and", Some(_)) => vote("sync_threads_all", &args[0], BOOL),
        ("activemask", None) => vote("warp_ballot", &Expr::number(1, BOOL, at), U32),
        (_, first) => {
            if let Some(Type::Group(lanes)) = first {
                width = Some(number(lanes?));
                args.remove(0);
            } else if name.ends_with("_sync") && !args.is_empty() {
                mask =
                    Some(args.remove(0)).filter(|mask| mask.value(constants) != Some(0xffff_ffff));
            }
            let width = width.or(args.get(2).cloned()).filter(|width| !is_warp(width, constants));
            collective(name.trim_end_matches("_sync"), &args, mask, width, at)?
        }
    };
    Some(if *ty == Type::Void { value } else { value.cast(ty.clone()) })
}

fn is_warp(width: &Expr, constants: &[Constant]) -> bool {
    width.value(constants) == Some(32)
        || width.op == Op::Cast && matches!(width.args[0].op, Op::Register("WARP_SIZE", _))
}

/// `mask` and `width` are absent where they name the whole warp.
fn collective(
    name: &str,
    args: &[Expr],
    mask: Option<Expr>,
    width: Option<Expr>,
    at: At,
) -> Option<Expr> {
    let value = args.first().filter(|value| value.ty.scalar().is_some())?.clone();
    let ty = value.ty.clone();
    let ballot = |holds: Expr| {
        let lanes = Expr::library("warp_ballot", [holds], U32, at);
        mask.iter().fold(lanes, |lanes, mask| lanes.binary(Binary::BitAnd, mask.clone()))
    };
    if let Some((_, whole, within)) = SHUFFLES.iter().find(|(own, ..)| *own == name) {
        // Only the lanes that take part can be read, so the mask tells nothing.
        let has_effects = |mask: &Expr| {
            mask.any(&|it| !it.meets() && it.args.iter().all(Expr::is_pure) && !it.is_pure())
        };
        ty.scalar().filter(|ty| ty.bits() >= 32 && !mask.iter().any(has_effects))?;
        let lane = args.get(1)?;
        let is_promoted = lane.op == Op::Cast && lane.args[0].ty.integer().is_some();
        let lane = if is_promoted { &lane.args[0] } else { lane }.clone().cast(USIZE);
        return Some(match width {
            None => Expr::library(whole, [value, lane], ty, at),
            Some(width) => Expr::new(Op::Helper(within), [value, lane, width.cast(USIZE)], ty, at),
        });
    }
    Some(match (name, &mask) {
        _ if width.is_some() => return None,
        ("ballot", _) => ballot(value.cast(BOOL)),
        ("any", None) => Expr::library("warp_any", [value.cast(BOOL)], BOOL, at),
        ("all", None) => Expr::library("warp_all", [value.cast(BOOL)], BOOL, at),
        ("any", _) => ballot(value.cast(BOOL)).with(Binary::Ne, 0),
        ("all", _) => ballot(value.cast(BOOL).under(Op::Not, BOOL)).with(Binary::Eq, 0),
        ("reduce_add", None) => Expr::library("warp_sum", [value], ty, at),
        ("reduce_min", None) => Expr::library("warp_min", [value], ty, at),
        ("reduce_max", None) => Expr::library("warp_max", [value], ty, at),
        _ => return None,
    })
}
