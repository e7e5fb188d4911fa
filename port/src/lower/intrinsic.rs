//! Functions that have no body: the headers' primitives, C's library and LLVM's intrinsics.

use std::sync::Arc;

use cuport_compiler::ir::{
    AtomicOp, BinaryOp, Builtin, Expr, ExprKind, Math, Mode, Ptx, Scalar, Stmt, Type, UnaryOp,
    WarpOp,
};

use super::arithmetic::{binary, recast, resize, signed, unsigned};
use super::function::Builder;
use super::types::scalar_of;
use super::value::Value;
use super::{Step, refuse};
use crate::llvm::{self, Instruction, Operand};
use crate::{Code, Flavor};

/// C's maths library, by its names for `double` and by LLVM's.
const FLOAT_FUNCTIONS: &[(&str, Math)] = {
    use Math::*;
    &[
        ("fabs", Abs),
        ("fmin", Min),
        ("minnum", Min),
        ("fmax", Max),
        ("maxnum", Max),
        ("sqrt", Sqrt),
        ("floor", Floor),
        ("ceil", Ceil),
        ("trunc", Trunc),
        ("round", Round),
        ("rint", RoundTiesEven),
        ("nearbyint", RoundTiesEven),
        ("roundeven", RoundTiesEven),
        ("fma", MulAdd),
        ("copysign", Copysign),
        ("pow", Powf),
        ("powi", Powi),
        ("exp", Exp),
        ("exp2", Exp2),
        ("exp10", Exp10),
        ("expm1", ExpM1),
        ("log", Ln),
        ("log1p", Ln1p),
        ("log2", Log2),
        ("log10", Log10),
        ("cbrt", Cbrt),
        ("hypot", Hypot),
        ("sin", Sin),
        ("cos", Cos),
        ("tan", Tan),
        ("asin", Asin),
        ("acos", Acos),
        ("atan", Atan),
        ("atan2", Atan2),
        ("sinh", Sinh),
        ("cosh", Cosh),
        ("tanh", Tanh),
        ("asinh", Asinh),
        ("acosh", Acosh),
        ("atanh", Atanh),
        ("erf", Erf),
        ("erfc", Erfc),
        ("tgamma", Tgamma),
        ("lgamma", Lgamma),
        ("sinpi", Sinpi),
        ("cospi", Cospi),
        ("rsqrt", Rsqrt),
        ("remainder", Remainder),
        ("nextafter", Nextafter),
        ("fdim", Fdim),
        ("logb", Logb),
        ("ldexp", Ldexp),
        ("scalbn", Ldexp),
        ("fast_exp", FastExp),
        ("fast_exp2", FastExp2),
        ("fast_exp10", FastExp10),
        ("fast_log", FastLn),
        ("fast_log2", FastLog2),
        ("fast_log10", FastLog10),
        ("fast_sin", FastSin),
        ("fast_cos", FastCos),
        ("fast_tan", FastTan),
        ("fast_pow", FastPow),
        ("fast_divide", FastDivide),
    ]
};

/// Functions on integers, by the headers' names and by LLVM's.
const INTEGER_FUNCTIONS: &[(&str, Math)] = {
    use Math::*;
    &[
        ("min", Min),
        ("smin", Min),
        ("umin", Min),
        ("max", Max),
        ("smax", Max),
        ("umax", Max),
        ("abs", Abs),
        ("labs", Abs),
        ("llabs", Abs),
        ("mul_hi", MulHi),
        ("count_ones", CountOnes),
        ("ctpop", CountOnes),
        ("leading_zeros", LeadingZeros),
        ("ctlz", LeadingZeros),
        ("trailing_zeros", TrailingZeros),
        ("cttz", TrailingZeros),
        ("reverse_bits", ReverseBits),
        ("bitreverse", ReverseBits),
        ("bswap", SwapBytes),
    ]
};

/// The headers' names for atomics, and LLVM's.
const ATOMICS: &[(&str, AtomicOp)] = {
    use AtomicOp::*;
    &[
        ("add", Add),
        ("fadd", Add),
        ("sub", Add),
        ("fsub", Add),
        ("min", Min),
        ("umin", Min),
        ("fmin", Min),
        ("max", Max),
        ("umax", Max),
        ("fmax", Max),
        ("and", And),
        ("or", Or),
        ("xor", Xor),
        ("swap", Swap),
        ("xchg", Swap),
        ("inc", Increment),
        ("uinc_wrap", Increment),
        ("dec", Decrement),
        ("udec_wrap", Decrement),
        ("cas", CompareAndSwap),
        ("cmpxchg", CompareAndSwap),
    ]
};

const TYPES: [Scalar; 6] =
    [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64, Scalar::F32, Scalar::F64];

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find_map(|&(own, value)| (own == name).then_some(value))
}

fn special_register(name: &str) -> Option<Expr> {
    let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = Type::LANES[..3].iter().position(|own| *own == axis)?;
    let builtin = match name {
        "tid" => Builtin::ThreadIdx(axis),
        "ctaid" => Builtin::BlockIdx(axis),
        "ntid" => Builtin::BlockDim(axis),
        "nctaid" => Builtin::GridDim(axis),
        "warpsize" => return Some(Expr::number(Scalar::I32, 32)),
        "laneid" => {
            return Some(
                Expr::builtin(Builtin::ThreadRank).convert(Scalar::U32).with(BinaryOp::Rem, 32),
            );
        }
        _ => return None,
    };
    Some(Expr::builtin(builtin).convert(Scalar::U32))
}

impl Builder<'_, '_> {
    /// `None` means that the function is not one of these.
    pub fn intrinsic(
        &mut self,
        symbol: &str,
        call: &Instruction,
        args: &[Operand],
        aligns: &[u64],
    ) -> Option<Step<Option<Value>>> {
        if let Some(register) = symbol.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            return special_register(register).map(|expr| Ok(Some(self.scalar_value(expr))));
        }
        let (mut name, mut stated) = (symbol, None);
        if let Some(own) = symbol.strip_prefix("llvm.") {
            let own = own.strip_prefix("nvvm.").unwrap_or(own);
            name = if own.starts_with("is.") {
                own.rsplit_once('.')?.0
            } else {
                own.split('.').next()?
            };
        } else if let Some(own) = symbol.strip_prefix("__cuport_") {
            stated = TYPES.into_iter().find(|ty| own.ends_with(&format!("_{}", ty.name())));
            name = &own[..own.len() - stated.map_or(0, |_| 4)];
        }
        if let Some(outcome) = self.action(symbol, name, stated, call, args, aligns).transpose() {
            return Some(outcome);
        }
        let result = scalar_of(&call.ty)?;
        let operation = operation(name, stated, result, args)?;
        let values: Step<Vec<Expr>> = args.iter().map(|arg| self.number(arg)).collect();
        Some(values.map(|values| Some(self.scalar_value(operation(values)))))
    }

    /// The functions that have effects or take pointers. The outer `None` means that it is not one.
    fn action(
        &mut self,
        symbol: &str,
        name: &str,
        stated: Option<Scalar>,
        call: &Instruction,
        args: &[Operand],
        aligns: &[u64],
    ) -> Step<Option<Option<Value>>> {
        let is_builtin = name != symbol;
        let collective =
            |op: WarpOp, args: Vec<Expr>| Expr::new(ExprKind::Warp(op, args), Scalar::U32);
        let effect = match (name, args) {
            ("memcpy" | "memmove", [_, _, _, ..]) => {
                return Ok(Some(Some(self.copy(args, aligns, name == "memmove")?)));
            }
            ("memset", [_, _, _, ..]) => return Ok(Some(Some(self.fill(args, aligns)?))),
            ("printf", [format, values @ ..]) => {
                return Ok(Some(Some(self.printf(format, values)?)));
            }
            ("__assert_fail" | "__assertfail", [_, _, _, _, ..]) => {
                self.failed_assertion(args);
                return Ok(Some(None));
            }
            _ if name == "trap" && is_builtin
                || ["abort", "__cxa_pure_virtual"].contains(&name)
                || name.contains("__throw_") =>
            {
                let trap = self.trap(crate::TRAPPED, Vec::new());
                self.effect(trap);
                return Ok(Some(None));
            }
            _ if !is_builtin => return Ok(None),
            ("refuse" | "needs_nvidia", [cause]) => {
                let code = if name == "refuse" { Code::Intrinsic } else { Code::NvidiaOnly };
                return refuse(code, self.text_at(cause).unwrap_or_default());
            }
            (
                "lifetime" | "assume" | "experimental" | "invariant" | "prefetch" | "donothing"
                | "stackrestore",
                _,
            ) => return Ok(Some(None)),
            ("expect" | "threadlocal", [value, ..]) => return Ok(Some(Some(self.operand(value)?))),
            ("meets_host", []) => {
                self.lowerer.meets_host = true;
                return Ok(Some(None));
            }
            ("fail", [cause]) => {
                let failure = self.trap(&self.text_at(cause).unwrap_or_default(), Vec::new());
                self.effect(failure);
                return Ok(Some(None));
            }
            ("missed_lanes", [rank]) => {
                let place = self.lowerer.missed_lanes().index(unsigned(self.number(rank)?));
                let Value { ty, .. } = self.scalar_value(place.clone());
                return Ok(Some(Some(Value { expr: place.address(), ty })));
            }
            ("sample", _) => return self.sample(args).map(|()| Some(None)),
            ("texsurf", [.., handle]) => {
                if let llvm::Value::Symbol(name, _) = &handle.value {
                    self.lowerer.references.extend(self.lowerer.program.resolve(self.unit, name));
                }
                let variable = self.operand(handle)?;
                return Ok(Some(Some(self.load(variable, &call.ty, false, 0, false))));
            }
            ("barrier0", []) | ("barrier", [_]) if args.iter().all(|id| id.bits() == Some(0)) => {
                self.effect(Stmt::BARRIER);
                return Ok(Some(None));
            }
            ("fence" | "membar", []) => {
                self.fence();
                return Ok(Some(None));
            }
            ("block_count", [vote]) => {
                Expr::new(ExprKind::BlockCount(Box::new(self.number(vote)?)), Scalar::U32)
            }
            ("ballot", [vote]) => collective(WarpOp::Ballot, vec![self.number(vote)?]),
            ("sync_warp", []) => collective(WarpOp::Sync, vec![Expr::truth(true)]),
            ("shuffle" | "state_mask", [value, lane]) => collective(
                if name == "shuffle" { WarpOp::Shuffle } else { WarpOp::Expect },
                vec![
                    Expr::truth(true),
                    unsigned(self.number(value)?),
                    unsigned(self.number(lane)?),
                ],
            ),
            _ => match (name.strip_prefix("atomic_"), stated) {
                (Some(op), Some(ty)) => self.atomic(op, ty, args)?,
                _ => return Ok(None),
            },
        };
        let value = self.scalar_value(effect);
        Ok(Some(self.standalone(call, value)))
    }

    /// NVIDIA's OpenCL orders memory only within a block, so there it takes PTX.
    pub fn fence(&mut self) {
        let ptx = Ptx {
            text: "membar.gl;".to_owned(),
            constraints: Vec::new(),
            has_effects: true,
            orders_memory: true,
        };
        self.effect(match self.lowerer.flavor {
            Flavor::Nvidia { .. } => {
                Stmt::Eval(Expr::new(ExprKind::Ptx(Arc::new(ptx), Vec::new()), Type::Void))
            }
            Flavor::Portable | Flavor::Checked => Stmt::Fence,
        });
    }

    fn atomic(&mut self, name: &str, ty: Scalar, args: &[Operand]) -> Step<Expr> {
        let Some(mut op) = look_up(ATOMICS, name).filter(|_| ty.size() >= 4 && !args.is_empty())
        else {
            return refuse(
                Code::Intrinsic,
                format!("OpenCL has no atomic `{name}` of {} bits", ty.bits()),
            );
        };
        let (cell, pointee) = (self.operand(&args[0])?, self.lowerer.types.scalar(ty));
        let mut operands = vec![self.repoint(cell, pointee, false).expr];
        for arg in &args[1..] {
            let value = recast(self.number(arg)?, ty);
            operands.push(if name.ends_with("sub") { value.unary(UnaryOp::Neg) } else { value });
        }
        // With the greatest limit these are plain additions, which every device has.
        if let (AtomicOp::Increment | AtomicOp::Decrement, [_, limit]) = (op, &mut operands[..])
            && limit.constant() == Some(u32::MAX.into())
        {
            *limit = Expr::number(ty, if op == AtomicOp::Increment { 1 } else { -1 });
            op = AtomicOp::Add;
        }
        Ok(Expr::new(ExprKind::Atomic(op, operands), ty))
    }

    /// `atomicrmw` and `cmpxchg`.
    pub fn llvm_atomic(&mut self, name: &str, instruction: &Instruction) -> Step<Value> {
        let args = &instruction.args;
        let ty = scalar_of(&args[args.len() - 1].ty).unwrap_or(Scalar::U64);
        let mut atomic =
            self.atomic(name, if name.starts_with('u') { ty.unsigned() } else { ty }, args)?;
        let mut expected = None;
        if let ExprKind::Atomic(AtomicOp::CompareAndSwap, operands) = &mut atomic.kind {
            let value = self.scalar_value(operands[1].clone());
            operands[1] = expected.insert(self.settled("expected", value).expr).clone();
        }
        self.flush(None);
        let old = self.scalar_value(atomic);
        let old = self.spill("old", old);
        let Some(expected) = expected else { return Ok(old) };
        let ty = self.lowerer.types.guess(self.unit, &instruction.ty);
        let stored = self.lowerer.types.stored(ty).clone();
        let parts = [old.expr.clone(), old.expr.binary(BinaryOp::Eq, expected)];
        let parts = parts
            .into_iter()
            .zip(stored.members())
            .map(|(part, (ty, _))| recast(part, ty.as_scalar().unwrap_or(Scalar::U64)));
        Ok(Value { expr: Expr::new(ExprKind::Construct(parts.collect()), stored.clone()), ty })
    }
}

type Operation = Box<dyn FnOnce(Vec<Expr>) -> Expr>;

/// What a function on numbers computes.
fn operation(
    name: &str,
    stated: Option<Scalar>,
    result: Scalar,
    args: &[Operand],
) -> Option<Operation> {
    use BinaryOp::*;
    let first = args.first().and_then(|arg| scalar_of(&arg.ty));
    let is_float = first.is_some_and(Scalar::is_float);
    let plain = name
        .strip_suffix('f')
        .filter(|_| first == Some(Scalar::F32) && !["erf", "f32_to_half"].contains(&name))
        .unwrap_or(name);
    let function = look_up(if is_float { FLOAT_FUNCTIONS } else { INTEGER_FUNCTIONS }, plain);
    if let Some(function) = function.filter(|function| args.len() >= function.arity()) {
        let ty =
            stated.or(first.map(|ty| if name.starts_with('u') { ty.unsigned() } else { ty }))?;
        let ty = if name.starts_with('s') || function == Math::Abs {
            signed(Expr::literal(ty, 0)).scalar()
        } else {
            ty
        };
        return Some(Box::new(move |mut values| {
            let own = |value: Expr| if is_float { signed(value) } else { recast(value, ty) };
            let first = own(values.remove(0));
            let value =
                first.math(function, values.into_iter().take(function.arity() - 1).map(own));
            if value.ty.size() == result.size() { value } else { resize(value, result) }
        }));
    }
    let constant = |value: i128| -> Operation { Box::new(move |_| Expr::number(result, value)) };
    Some(match (plain, args.len()) {
        ("thread_rank", 0) => Box::new(|_| Expr::builtin(Builtin::ThreadRank).convert(Scalar::U32)),
        ("bitcast", 1) => {
            Box::new(move |mut values| recast(values.remove(0), stated.unwrap_or(result)))
        }
        ("half_to", 1) => {
            Box::new(|mut values| values.remove(0).bitcast(Scalar::F16).convert(Scalar::F32))
        }
        ("f32_to_half", 1) => Box::new(|mut values| {
            Expr::new(ExprKind::Convert(Mode::Exact, Box::new(values.remove(0))), Scalar::F16)
                .bitcast(Scalar::U16)
        }),
        ("fmod", 2) => Box::new(|values| values[0].clone().binary(Rem, values[1].clone())),
        ("fmuladd", 3) => Box::new(|values| {
            let product = binary(values[0].clone(), Mul, Mode::Loose, values[1].clone());
            binary(product, Add, Mode::Loose, values[2].clone())
        }),
        ("lround" | "llround" | "lrint" | "llrint", 1) => {
            let function = if name.contains("round") { Math::Round } else { Math::RoundTiesEven };
            Box::new(move |mut values| values.remove(0).math(function, []).convert(result))
        }
        ("fshl" | "fshr", 3) => {
            let is_left = name == "fshl";
            Box::new(move |values| {
                let [high, low, count] = [0, 1, 2].map(|at| unsigned(values[at].clone()));
                let width = Expr::number(Scalar::U32, result.bits().into());
                let count = resize(count, Scalar::U32).binary(Rem, width.clone());
                let rest = width.binary(Sub, count.clone());
                let (left, right) = if is_left { (count, rest) } else { (rest, count) };
                high.math(Math::UnboundedShl, [left])
                    .binary(BitOr, low.math(Math::UnboundedShr, [right]))
            })
        }
        ("is.fpclass", 2) => {
            let classes = args[1].bits()?;
            Box::new(move |mut values| is_in_classes(values.remove(0), classes))
        }
        ("is.constant", 1) => constant(0),
        ("objectsize", 4) => constant(if args[1].bits() == Some(0) { -1 } else { 0 }),
        _ => return None,
    })
}

/// `llvm.is.fpclass`, whose bits stand for NaNs and then for ranges from -infinity upwards.
fn is_in_classes(value: Expr, classes: u64) -> Expr {
    match classes {
        0b00_0000_0011 => return value.math(Math::IsNan, []),
        0b10_0000_0100 => return value.math(Math::IsInfinite, []),
        0b01_1111_1000 => return value.math(Math::IsFinite, []),
        _ => {}
    }
    let (word, fraction) =
        if value.scalar() == Scalar::F32 { (Scalar::U32, 23) } else { (Scalar::U64, 52) };
    let (sign, normal) = (1i128 << (word.bits() - 1), 1i128 << fraction);
    let positive =
        [(0, 1), (1, normal), (normal, sign - normal), (sign - normal, sign - normal + 1)];
    let negative = positive.into_iter().rev().map(|(start, end)| (start + sign, end + sign));
    let bits = recast(value.clone(), word);
    let ranges =
        negative.chain(positive).enumerate().filter(|(at, _)| classes >> (at + 2) & 1 == 1);
    let tests = ranges.map(|(_, (start, end))| {
        bits.clone().with(BinaryOp::Sub, start).with(BinaryOp::Lt, end - start)
    });
    tests.fold(Expr::truth(classes & 3 != 0).and(value.math(Math::IsNan, [])), Expr::or)
}
