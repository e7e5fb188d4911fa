//! Calls of CUDA's library and C++'s.

use super::{Reader, math, warp};
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Binary, Expr, Op};
use crate::types::{BOOL, F32, Scalar, Type, USIZE};
use crate::{Step, refuse};

#[rustfmt::skip]
const ATOMICS: [(&str, &str); 11] = [
    ("Add", "fetch_add"), ("Sub", "fetch_sub"), ("Min", "fetch_min"), ("Max", "fetch_max"),
    ("And", "fetch_and"), ("Or", "fetch_or"), ("Xor", "fetch_xor"), ("Exch", "swap"),
    ("CAS", "compare_and_swap"), ("Inc", "atomic_inc"), ("Dec", "atomic_dec"),
];

impl<'a> Reader<'a> {
    /// The object of a method is the first argument.
    pub(super) fn library_call(
        &mut self,
        node: &'a Node,
        name: &str,
        args: &[&'a Node],
    ) -> Step<Expr> {
        let at = At::start(node);
        let lacking = || {
            let advice = match name {
                _ if name.starts_with("__threadfence") => {
                    "; end the kernel there, and launch another"
                }
                _ if name.starts_with("tex") || name.starts_with("surf") => {
                    "; pass the data as a pointer"
                }
                "memcpy" | "memset" => "; write it as a loop",
                _ => "",
            };
            refuse(at, format!("a Rust kernel has no counterpart of this `{name}`{advice}"))
        };
        if name == "printf" {
            return self.printf(args, at);
        }
        let ty = match self.type_of(node) {
            Err(_) if !name.starts_with("operator") => return lacking(),
            outcome => outcome?,
        };
        let given = args
            .iter()
            .filter(|arg| arg.kind != "CXXDefaultArgExpr" && !name.starts_with("__builtin_nan"));
        let mut args: Vec<_> = given.map(|arg| self.expr(arg)).collect::<Step<_>>()?;
        let by_reference = node.value_category != "prvalue";
        let known = match (name, &mut args[..]) {
            ("operator=", [place, value]) if ty == Scalar::F16.into() => {
                Some(place.take().assign(math::half(value.take())?))
            }
            ("operator=", [place, value]) => Some(place.take().assign(value.take())),
            ("move" | "forward" | "__builtin_expect", [value, ..])
                if by_reference || name.len() > 7 =>
            {
                Some(value.take())
            }
            ("__ldg" | "__ldca" | "__ldcs" | "__ldlu", [pointer]) => Some(pointer.take().deref()),
            ("__trap", []) => {
                Some(Expr::new(Op::Macro("panic", Some("the kernel trapped".into())), [], ty, at))
            }
            ("__builtin_unreachable", []) => {
                Some(Expr::new(Op::Macro("unreachable", None), [], ty, at))
            }
            ("__builtin_assume", [_]) => Some(Expr::new(Op::Zero, [], ty, at)),
            ("swap", [a, b])
                if a.is_pure()
                    && b.is_pure()
                    && !matches!(a.ty, Type::Struct(_) if ty != Type::Void) =>
            {
                let (keep, old) = self.body.function.temporary("old", a.clone());
                let steps = vec![keep, a.take().assign(b.clone()), b.take().assign(old)];
                Some(Expr::new(Op::Zero, [], Type::Void, at).after(steps))
            }
            // `std::min` and `std::max` keep the first of two that do not compare.
            ("min" | "max", [a, b]) if by_reference && ty.is_float() => {
                let mut steps = Vec::new();
                let [a, b] = [a, b].map(|it| self.simple(it.take(), &mut steps));
                let test = if name == "min" { [&b, &a] } else { [&a, &b] };
                let test = test[0].clone().binary(Binary::Lt, test[1].clone());
                Some(Expr::new(Op::Select, [test, b, a], ty, at).after(steps))
            }
            ("sincos" | "sincosf" | "__sincosf", [angle, sine, cosine]) => {
                let mut steps = Vec::new();
                let angle = self.simple(angle.take(), &mut steps);
                steps.push(sine.take().deref().assign(angle.clone().method("sin", [])));
                steps.push(cosine.take().deref().assign(angle.method("cos", [])));
                Some(Expr::new(Op::Zero, [], Type::Void, at).after(steps))
            }
            (_, lanes) if name.starts_with("make_") => match ty {
                Type::Struct(id) if self.module.structs[id].fields.len() == lanes.len() => {
                    Some(Expr::new(Op::Aggregate, args, ty, at))
                }
                _ => None,
            },
            (_, [pointer, ..]) if pointer.ty.is_pointer() => atomic(name, args, ty, at),
            _ if name.starts_with("operator") => half_operator(&name["operator".len()..], args, ty),
            _ => {
                let constants = &self.module.constants;
                let collective = warp::call(name, &args, &ty, at, constants);
                collective.or_else(|| math::call(name, args, ty.scalar()?, at))
            }
        };
        known.map_or_else(lacking, Ok)
    }

    /// A value that may be used twice.
    fn simple(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        if value.args.is_empty() && value.is_pure() {
            return value;
        }
        let (keep, value) = self.body.function.temporary("value", value);
        steps.push(keep);
        value
    }
}

fn atomic(name: &str, mut args: Vec<Expr>, ty: Type, at: At) -> Option<Expr> {
    let name = name.strip_prefix("atomic")?.trim_end_matches("_block").trim_end_matches("_system");
    let (_, method) = ATOMICS.iter().find(|(own, _)| *own == name)?;
    ty.scalar().filter(|ty| ty.bits() >= 32)?;
    args[0] = args[0].take().deref();
    Some(Expr::new(Op::Atomic(method), args, ty, at))
}

/// One operation on 16-bit floats rounds the same when it is done in `f32`.
pub fn half_operator(sign: &str, mut args: Vec<Expr>, ty: Type) -> Option<Expr> {
    let half = Type::from(Scalar::F16);
    args.iter().all(|arg| arg.ty == half).then_some(())?;
    let assigned = sign.strip_suffix('=').and_then(Binary::parse);
    match (&mut args[..], Binary::parse(sign), assigned) {
        ([value], ..) if sign.starts_with(' ') && ty.scalar().is_some() && ty != USIZE => {
            Some(value.take().cast(F32).cast(ty))
        }
        ([value], Some(Binary::Sub), _) => {
            Some(value.take().cast(F32).under(Op::Negate, F32).cast(half))
        }
        ([a, b], Some(op), _) => {
            let result = a.take().cast(F32).binary(op, b.take().cast(F32));
            Some(if ty == BOOL { result } else { result.cast(half) })
        }
        ([place, value], None, Some(op)) => {
            let at = place.at;
            let args = [place.take(), value.take().cast(F32)];
            Some(Expr::new(Op::Assign(Some((op, Scalar::F32))), args, half, at))
        }
        _ => None,
    }
}
