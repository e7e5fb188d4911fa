//! Turns pointers into positions in the arrays and slices that they point into.
//!
//! What is left of them is the address of a place, as the argument of a call.

use std::collections::{HashMap, HashSet};

use super::shape::{self, Shape};
use crate::tree::{Binary, Expr, Function, Kind, Module, Op, VarId, Variable};
use crate::types::{BOOL, Scalar, Type, USIZE};
use crate::{Refusal, Step, refuse, visit};

pub fn remove(function: &mut Function, module: &Module) -> Step<()> {
    let mut body = std::mem::take(&mut function.body);
    let mut assignments = Vec::new();
    visit::walk(&body, &mut |expr| assignments.extend(assignment(expr, function)));
    let mut pointers = Pointers {
        function,
        module,
        known: HashMap::new(),
        nullable: HashSet::new(),
        failures: HashMap::new(),
    };
    pointers.find_shapes(&assignments)?;
    let mut outcome = Ok(());
    visit::each_block(&mut body, &mut |block| {
        for expr in block.iter_mut().flat_map(|stmt| stmt.exprs_mut()) {
            outcome =
                outcome.clone().and_then(|()| pointers.effect(expr.take()).map(|own| *expr = own));
        }
    });
    function.body = body;
    outcome
}

/// The pointer variable that an expression declares or sets, and its new value.
fn assignment(expr: &Expr, function: &Function) -> Option<(VarId, Option<Expr>)> {
    let offset = |by: Expr, op: Binary| {
        Expr::new(
            Op::Offset(op == Binary::Sub),
            [expr.args[0].clone(), by],
            expr.args[0].ty.clone(),
            expr.at,
        )
    };
    let (id, value) = match (&expr.op, &expr.args[..]) {
        (&Op::Let(id), value) => (id, value.first()),
        (Op::Assign(_) | Op::Step(..), [var, value @ ..]) => (var.as_var()?, value.first()),
        _ => return None,
    };
    function.variables[id].ty.is_pointer().then(|| match expr.op {
        Op::Assign(Some((op, _))) => (id, value.map(|by| offset(by.clone(), op))),
        Op::Step(op, _) => (id, Some(offset(Expr::number(1, USIZE, expr.at), op))),
        _ => (id, value.cloned()),
    })
}

struct Pointers<'a> {
    function: &'a mut Function,
    module: &'a Module,
    /// The shape of each pointer variable, and what stands for its numbers.
    known: HashMap<VarId, (Shape, Vec<Expr>)>,
    nullable: HashSet<VarId>,
    /// Why a variable has no shape.
    failures: HashMap<VarId, Refusal>,
}

impl Pointers<'_> {
    fn find_shapes(&mut self, assignments: &[(VarId, Option<Expr>)]) -> Step<()> {
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for (id, value) in assignments {
                let Some(value) = value else { continue };
                is_changed |= self.may_be_null(value) && self.nullable.insert(*id);
                // What fails now may not in a later round.
                let outcome = self.target(value.clone());
                let Ok(Some(place)) = outcome else {
                    self.failures.extend(outcome.err().map(|refusal| (*id, refusal)));
                    continue;
                };
                let place = shape::spanning(place);
                let (own, old) =
                    (Shape::of(place.clone(), self.module)?.0, self.known.get(id).cloned());
                let shape =
                    old.as_ref().map_or(Ok(own.clone()), |(old, _)| old.join(&own, value.at))?;
                let mut numbers = shape.numbers_of(place, self.module)?;
                for (position, number) in numbers.iter_mut().enumerate() {
                    // A number that is always the same literal needs no variable.
                    *number = match old.as_ref().map(|(_, numbers)| &numbers[position]) {
                        Some(variable) if variable.as_var().is_some() => variable.clone(),
                        _ if position == 0 && shape.chooses() => {
                            self.variable(*id, position, &shape)
                        }
                        _ if position == 0 => Expr::number(0, USIZE, value.at),
                        old if number.literal().is_some()
                            && old.is_none_or(|old| old == number) =>
                        {
                            continue;
                        }
                        _ => self.variable(*id, position, &shape),
                    };
                }
                let found = (shape, numbers);
                is_changed |= old.as_ref() != Some(&found);
                self.known.insert(*id, found);
            }
        }
        Ok(())
    }

    /// A new variable for one of a pointer's numbers.
    fn variable(&mut self, pointer: VarId, position: usize, shape: &Shape) -> Expr {
        let Variable { name, at, kind, .. } = self.function.variables[pointer].clone();
        let (name, kind) = match position {
            0 => (format!("{name}_choice"), Kind::Temporary),
            _ if position + 1 < shape.numbers() => (format!("{name}_row"), Kind::Temporary),
            _ if kind == Kind::Reference => (format!("{name}_at"), Kind::Temporary),
            _ => (name, kind),
        };
        let id = self.function.add(Variable::new(&name, USIZE, kind, at));
        self.function.var(id, at)
    }

    fn may_be_null(&self, pointer: &Expr) -> bool {
        match pointer.op {
            Op::Null | Op::Zero => true,
            Op::Var(id) => self.nullable.contains(&id),
            _ => pointer.args.iter().any(|arg| arg.ty.is_pointer() && self.may_be_null(arg)),
        }
    }

    /// The place that a pointer points to, unless it is null or has not been given one.
    fn target(&mut self, mut pointer: Expr) -> Step<Option<Expr>> {
        let (at, module) = (pointer.at, self.module);
        Ok(Some(match (&pointer.op, &mut pointer.args[..]) {
            (Op::Null | Op::Zero, _) => return Ok(None),
            (Op::Var(id), _) => match (self.known.get(id), self.failures.get(id)) {
                (Some((shape, numbers)), _) => shape.place(numbers.clone(), at),
                (None, failure) => return failure.cloned().map_or(Ok(None), Err),
            },
            (Op::Address, [Expr { op: Op::Select, args, .. }])
                if args[1..].iter().all(is_place) =>
            {
                let [test, yes, no] = [0, 1, 2].map(|position| args[position].take());
                return self.select(test, yes.address(), no.address());
            }
            (Op::Address, [place]) => {
                let place = self.value(place.take())?;
                let Op::Var(id) = place.op else { return Ok(Some(place)) };
                let variable = &mut self.function.variables[id];
                variable.ty = variable.ty.clone().stored();
                self.function.var(id, at)
            }
            (&Op::Offset(is_back), [base, by]) => {
                let (element, by) = (base.ty.element().cloned(), self.value(by.take())?);
                let Some(place) = self.target(base.take())? else { return Ok(None) };
                if element != Some(place.ty.clone().stored()) {
                    return refuse(at, "this counts bytes; count the elements of an array");
                }
                shape::moved(place, by, is_back, module)?
            }
            (Op::Cast, [inner]) => {
                if let Some(moved) = in_elements(inner, &pointer.ty, module) {
                    return self.target(moved);
                }
                let Some(place) = self.target(inner.take())? else { return Ok(None) };
                match pointer.ty.element() {
                    Some(Type::Array(element, 0)) => shape::viewed(place, element, module)?,
                    element => shape::viewed(place, element.unwrap_or(&Type::Void), module)?,
                }
            }
            (Op::Select, [test, yes, no]) => {
                return self.select(test.take(), yes.take(), no.take());
            }
            (Op::Step(..), [var]) => {
                let mut place = self.pointee(var.take())?;
                if place.op != Op::Index || place.args[1].as_var().is_none() {
                    return refuse(at, "move this `++` or `--` to a statement of its own");
                }
                place.args[1] = place.args[1].take().under(pointer.op, USIZE);
                place
            }
            _ => return refuse(at, "set this pointer in a statement of its own"),
        }))
    }

    fn pointee(&mut self, pointer: Expr) -> Step<Expr> {
        let at = pointer.at;
        self.target(pointer)?
            .map_or(refuse(at, "this pointer points to no array that is known"), Ok)
    }

    fn select(&mut self, test: Expr, yes: Expr, no: Expr) -> Step<Option<Expr>> {
        let (at, test) = (test.at, self.value(test)?);
        let (yes, no) = match (self.target(yes)?, self.target(no)?) {
            (Some(yes), Some(no)) => (yes, no),
            (yes, no) if test.is_pure() => return Ok(yes.or(no)),
            _ => return refuse(at, "give this condition to a variable first"),
        };
        let shape = Shape::of(yes.clone(), self.module)?
            .0
            .join(&Shape::of(no.clone(), self.module)?.0, at)?;
        let pairs =
            shape.numbers_of(yes, self.module)?.into_iter().zip(shape.numbers_of(no, self.module)?);
        let choose = |(yes, no): (Expr, Expr)| match yes == no {
            true => yes,
            false => Expr::new(Op::Select, [test.clone(), yes, no], USIZE, at),
        };
        match test.is_pure() {
            true => Ok(Some(shape.place(pairs.map(choose).collect(), at))),
            false => refuse(at, "give this condition to a variable first"),
        }
    }

    /// An expression whose value may be unused.
    fn effect(&mut self, expr: Expr) -> Step<Expr> {
        let at = expr.at;
        let Some((id, value)) = assignment(&expr, self.function) else { return self.value(expr) };
        let place =
            value.map(|value| self.target(value)).transpose()?.flatten().map(shape::spanning);
        let nothing = Expr::new(Op::Zero, [], Type::Void, at);
        let Some((shape, variables)) = self.known.get(&id).cloned() else { return Ok(nothing) };
        let mut numbers = match place {
            Some(place) => shape.numbers_of(place, self.module)?.into_iter().map(Some).collect(),
            None => vec![None; variables.len()],
        };
        let mut steps = Vec::new();
        for position in 1..numbers.len() {
            let is_stale = |value: &&mut Expr| {
                variables[..position].iter().flat_map(Expr::as_var).any(|it| value.mentions(it))
            };
            if let Some(value) = numbers[position].as_mut().filter(is_stale) {
                let (keep, kept) = self.function.temporary("position", value.take());
                steps.push(keep);
                *value = kept;
            }
        }
        for (variable, number) in variables.into_iter().zip(numbers) {
            let Op::Var(own) = variable.op else { continue };
            steps.extend(match number {
                _ if matches!(expr.op, Op::Let(_)) => {
                    Some(Expr::new(Op::Let(own), Vec::from_iter(number), Type::Void, at))
                }
                Some(Expr { op: Op::Binary(op @ (Binary::Add | Binary::Sub)), args, .. })
                    if args[0] == variable =>
                {
                    Some(Expr::new(Op::Assign(Some((op, Scalar::Usize))), args, USIZE, at))
                }
                number => number.filter(|it| *it != variable).map(|number| variable.assign(number)),
            });
        }
        Ok(nothing.after(steps))
    }

    fn value(&mut self, mut expr: Expr) -> Step<Expr> {
        let at = expr.at;
        match (&expr.op, &mut expr.args[..]) {
            (Op::Deref, [pointer]) => return self.pointee(pointer.take()),
            // Dynamic shared memory, under the name and the type of another declaration.
            (Op::Index, [Expr { op: Op::Deref, ty: Type::Array(_, 0), args, .. }, _]) => {
                return self.pointee(args[0].take());
            }
            (Op::Cast, [pointer]) if pointer.ty.is_pointer() && expr.ty == BOOL => {
                return Ok(self.is_null(pointer.take())?.under(Op::Not, BOOL));
            }
            (&Op::Binary(op), [a, b]) if a.ty.is_pointer() => {
                return self.compare(op, a.take(), b.take());
            }
            (Op::Call(_), args) => {
                for arg in args {
                    *arg = match arg.ty.is_pointer() {
                        true => {
                            let place = self.pointee(arg.take())?;
                            let ty = place.ty.clone().pointer();
                            place.under(Op::Address, ty)
                        }
                        false => self.value(arg.take())?,
                    };
                }
            }
            (Op::Sequence, [first @ .., last]) => {
                first
                    .iter_mut()
                    .try_for_each(|part| self.effect(part.take()).map(|own| *part = own))?;
                *last = self.value(last.take())?;
            }
            _ if expr.ty.is_pointer() => {
                return refuse(at, "set this pointer in a statement of its own");
            }
            (_, args) => {
                args.iter_mut().try_for_each(|arg| self.value(arg.take()).map(|own| *arg = own))?
            }
        }
        match (&expr.op, &mut expr.args[..]) {
            (&Op::Field(lane), [vector]) if vector.op == Op::Vector => {
                let lane = Expr::number(lane as i128, USIZE, at);
                shape::moved(
                    shape::first_lane(vector.take(), self.module),
                    lane,
                    false,
                    self.module,
                )
            }
            (Op::Assign(_) | Op::Step(..) | Op::Atomic(_), [place, ..]) if !is_place(place) => {
                refuse(at, "this changes the result of an operation; write it as two statements")
            }
            _ => Ok(expr),
        }
    }

    /// An empty slice stands for a null parameter.
    fn is_null(&mut self, pointer: Expr) -> Step<Expr> {
        let (at, may_be_null) = (pointer.at, self.may_be_null(&pointer));
        let mut place = self.pointee(pointer)?;
        match &mut place.args[..] {
            [slice @ Expr { op: Op::Var(_), ty: Type::Slice(_), .. }, position]
                if !may_be_null && position.is_pure() =>
            {
                Ok(slice.take().under(Op::Method("is_empty"), BOOL))
            }
            _ => refuse(
                at,
                "only a parameter can be tested for null; keep a `bool` beside this pointer",
            ),
        }
    }

    fn compare(&mut self, op: Binary, a: Expr, b: Expr) -> Step<Expr> {
        let at = a.at;
        let is_null = |pointer: &Expr| !pointer.any(&|it| !matches!(it.op, Op::Null | Op::Cast));
        if matches!(op, Binary::Eq | Binary::Ne) && (is_null(&a) || is_null(&b)) {
            let test = self.is_null(if is_null(&a) { b } else { a })?;
            return Ok(if op == Binary::Eq { test } else { test.under(Op::Not, BOOL) });
        }
        let (element, may_be_null) =
            (a.ty.element().cloned(), self.may_be_null(&a) || self.may_be_null(&b));
        let (mut a, mut b) = (self.pointee(a)?, self.pointee(b)?);
        let is_one_array = a.op == Op::Index && b.op == Op::Index && a.args[0] == b.args[0];
        if may_be_null || !is_one_array || !a.args[0].is_pure() || element.as_ref() != Some(&a.ty) {
            return refuse(at, "these pointers may be in different arrays; compare indices");
        }
        // A pointer may stand just before its array.
        Ok(a.args.remove(1).cast(Scalar::I64).binary(op, b.args.remove(1).cast(Scalar::I64)))
    }
}

/// `(char *)row + pitch`, for a cast back to the type of `row`. No aligned pointer leaves a remainder.
fn in_elements(mut pointer: &Expr, ty: &Type, module: &Module) -> Option<Expr> {
    let (size, align) = ty.element()?.layout(&module.structs);
    let mut terms = Vec::new();
    while let (&Op::Offset(is_back), [base, by]) = (&pointer.op, &pointer.args[..]) {
        base.ty.element()?.integer().filter(|byte| byte.bits() == 8)?;
        terms.push((if is_back { Binary::Sub } else { Binary::Add }, by.clone().cast(Scalar::I64)));
        pointer = base;
    }
    let start = pointer.args.first().filter(|it| pointer.op == Op::Cast && it.ty == *ty)?;
    let (sign, first) = terms.pop().filter(|_| size == align)?;
    let first = if sign == Binary::Sub { first.under(Op::Negate, Scalar::I64) } else { first };
    let bytes = terms.into_iter().rev().fold(first, |sum, (op, term)| sum.binary(op, term));
    let by = bytes.with(Binary::Div, size.into());
    Some(Expr::new(Op::Offset(false), [start.clone(), by], ty.clone(), start.at))
}

fn is_place(expr: &Expr) -> bool {
    expr.op == Op::Deref || !expr.roots().is_empty() || expr.is_part() && is_place(&expr.args[0])
}
