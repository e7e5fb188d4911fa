//! Operators and assignments.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprAssign, ExprBinary, ExprUnary, UnOp};

use super::expr::bare;
use super::{Body, Pair, line, unzip};
use crate::{hidden, private};

/// The operator's name in the tree, and whether it assigns.
fn classify(op: &BinOp) -> Option<(&'static str, bool)> {
    macro_rules! table {
        ($($plain:ident)*; $($name:ident $assign:ident)*) => {
            match op {
                $(BinOp::$plain(_) => (stringify!($plain), false),)*
                $(BinOp::$name(_) => (stringify!($name), false), BinOp::$assign(_) => (stringify!($name), true),)*
                _ => return None,
            }
        };
    }
    Some(table!(And Or Eq Ne Lt Le Gt Ge;
        Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign Rem RemAssign BitAnd BitAndAssign
        BitOr BitOrAssign BitXor BitXorAssign Shl ShlAssign Shr ShrAssign))
}

/// Whether a cast would reach a literal through this expression.
fn ends_in_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && ends_in_literal(&unary.expr),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if ends_in_literal(tail))
        }
        _ => false,
    }
}

impl Body<'_> {
    /// Adds the slot that says whose operator `marker` is for the operands' types.
    fn operator_slot(&mut self, marker: &str, span: Span) -> (usize, TokenStream) {
        let (at, slot) = self.slot(span, quote!(operator));
        let (marker, p) = (Ident::new(marker, span), private(span));
        (at, quote_spanned!(span=> #slot.operands::<#p::ops::#marker, _, _>))
    }

    pub(super) fn unary(&mut self, unary: &ExprUnary, cast: Option<usize>) -> Pair {
        let (op, span) = (&unary.op, unary.op.span());
        let (name, line) = (if matches!(op, UnOp::Neg(_)) { "Neg" } else { "Not" }, line(span));
        let variant = format_ident!("{name}");
        if matches!(op, UnOp::Deref(_)) {
            let (Pair { tree, shadow }, p) = (self.expr(&unary.expr), private(span));
            return Pair {
                tree: quote!(Node::Deref(&#tree, #line)),
                shadow: quote_spanned!(span=> (#op #p::reference(#shadow).0)),
            };
        }
        if ends_in_literal(&unary.expr) {
            let Pair { tree, shadow } = self.expr_in_cast(&unary.expr, cast);
            return Pair {
                tree: quote!(Node::Unary(UnaryOp::#variant, &#tree, None, #line)),
                shadow: quote!((#op #shadow)),
            };
        }
        let (Pair { tree, shadow }, (at, note)) =
            (self.expr(&unary.expr), self.operator_slot(name, span));
        let operand = Ident::new("operand", hidden(unary.expr.span()));
        Pair {
            tree: quote!(Node::Unary(UnaryOp::#variant, &#tree, Some(#at), #line)),
            shadow: quote!(({ let #operand = #shadow; #note(&#operand, &()); #op #operand })),
        }
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Pair {
        let (op, span) = (&binary.op, binary.op.span());
        let Some((name, assigns)) = classify(op) else {
            return self.refuse(op, "device code does not have this operator");
        };
        let (variant, line) = (format_ident!("{name}"), line(span));
        let (Pair { tree: left_tree, shadow: left }, Pair { tree: right_tree, shadow: right }) =
            (self.expr(&binary.left), self.expr(&binary.right));
        let (a, b) = (
            Ident::new("left", hidden(binary.left.span())),
            Ident::new("right", hidden(binary.right.span())),
        );
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            return Pair {
                tree: quote!(Node::Binary(BinaryOp::#variant, &#left_tree, &#right_tree, None, #line)),
                shadow: quote!((#left #op #right)),
            };
        }
        if !assigns {
            let (at, note) = self.operator_slot(name, span);
            return Pair {
                tree: quote!(Node::Binary(BinaryOp::#variant, &#left_tree, &#right_tree, Some(#at), #line)),
                shadow: quote!(({ let (#a, #b) = (#left, #right); #note(&#a, &#b); #a #op #b })),
            };
        }
        let ((at, note), (order_at, order)) =
            (self.operator_slot(&format!("{name}Assign"), span), self.slot(span, quote!(choice)));
        let p = private(Span::call_site());
        Pair {
            tree: quote!(Node::Update { op: BinaryOp::#variant, place: &#left_tree, value: &#right_tree, operator: #at, order: #order_at, line: #line }),
            shadow: quote!(({
                let (#a, #b) = (&mut #left, #right);
                #note(&*#a, &#b);
                *#a #op #b;
                #order.tag(#p::Update::of(&*#a, &#b).evaluation_order());
            })),
        }
    }

    pub(super) fn assignment(&mut self, assign: &ExprAssign) -> Pair {
        let (Pair { tree: place, shadow: left }, Pair { tree: value, shadow: right }) =
            (self.assignee(&assign.left), self.expr(&assign.right));
        let (equals, line) = (&assign.eq_token, line(assign.eq_token.span));
        Pair {
            tree: quote!(Node::Assign(&#place, &#value, #line)),
            shadow: quote!((#left #equals #right)),
        }
    }

    fn assignee(&mut self, expr: &Expr) -> Pair {
        match bare(expr) {
            Expr::Infer(_) => Pair { tree: quote!(Node::Discard), shadow: quote!(_) },
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let (trees, shadows) = unzip(elems.iter().map(|member| self.assignee(member)));
                let shadow = if matches!(bare(expr), Expr::Tuple(_)) {
                    quote!((#(#shadows,)*))
                } else {
                    quote!([#(#shadows),*])
                };
                Pair { tree: quote!(Node::Tuple(&[#(#trees),*])), shadow }
            }
            Expr::Struct(_) | Expr::Call(_) => self.refuse(
                expr,
                "device code cannot assign to a struct pattern; use `let`, or assign each field",
            ),
            place => self.expr(place),
        }
    }
}
