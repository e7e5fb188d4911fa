//! What a pointer points to, as a place with numbers left open.
//!
//! `&tile[row][column]` has the shape `tile[_][_]`. A pointer variable keeps one shape, and becomes
//! a variable for each number. Only the array at the root may differ, and then a number chooses it.

use crate::source::At;
use crate::tree::{Binary, Expr, Module, Op};
use crate::types::{Type, USIZE};
use crate::{Step, refuse};

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    roots: Vec<Expr>,
    /// From the root outwards.
    steps: Vec<(Op, Type)>,
}

/// `a + b` or `a - b` in `usize`, without a needless zero.
pub fn sum(a: Expr, b: Expr, is_back: bool) -> Expr {
    match (a.literal(), b.literal(), &b.op) {
        (_, Some(0), _) => a,
        (.., Op::Negate)
            if b.ty.integer().is_some_and(|ty| ty.is_signed())
                && !is_back
                && b.args[0].literal().is_some() =>
        {
            sum(a, b.args[0].clone(), true)
        }
        (Some(0), ..) if !is_back => match b.literal() {
            Some(value @ 0..) => Expr::number(value, USIZE, b.at),
            _ => b.cast(USIZE),
        },
        _ => a.binary(if is_back { Binary::Sub } else { Binary::Add }, b.cast(USIZE)),
    }
}

pub fn times(count: Expr, size: u64) -> Expr {
    match count.literal() {
        _ if size == 1 => count,
        Some(value) => Expr::number(value * i128::from(size), count.ty, count.at),
        None => count.cast(USIZE).with(Binary::Mul, size.into()),
    }
}

/// How many lanes the type of a vector has.
pub fn lanes(ty: &Type, module: &Module) -> u64 {
    match ty {
        Type::Struct(id) => module.structs[*id].fields.len() as u64,
        _ => 1,
    }
}

/// The element at which a vector starts.
pub fn first_lane(mut vector: Expr, module: &Module) -> Expr {
    let count = times(vector.args.remove(2), lanes(&vector.ty, module));
    let position = sum(vector.args.remove(1), count, false);
    vector.args.remove(0).index(position)
}

impl Shape {
    /// The shape of a place, and its numbers. The first of those is the choice of a root.
    pub fn of(mut place: Expr, module: &Module) -> Step<(Self, Vec<Expr>)> {
        let (at, step) = (place.at, (place.op.clone(), place.ty.clone()));
        let (inner, number) = match place.op {
            Op::Var(_) | Op::Constant(_) => {
                return Ok((
                    Self { roots: vec![place], steps: Vec::new() },
                    vec![Expr::number(0, USIZE, at)],
                ));
            }
            Op::Choose => {
                let choice = place.args.remove(0);
                return Ok((Self { roots: place.args, steps: Vec::new() }, vec![choice]));
            }
            Op::Index | Op::Vector => {
                let mut element =
                    if place.op == Op::Vector { first_lane(place, module) } else { place };
                (element.args.remove(0), element.args.pop())
            }
            Op::Field(_) | Op::View | Op::Flat => (place.args.remove(0), None),
            _ => {
                return refuse(at, "this points to a temporary value; give it to a variable first");
            }
        };
        let (mut shape, mut numbers) = Self::of(inner, module)?;
        shape.steps.push(step);
        numbers.extend(number);
        Ok((shape, numbers))
    }

    /// How many numbers it has, with the choice.
    pub fn numbers(&self) -> usize {
        1 + self.steps.iter().filter(|(op, _)| matches!(op, Op::Index | Op::Vector)).count()
    }

    pub fn chooses(&self) -> bool {
        self.roots.len() > 1
    }

    /// The shape that fits the places of both.
    pub fn join(&self, other: &Self, at: At) -> Step<Self> {
        let mut roots = self.roots.clone();
        roots.extend(other.roots.iter().filter(|root| !self.roots.contains(root)).cloned());
        roots.sort_by_key(Expr::as_var);
        let is_array =
            |root: &Expr| root.as_var().is_some() && root.ty.element() == roots[0].ty.element();
        let is_indexed = matches!(self.steps.first(), Some((Op::Index | Op::Vector, _)));
        if self.steps != other.steps
            || roots.len() > 1 && !(is_indexed && roots.iter().all(is_array))
        {
            return refuse(
                at,
                "this pointer points to things of different kinds; use one for each",
            );
        }
        Ok(Self { roots, steps: self.steps.clone() })
    }

    /// The numbers of a place, whose own shape fits this one.
    pub fn numbers_of(&self, place: Expr, module: &Module) -> Step<Vec<Expr>> {
        let at = place.at;
        let (own, mut numbers) = Self::of(place, module)?;
        if own.roots != self.roots {
            let positions =
                own.roots.iter().flat_map(|root| self.roots.iter().position(|it| it == root));
            let mut positions: Vec<_> =
                positions.map(|it| Expr::number(it as i128, USIZE, at)).collect();
            let mut choice = positions.pop().unwrap_or(Expr::number(0, USIZE, at));
            while let Some(position) = positions.pop() {
                let test = numbers[0].clone().with(Binary::Eq, positions.len() as i128);
                choice = Expr::new(Op::Select, [test, position, choice], USIZE, at);
            }
            numbers[0] = choice;
        }
        Ok(numbers)
    }

    pub fn place(&self, numbers: Vec<Expr>, at: At) -> Expr {
        let mut numbers = numbers.into_iter();
        let (choice, first) = (numbers.next(), self.roots[0].clone());
        let mut place = match first.ty.element() {
            Some(element) if self.chooses() => {
                let args: Vec<_> = choice.into_iter().chain(self.roots.clone()).collect();
                Expr::new(Op::Choose, args, Type::Slice(Box::new(element.clone())), at)
            }
            _ => Expr { at, ..first },
        };
        for (op, ty) in &self.steps {
            place = place.under(op.clone(), ty.clone());
            place
                .args
                .extend(matches!(op, Op::Index | Op::Vector).then(|| numbers.next()).flatten());
            place.args.extend((*op == Op::Vector).then(|| Expr::number(0, USIZE, at)));
        }
        place
    }
}

/// The place that lies some elements on from another.
pub fn moved(mut place: Expr, by: Expr, is_back: bool, module: &Module) -> Step<Expr> {
    let at = by.at;
    match place.op {
        _ if by.literal() == Some(0) => {}
        Op::Index => place.args[1] = sum(place.args[1].take(), by, is_back),
        Op::Vector if !is_back && place.args[1].literal() == Some(0) => {
            place.args[2] = sum(place.args[2].take(), by, false)
        }
        Op::Vector => {
            place.args[1] = sum(place.args[1].take(), times(by, lanes(&place.ty, module)), is_back)
        }
        Op::View => place.args[0] = moved(place.args[0].take(), by, is_back, module)?,
        _ => {
            let (Op::Field(own), Some(Type::Struct(id))) =
                (&place.op, place.args.first().map(|it| &it.ty))
            else {
                return refuse(at, "this steps away from a single variable; make that an array");
            };
            let fields = &module.structs[*id].fields;
            let step = by
                .value(&module.constants)
                .filter(|_| !is_back && fields.iter().all(|it| it.ty == place.ty));
            match step.and_then(|step| usize::try_from(step + *own as i128).ok()) {
                Some(field) if field < fields.len() => place.op = Op::Field(field),
                _ => {
                    return refuse(
                        at,
                        "this indexes the fields of a struct; name them, or use an array",
                    );
                }
            }
        }
    }
    Ok(place)
}

/// `rows[i]` as the first of its elements, in an array of all the rows.
fn flattened(mut row: Expr) -> Expr {
    let (Op::Index, Type::Array(element, len)) = (&row.op, row.ty.clone()) else {
        return row.first();
    };
    let position = times(row.args.remove(1), len);
    row.args.remove(0).under(Op::Flat, Type::Slice(element)).index(position)
}

/// `&rows[0][0]` is how C points to all the rows.
pub fn spanning(mut place: Expr) -> Expr {
    let is_start = |place: &Expr| place.op == Op::Index && place.args[1].literal() == Some(0);
    if is_start(&place) && is_start(&place.args[0]) {
        flattened(spanning(place.args.remove(0)))
    } else {
        place
    }
}

/// A place, seen through a pointer to another type.
pub fn viewed(mut place: Expr, to: &Type, module: &Module) -> Step<Expr> {
    let at = place.at;
    let lane = match to {
        Type::Struct(id) if module.structs[*id].is_builtin => {
            Some(&module.structs[*id].fields[0].ty)
        }
        _ => None,
    };
    let inner = match (&place.op, &place.ty, to) {
        _ if place.ty == *to || *to == Type::Void => return Ok(place),
        (Op::View, ..) => place.args.remove(0),
        (Op::Vector, ..) => first_lane(place, module),
        (_, Type::Scalar(own), Type::Scalar(other)) if own.bits() == other.bits() => {
            return Ok(place.under(Op::View, to.clone()));
        }
        (Op::Index, own, _) if lane == Some(own) => {
            place.args.push(Expr::number(0, USIZE, at));
            return Ok(Expr { op: Op::Vector, ty: to.clone(), ..place });
        }
        (_, Type::Array(..), _) => flattened(place),
        (op, Type::Struct(id), Type::Scalar(_))
            if *op != Op::Index && !module.structs[*id].fields.is_empty() =>
        {
            let ty = module.structs[*id].fields[0].ty.clone();
            place.under(Op::Field(0), ty)
        }
        _ => {
            return refuse(
                at,
                "a slice cannot be read as this other type; give the memory one type",
            );
        }
    };
    viewed(inner, to, module)
}
