//! Keeps the operands that `macro_rules!` has grouped together.
//!
//! rustc ignores invisible delimiters in what a procedural macro returns. So `2 * $value` with
//! `a + b` would become `2 * a + b` on the host, and disagree with the device.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Expr;

use crate::hidden;

/// Turns the invisible delimiters that matter into parentheses.
pub fn explicit(tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut out = Vec::new();
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = token else {
            out.push(token);
            continue;
        };
        let has_postfix = match tokens.peek() {
            Some(TokenTree::Punct(next)) => {
                next.as_char() == '.' && next.spacing() == proc_macro2::Spacing::Alone
            }
            Some(TokenTree::Group(next)) => next.delimiter() == Delimiter::Bracket,
            _ => false,
        };
        let matters = group.delimiter() == Delimiter::None
            && match syn::parse2(group.stream()) {
                Ok(Expr::Binary(_) | Expr::Cast(_)) => true,
                Ok(Expr::Unary(_) | Expr::Reference(_) | Expr::Range(_)) => has_postfix,
                _ => false,
            };
        let (delimiter, span) = if matters {
            (Delimiter::Parenthesis, hidden(group.span()))
        } else {
            (group.delimiter(), group.span())
        };
        let mut rebuilt = Group::new(delimiter, explicit(group.stream()));
        rebuilt.set_span(span);
        out.push(rebuilt.into());
    }
    out.into_iter().collect()
}
