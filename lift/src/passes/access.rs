//! Spells out loads and stores: of atomics, through views, in lockstep, and where C converts on the way.

use super::shape::{first_lane, lanes, moved};
use crate::tree::{Binary, Expr, Function, Kind, Module, Op, Stmt};
use crate::types::{Scalar, Type, USIZE};
use crate::{Step, refuse, visit};

pub fn spell_out(function: &mut Function, module: &Module) -> Step<()> {
    for variable in function.variables.iter().filter(|it| it.is_atomic) {
        let is_memory = variable.kind == Kind::Shared
            || matches!(variable.ty, Type::Slice(_) | Type::Reference(_));
        let element = variable.ty.element().unwrap_or(&variable.ty);
        let cell =
            element.element().filter(|_| variable.kind == Kind::Shared || !function.is_kernel);
        if !is_memory || cell.unwrap_or(element).scalar().is_none_or(|ty| ty.bits() < 32) {
            let message =
                "is changed atomically, so it must be an array of 32-bit or 64-bit numbers";
            return refuse(variable.at, format!("`{}` {message}", variable.name));
        }
    }
    let mut body = std::mem::take(&mut function.body);
    let (mut access, mut outcome) = (Access { function, module }, Ok(()));
    visit::each_block(&mut body, &mut |block| {
        for stmt in block {
            let is_used = !matches!(stmt, Stmt::Do(_));
            for expr in stmt.exprs_mut() {
                outcome = outcome
                    .clone()
                    .and_then(|()| access.expr(expr.take(), is_used).map(|own| *expr = own));
            }
        }
    });
    function.body = body;
    outcome
}

/// Collects the values that find a place, in the order of their evaluation.
pub fn numbers_in<'a>(place: &'a mut Expr, found: &mut Vec<&'a mut Expr>) {
    match (&place.op, place.is_part()) {
        (Op::Var(_) | Op::Constant(_), _) => {}
        (Op::Choose, _) => found.push(&mut place.args[0]),
        (_, true) => {
            let (inner, numbers) = place.args.split_at_mut(1);
            numbers_in(&mut inner[0], found);
            found.extend(numbers);
        }
        _ => found.push(place),
    }
}

/// The same bits, as another type.
fn reinterpreted(value: Expr, to: &Type) -> Expr {
    let (Some(from), Some(ty)) = (value.ty.scalar(), to.scalar()) else { return value };
    let bits = Type::from(from.unsigned()).stored();
    let is_whole = |cast: &&Expr| cast.op == Op::Cast && cast.args[0].ty == bits;
    let source = Some(&value).filter(is_whole).map_or(&value, |cast| &cast.args[0]);
    if source.op == Op::Method("to_bits") && source.args[0].ty == *to {
        return source.args[0].clone();
    }
    let value =
        if from.is_float() { value.under(Op::Method("to_bits"), bits.clone()) } else { value };
    match ty.is_float() {
        true => value.cast(bits).under(Op::Library(format!("{}::from_bits", ty.name())), ty),
        false => value.cast(ty),
    }
}

struct Access<'a> {
    function: &'a mut Function,
    module: &'a Module,
}

impl Access<'_> {
    fn any_root(&self, place: &Expr, test: impl Fn(&crate::tree::Variable) -> bool) -> bool {
        place.roots().iter().any(|&id| test(&self.function.variables[id]))
    }

    fn is_atomic(&self, place: &Expr) -> bool {
        self.any_root(place, |root| root.is_atomic)
    }

    /// Only whole buffers and shared arrays are sure to be aligned for vectors.
    fn is_by_lanes(&self, place: &Expr) -> bool {
        let is_unsure = |root: &crate::tree::Variable| {
            root.is_atomic
                || root.kind != Kind::Shared
                    && !(self.function.is_kernel && matches!(root.ty, Type::Slice(_)))
        };
        place.op == Op::Vector
            && (place.args[0].as_var().is_none() || self.any_root(place, is_unsure))
    }

    fn keep(&mut self, name: &str, value: &mut Expr, steps: &mut Vec<Expr>) {
        let (keep, kept) = self.function.temporary(name, value.take());
        steps.push(keep);
        *value = kept;
    }

    /// Evaluates the numbers of a place that cannot be evaluated twice, or while the place is lent.
    fn freeze(&mut self, place: &mut Expr, steps: &mut Vec<Expr>, is_repeated: bool) {
        let roots = place.roots();
        let is_lent = place.any(&|it| matches!(it.op, Op::Choose | Op::Vector | Op::Borrow(_)));
        let mut numbers = Vec::new();
        numbers_in(place, &mut numbers);
        let is_unfit = |number: &Expr| {
            is_repeated && !number.is_pure()
                || is_lent && roots.iter().any(|&id| number.mentions(id))
        };
        if numbers.iter().any(|number| is_unfit(number)) {
            numbers
                .into_iter()
                .filter(|it| it.literal().is_none())
                .for_each(|it| self.keep("index", it, steps));
        }
    }

    /// Rewrites the numbers in a place, and gives each row of a flat array its own.
    fn place(&mut self, mut place: Expr) -> Step<Expr> {
        let mut numbers = Vec::new();
        numbers_in(&mut place, &mut numbers);
        numbers.into_iter().try_for_each(|it| self.expr(it.take(), true).map(|own| *it = own))?;
        self.unflatten(place)
    }

    fn unflatten(&mut self, mut place: Expr) -> Step<Expr> {
        let (at, is_part) = (place.at, place.is_part());
        match (&place.op, &mut place.args[..]) {
            (Op::Index, [Expr { op: Op::Flat, args, .. }, position]) => {
                let (Some(&Type::Array(_, len)), true) = (args[0].ty.element(), position.is_pure())
                else {
                    return refuse(at, "give this index to a variable first");
                };
                let part = |op| match position.literal() {
                    Some(0) => position.clone(),
                    _ => position.clone().with(op, len.into()),
                };
                Ok(self
                    .unflatten(args[0].take().index(part(Binary::Div)))?
                    .index(part(Binary::Rem)))
            }
            (Op::Choose, [_, roots @ ..]) if self.function.is_kernel => {
                let variables =
                    roots.iter().flat_map(Expr::as_var).map(|id| &self.function.variables[id]);
                let mut spaces: Vec<_> = variables
                    .map(|it| {
                        (
                            it.kind == Kind::Shared,
                            it.kind != Kind::Shared && matches!(it.ty, Type::Slice(_)),
                        )
                    })
                    .collect();
                spaces.dedup();
                match spaces.len() {
                    1 => Ok(place),
                    _ => {
                        refuse(at, "this pointer points into two kinds of memory; use one for each")
                    }
                }
            }
            (Op::Vector, _) => Ok(place),
            _ if is_part => {
                place.args[0] = self.unflatten(place.args[0].take())?;
                Ok(place)
            }
            _ => Ok(place),
        }
    }

    fn lanes_of(&mut self, vector: Expr) -> Step<Vec<Expr>> {
        let (at, count, first) =
            (vector.at, lanes(&vector.ty, self.module), first_lane(vector, self.module));
        let lane = |lane: u64| {
            moved(first.clone(), Expr::number(lane.into(), USIZE, at), false, self.module)
        };
        (0..count)
            .map(lane)
            .collect::<Step<Vec<_>>>()?
            .into_iter()
            .map(|it| self.unflatten(it))
            .collect()
    }

    fn load(&mut self, mut place: Expr) -> Step<Expr> {
        let (ty, at) = (place.ty.clone(), place.at);
        Ok(match place.op {
            Op::View => reinterpreted(self.load(place.args.remove(0))?, &ty),
            _ if self.is_by_lanes(&place) => {
                let mut steps = Vec::new();
                self.freeze(&mut place, &mut steps, true);
                let values = self.lanes_of(place)?.into_iter().map(|lane| self.load(lane));
                Expr::new(Op::Aggregate, values.collect::<Step<Vec<_>>>()?, ty, at).after(steps)
            }
            _ if self.is_atomic(&place) && ty.scalar().is_some() => {
                place.under(Op::Atomic("load"), ty)
            }
            _ => place,
        })
    }

    fn store(&mut self, mut place: Expr, mut value: Expr, steps: &mut Vec<Expr>) -> Step<()> {
        let at = place.at;
        match place.op {
            Op::View => {
                let value = reinterpreted(value.cast(place.ty), &place.args[0].ty);
                return self.store(place.args.remove(0), value, steps);
            }
            _ if self.is_by_lanes(&place) => {
                if value.as_var().is_none() {
                    self.keep("vector", &mut value, steps);
                }
                for (position, lane) in self.lanes_of(place)?.into_iter().enumerate() {
                    let part = value.clone().under(Op::Field(position), lane.ty.clone());
                    self.store(lane, part, steps)?;
                }
            }
            _ if self.is_atomic(&place) => {
                steps.push(Expr::new(Op::Atomic("store"), [place, value], Type::Void, at))
            }
            _ => steps.push(Expr { ty: Type::Void, ..place.assign(value) }),
        }
        Ok(())
    }

    fn expr(&mut self, mut expr: Expr, is_used: bool) -> Step<Expr> {
        let (ty, at, is_part) = (expr.ty.clone(), expr.at, expr.is_part());
        match (&expr.op, &mut expr.args[..]) {
            (&Op::Assign(op), [place, value]) => {
                let value = self.expr(value.take(), true)?;
                return self.assign(place.take(), op, value, ty, is_used.then_some(false));
            }
            (&Op::Step(op, is_late), [place]) => {
                let computed = ty.scalar().unwrap_or(Scalar::I32);
                let one = Expr::number(1, Scalar::I32, at).cast(computed);
                return self.assign(
                    place.take(),
                    Some((op, computed)),
                    one,
                    ty,
                    is_used.then_some(is_late),
                );
            }
            (Op::Borrow(_), [place, rest @ ..]) => {
                let own = self.place(place.take())?;
                *place = if own.op == Op::View || self.is_by_lanes(&own) {
                    self.load(own)?
                } else {
                    own
                };
                rest.iter_mut()
                    .try_for_each(|it| self.expr(it.take(), true).map(|own| *it = own))?;
            }
            (&Op::Atomic(method), [place, rest @ ..]) => {
                *place = self.place(place.take())?;
                rest.iter_mut()
                    .try_for_each(|it| self.expr(it.take(), true).map(|own| *it = own))?;
                if place.op == Op::View {
                    let (own, is_exchange) = (place.args[0].ty.clone(), method.ends_with("swap"));
                    let is_bitwise = own.integer().is_some()
                        && ty.integer().is_some()
                        && !method.starts_with("fetch_m");
                    if !is_exchange && !is_bitwise || method.starts_with("atomic_") {
                        return refuse(
                            at,
                            "this atomic function takes its memory for another type",
                        );
                    }
                    *place = place.args.remove(0);
                    rest.iter_mut().for_each(|it| *it = reinterpreted(it.take(), &own));
                    expr.ty = own;
                    return Ok(if is_used { reinterpreted(expr, &ty) } else { expr });
                }
            }
            (Op::Sequence, [first @ .., last]) => {
                first
                    .iter_mut()
                    .try_for_each(|it| self.expr(it.take(), false).map(|own| *it = own))?;
                *last = self.expr(last.take(), is_used)?;
            }
            _ if is_part => {
                let place = self.place(expr)?;
                return self.load(place);
            }
            (_, args) => args
                .iter_mut()
                .try_for_each(|it| self.expr(it.take(), true).map(|own| *it = own))?,
        }
        Ok(expr)
    }

    /// `ty` is the place's type in C. `result` says whether the value is used, and if it is the old one.
    fn assign(
        &mut self,
        place: Expr,
        op: Option<(Binary, Scalar)>,
        mut value: Expr,
        ty: Type,
        result: Option<bool>,
    ) -> Step<Expr> {
        let (at, mut place, mut steps) = (place.at, self.place(place)?, Vec::new());
        let is_lockstep = self.any_root(&place, |root| root.is_lockstep);
        let is_plain = !is_lockstep
            && !self.is_atomic(&place)
            && place.op != Op::View
            && !self.is_by_lanes(&place);
        let is_direct = op.is_none_or(|(op, computed)| {
            let are_integers = ty.integer().is_some() && computed.is_integer();
            ty == computed.into()
                || are_integers
                    && (op.is_modular()
                        || ty.integer().map(Scalar::bits) == Some(64)
                            && ty.integer().map(Scalar::is_signed) == Some(computed.is_signed()))
        });
        // A shift may become a method, which names its place twice.
        let is_direct = is_direct && (place.is_pure() || !op.is_some_and(|(op, _)| op.shifts()));
        let is_simple = is_plain && is_direct && (result.is_none() || place.as_var().is_some());
        let (mut frozen, is_repeated) = (Vec::new(), !is_simple && (op.is_some() || !is_plain));
        self.freeze(&mut place, &mut frozen, is_repeated);
        if !value.is_pure()
            && (!frozen.is_empty() || !is_simple && (op.is_some() || !place.is_pure()))
        {
            self.keep("value", &mut value, &mut steps);
        }
        steps.append(&mut frozen);
        let mut answer = Expr::new(Op::Zero, [], Type::Void, at);
        if result == Some(true) {
            answer = self.load(place.clone())?;
            self.keep("old", &mut answer, &mut steps);
        }
        if is_simple {
            answer = if result == Some(false) { place.clone() } else { answer };
            steps.push(Expr::new(Op::Assign(op), [place, value], Type::Void, at));
        } else {
            if let Some((op, computed)) = op {
                let old =
                    if result == Some(true) { answer.clone() } else { self.load(place.clone())? };
                value = old.cast(ty.clone()).cast(computed).binary(op, value).cast(ty.clone());
            }
            let reads = value.any(&|it| {
                self.any_root(it, |root| root.is_lockstep) || matches!(it.op, Op::Call(_))
            });
            if is_lockstep && reads || result == Some(false) {
                self.keep("value", &mut value, &mut steps);
            }
            answer = if result == Some(false) { value.clone() } else { answer };
            let wait = is_lockstep.then(|| Expr::library("sync_warp", [], Type::Void, at));
            steps.extend(wait.clone());
            self.store(place, value, &mut steps)?;
            steps.extend(wait);
        }
        Ok(match result {
            None if steps.len() == 1 => steps.remove(0),
            None => answer.after(steps),
            Some(_) => answer.cast(ty).after(steps),
        })
    }
}
