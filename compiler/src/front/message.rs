//! Checks, assertions and prints: whatever sends the host a message.

use super::builder::{Builder, Flow, Stop};
use super::syntax::{Message, Node, Part};
use super::value::Value;
use crate::ir::{BinaryOp, Expr, Site, SiteId, SiteKind, Stmt};
use crate::report::{Piece, Spec};

impl Builder<'_> {
    pub fn site(&mut self, kind: SiteKind, message: Vec<Piece>) -> SiteId {
        let site = Site { span: self.span(), kind, message };
        self.context.module.sites.push(site);
        SiteId(self.context.module.sites.len() - 1)
    }

    /// Each `{}` in `template` shows the next of `values`.
    pub fn check<const N: usize>(&mut self, condition: Expr, template: &str, values: [Expr; N]) {
        self.check_of_kind(SiteKind::Check, condition, template, values.into());
    }

    pub fn check_index(&mut self, index: Expr, len: Expr) {
        let condition = index.clone().binary(BinaryOp::Lt, len.clone());
        self.check_of_kind(
            SiteKind::Index,
            condition,
            "index {} is out of range for length {}",
            vec![index, len],
        );
    }

    fn check_of_kind(
        &mut self,
        kind: SiteKind,
        condition: Expr,
        template: &str,
        values: Vec<Expr>,
    ) {
        let mut message = Vec::new();
        for (at, text) in template.split("{}").enumerate() {
            message.push(Piece::Text(text.to_owned()));
            message
                .extend(values.get(at).map(|value| Piece::Value(at, value.scalar(), Spec::PLAIN)));
        }
        let site = self.site(kind, message);
        self.out.push(Stmt::Check(condition, site, values));
    }

    fn message(&mut self, kind: SiteKind, message: &Message) -> Flow<(SiteId, Vec<Expr>)> {
        let values = self.data_operands(message.args, message.line)?;
        let piece = |part: &Part| match *part {
            Part::Text(text) => Piece::Text(text.to_owned()),
            Part::Argument(at, spec) => Piece::Value(at, values[at].scalar(), spec),
        };
        Ok((self.site(kind, message.parts.iter().map(piece).collect()), values))
    }

    pub fn assert(&mut self, condition: Option<&Node>, message: &Message) -> Flow<Value> {
        let Some(condition) = condition else {
            let (site, values) = self.message(SiteKind::Check, message)?;
            self.out.push(Stmt::Check(Expr::truth(false), site, values));
            return Err(Stop::Diverged);
        };
        let condition = self.scalar(condition, message.line)?;
        // The message's arguments are evaluated only on failure.
        match self.nested(|this| this.message(SiteKind::Check, message))? {
            (block, Some((site, values))) if block.is_empty() => {
                self.out.push(Stmt::Check(condition, site, values))
            }
            (mut block, failure) => {
                block.extend(
                    failure.map(|(site, values)| Stmt::Check(Expr::truth(false), site, values)),
                );
                self.out.push(Stmt::when(condition.negated(), block));
            }
        }
        Ok(Value::UNIT)
    }

    pub fn print(&mut self, message: &Message) -> Flow<Value> {
        let (site, values) = self.message(SiteKind::Print, message)?;
        self.out.push(Stmt::Print(site, values));
        Ok(Value::UNIT)
    }
}
