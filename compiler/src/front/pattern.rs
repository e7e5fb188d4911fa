//! `let`, `match` and their patterns.

use super::builder::{Builder, Flow};
use super::control::Join;
use super::syntax::{Arm, Binding, Bound, Line, Node, Pattern};
use super::value::Value;
use crate::ir::{BinaryOp, Case, Expr, ExprKind, Scalar, Space, Stmt};

/// What a pattern asks of a value, and what it binds if that holds.
struct Matched {
    condition: Expr,
    bindings: Vec<(Binding, Value)>,
}

impl Builder<'_> {
    pub fn let_statement(&mut self, pattern: &Pattern, value: &Node, line: Line) -> Flow<Value> {
        let (locals, globals) = (self.function.locals.len(), self.context.module.globals.len());
        let value = self.lower_at(value, line)?;
        match *pattern {
            Pattern::Bind(binding, None) if !binding.by_reference => {
                self.name_shared(binding, &value, globals);
                self.declare(binding, value, locals)?;
            }
            _ => self.bind(pattern, value)?,
        }
        Ok(Value::UNIT)
    }

    /// Gives a shared array that this `let` has just made the name of its binding.
    fn name_shared(&mut self, binding: Binding, value: &Value, first_new: usize) {
        if let Value::Slice(slice) = value
            && let Some(&ExprKind::Global(id)) =
                slice.pointer.decayed_array().map(|array| &array.kind)
            && let Some(global) = self.context.module.globals.get_mut(id.0)
            && id.0 >= first_new
            && global.space == Space::Shared
        {
            global.name = binding.name.to_owned();
        }
    }

    /// Declares a binding. It takes over a temporary that was made at or after `first_new`.
    fn declare(&mut self, binding: Binding, value: Value, first_new: usize) -> Flow<()> {
        let mut value = self.storable(value)?;
        let mut taken = Vec::new();
        for (name, leaf, is_length) in value.named_leaves(binding.name) {
            let is_global =
                leaf.decayed_array().is_some_and(|array| matches!(array.kind, ExprKind::Global(_)));
            if !binding.mutable && (is_global || is_length && leaf.as_integer().is_some()) {
                continue;
            }
            let id = match leaf.as_local() {
                Some(id)
                    if id.0 >= first_new
                        && self.function.locals[id.0].temporary
                        && !taken.contains(&id) =>
                {
                    id
                }
                _ => {
                    let (id, place) = self.local(&name, leaf.ty.clone(), false);
                    self.out.push(Stmt::Let(id, Some(std::mem::replace(leaf, place))));
                    id
                }
            };
            taken.push(id);
            let local = &mut self.function.locals[id.0];
            (local.name, local.temporary, local.is_length) = (name, false, is_length);
        }
        self.define(binding, value);
        Ok(())
    }

    /// Binds a pattern that always matches.
    pub fn bind(&mut self, pattern: &Pattern, mut value: Value) -> Flow<()> {
        if !matches!(pattern, Pattern::Bind(_, None) | Pattern::Wild) {
            self.hold(&mut value)?;
        }
        let matched = self.matched(pattern, value)?;
        self.declare_all(matched.bindings)
    }

    fn declare_all(&mut self, bindings: Vec<(Binding, Value)>) -> Flow<()> {
        bindings
            .into_iter()
            .try_for_each(|(binding, value)| self.declare(binding, value, usize::MAX))
    }

    /// Makes a value fit to be taken apart.
    fn hold(&mut self, value: &mut Value) -> Flow<()> {
        match value {
            Value::Data(data) if !data.is_place() => *data = self.frozen("value", data.clone()),
            _ => self.pin(value)?,
        }
        Ok(())
    }

    fn matched(&mut self, pattern: &Pattern, value: Value) -> Flow<Matched> {
        let mut bindings = Vec::new();
        let condition = self.take_apart(pattern, value, false, &mut bindings)?;
        Ok(Matched { condition, bindings })
    }

    /// `behind_reference` is Rust's default binding mode.
    fn take_apart(
        &mut self,
        pattern: &Pattern,
        value: Value,
        behind_reference: bool,
        bindings: &mut Vec<(Binding, Value)>,
    ) -> Flow<Expr> {
        let mut condition = Expr::truth(true);
        let parts_by_reference = behind_reference || value.clone().dereferenced().is_ok();
        match *pattern {
            Pattern::Wild => {}
            Pattern::Bind(binding, inner) => {
                let by_reference = binding.by_reference || behind_reference && !binding.mutable;
                let bound =
                    if by_reference { self.borrow(value.clone(), false) } else { value.clone() };
                bindings.push((binding, bound));
                if let Some(inner) = inner {
                    condition = self.take_apart(inner, value, behind_reference, bindings)?;
                }
            }
            Pattern::Reference(inner) => {
                let value = value.dereferenced().unwrap_or_else(|value| *value);
                condition = self.take_apart(inner, value, false, bindings)?;
            }
            Pattern::Fields(fields) => {
                for (name, inner) in fields {
                    let field = self.field(value.clone(), name)?;
                    condition = condition.and(self.take_apart(
                        inner,
                        field,
                        parts_by_reference,
                        bindings,
                    )?);
                }
            }
            Pattern::Array(elements) => {
                let slice = self.elements(value)?;
                if slice.len.as_integer() != Some(elements.len() as i128) {
                    condition = slice.len.clone().with(BinaryOp::Eq, elements.len() as i128);
                }
                for (at, inner) in elements.iter().enumerate() {
                    let element = Value::Data(
                        slice.pointer.clone().index(Expr::literal(Scalar::Usize, at as u64)),
                    );
                    condition = condition.and(self.take_apart(
                        inner,
                        element,
                        parts_by_reference,
                        bindings,
                    )?);
                }
            }
            Pattern::Equal(bound) => condition = self.compare(&value, BinaryOp::Eq, Some(bound))?,
            Pattern::Range { start, end, inclusive } => {
                let below = if inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                condition = self
                    .compare(&value, BinaryOp::Ge, start)?
                    .and(self.compare(&value, below, end)?);
            }
            Pattern::Or(choices) => {
                condition = Expr::truth(false);
                for choice in choices {
                    condition = condition.or(self.take_apart(
                        choice,
                        value.clone(),
                        behind_reference,
                        bindings,
                    )?);
                }
            }
        }
        Ok(condition)
    }

    fn compare(&mut self, value: &Value, op: BinaryOp, bound: Option<Bound>) -> Flow<Expr> {
        let Some(bound) = bound else { return Ok(Expr::truth(true)) };
        let value = self.data(&value.clone().peeled())?;
        let Some(ty) = value.ty.as_scalar() else {
            return self
                .refuse("only a number can be matched against a constant; match the fields");
        };
        let bound = self.bound(bound, ty)?;
        Ok(match (ty, op, bound.as_integer()) {
            (Scalar::Bool, BinaryOp::Eq, Some(1)) => value,
            (Scalar::Bool, BinaryOp::Eq, Some(0)) => value.negated(),
            _ => value.binary(op, bound),
        })
    }

    fn bound(&mut self, bound: Bound, ty: Scalar) -> Flow<Expr> {
        match bound {
            Bound::Literal(literal) => self.literal(literal, ty),
            Bound::Constant(slot, name) => {
                self.constant(slot, name).and_then(|value| self.data(&value))
            }
        }
    }

    pub fn match_expression(&mut self, scrutinee: &Node, arms: &[Arm], line: Line) -> Flow<Value> {
        let mut value = self.lower_at(scrutinee, line)?;
        let by_reference = arms
            .iter()
            .any(|arm| matches!(arm.pattern, Pattern::Bind(Binding { by_reference: true, .. }, _)));
        match &mut value {
            Value::Data(data) if data.ty.as_scalar().is_some() && !by_reference => {
                *data = self.repeatable("value", data.clone());
                if let Some(cases) = switch_cases(arms).filter(|_| data.scalar().is_integer()) {
                    return self.switch(data.clone(), arms, cases);
                }
            }
            _ => self.hold(&mut value)?,
        }
        self.arms(&value, arms, line)
    }

    fn arms(&mut self, value: &Value, arms: &[Arm], line: Line) -> Flow<Value> {
        let Some((arm, rest)) = arms.split_first() else {
            return self.refuse("`match` needs an arm");
        };
        self.line = line;
        let Matched { mut condition, bindings } = self.matched(&arm.pattern, value.clone())?;
        if let Some(guard) = &arm.guard {
            // A guard reads the matched value in place.
            self.variables
                .extend(bindings.iter().map(|(binding, value)| (binding.id, value.clone())));
            condition =
                self.short_circuit(BinaryOp::And, condition, |this| this.scalar(guard, line))?;
        }
        let body = |this: &mut Self| {
            this.declare_all(bindings)?;
            this.lower(&arm.body)
        };
        // rustc has proved that the last arm takes whatever is left.
        if rest.is_empty() || condition.as_integer() == Some(1) {
            return body(self);
        }
        self.branch(condition, body, |this| this.arms(value, rest, line))
    }

    fn switch(&mut self, value: Expr, arms: &[Arm], bounds: Vec<Vec<Bound>>) -> Flow<Value> {
        let mut join = Join::default();
        let mut cases: Vec<Case> = Vec::new();
        let mut seen = Vec::new();
        let default_arm = &arms[bounds.len()];
        for (arm, bounds) in arms.iter().zip(bounds) {
            let mut values = Vec::new();
            for bound in bounds {
                let bits = self.bound(bound, value.scalar())?.constant();
                values.extend(bits.filter(|bits| !seen.contains(bits)));
                seen.extend(bits);
            }
            if !values.is_empty() {
                cases.push(Case {
                    values,
                    body: self.path(&mut join, |this| this.lower(&arm.body))?,
                });
            }
        }
        let default = self.path(&mut join, |this| {
            this.bind(&default_arm.pattern, Value::Data(value.clone()))?;
            this.lower(&default_arm.body)
        })?;
        self.finish(join, Stmt::Switch(value, cases, default))
    }
}

/// The values of each arm but the last, if the `match` reads well as a `switch`.
fn switch_cases(arms: &[Arm]) -> Option<Vec<Vec<Bound>>> {
    fn values(pattern: &Pattern) -> Option<Vec<Bound>> {
        match pattern {
            Pattern::Equal(bound) => Some(vec![*bound]),
            Pattern::Or(choices) => {
                Some(choices.iter().map(values).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
    if arms.len() < 3 || arms.iter().any(|arm| arm.guard.is_some()) {
        return None;
    }
    arms[..arms.len() - 1].iter().map(|arm| values(&arm.pattern)).collect()
}
