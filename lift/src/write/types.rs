//! Types, with the names that the source has for their elements and lengths.

use super::{Item, Writer};
use crate::tree::{Expr, Op, Variable};
use crate::types::{Spelling, Type};

impl Writer<'_> {
    pub(super) fn ty(&mut self, ty: &Type) -> String {
        self.spelled(ty, &Spelling::default(), false)
    }

    pub(super) fn type_of(&mut self, variable: &Variable) -> String {
        let inner = self.spelled(&variable.ty, &variable.spelling, variable.is_atomic);
        match variable.ty {
            Type::Slice(_) | Type::Reference(_) if variable.is_written && !variable.is_atomic => {
                format!("&mut {inner}")
            }
            Type::Slice(_) | Type::Reference(_) => format!("&{inner}"),
            _ => inner,
        }
    }

    /// For a slice or a reference, what it refers to.
    pub(super) fn spelled(&mut self, ty: &Type, spelling: &Spelling, is_atomic: bool) -> String {
        match ty {
            Type::Scalar(scalar) => {
                let alias = spelling.alias.filter(|&id| self.module.aliases[id].ty == *scalar);
                let name = alias.map_or(scalar.name().into(), |id| self.item(Item::Alias(id)));
                if is_atomic { format!("Atomic<{name}>") } else { name }
            }
            Type::Array(element, _) => {
                format!(
                    "[{}; {}]",
                    self.spelled(element, spelling, is_atomic),
                    self.length(ty, spelling)
                )
            }
            Type::Struct(id) => self.item(Item::Struct(*id)),
            Type::Slice(element) => format!("[{}]", self.spelled(element, spelling, is_atomic)),
            Type::Reference(target) | Type::Pointer(target) => {
                self.spelled(target, spelling, is_atomic)
            }
            Type::Void | Type::Group(_) => "()".into(),
        }
    }

    /// The length of an array, in terms of the constants that the source gives it by.
    pub(super) fn length(&mut self, array: &Type, spelling: &Spelling) -> String {
        let Type::Array(_, len) = array else { return String::new() };
        let depth = std::iter::successors(Some(array), |ty| ty.element()).count() - 1;
        let text =
            spelling.lengths.len().checked_sub(depth).and_then(|at| spelling.lengths.get(at));
        let stated = text.and_then(|text| self.formula(text));
        match stated.filter(|it| it.value(&self.module.constants) == Some((*len).into())) {
            Some(formula) => self.expr(&formula).text,
            None => len.to_string(),
        }
    }

    /// A sum of products of numbers and constants.
    fn formula(&self, text: &str) -> Option<Expr> {
        use crate::tree::Binary;
        let (text, at, usize) = (text.trim(), crate::source::At::default(), crate::types::USIZE);
        let inner = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let text = inner.filter(|it| !it.contains(')')).unwrap_or(text);
        if let Some(split) =
            text.rfind(['+', '-']).or(text.rfind(['*', '/'])).filter(|_| text.len() < 200)
        {
            let op = Binary::parse(&text[split..=split])?;
            return Some(
                self.formula(&text[..split])?.binary(op, self.formula(&text[split + 1..])?),
            );
        }
        if let Ok(number) = text.parse::<u32>() {
            return Some(Expr::number(number.into(), usize, at));
        }
        let is_visible = |id: &usize| {
            !self.module.constants[*id].is_local || self.scope.constants.contains_key(id)
        };
        let id = (0..self.module.constants.len())
            .filter(is_visible)
            .find(|&id| self.module.constants[id].name == text)?;
        let ty = self.module.constants[id].value.ty.integer()?;
        Some(Expr::new(Op::Constant(id), [], ty, at).cast(usize))
    }
}
