//! Literals, paths, places and aggregates, and the refusals of what device code lacks.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, ExprRange, Lit, Member, RangeLimits};

use super::{Body, MAX_DEPTH, Pair, line, optional, unzip};
use crate::private;

impl Body<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Pair {
        self.expr_in_cast(expr, None)
    }

    /// `cast` is the slot of a cast that reaches this expression. rustc gives a literal there the
    /// cast's type, but only if nothing stands between them, so the shadow must not tag it.
    pub(super) fn expr_in_cast(&mut self, expr: &Expr, cast: Option<usize>) -> Pair {
        if self.depth == MAX_DEPTH {
            let message = format!(
                "this nests more than {MAX_DEPTH} deep; split it with `let`, or move part into a function"
            );
            return if self.errors.is_empty() {
                self.refuse(expr, message)
            } else {
                Pair { tree: quote!(), shadow: quote!() }
            };
        }
        self.depth += 1;
        let pair = self.dispatch(expr, cast);
        self.depth -= 1;
        pair
    }

    fn dispatch(&mut self, expr: &Expr, cast: Option<usize>) -> Pair {
        self.check_attributes(attributes(expr));
        match expr {
            Expr::Paren(inner) => self.expr_in_cast(&inner.expr, cast),
            Expr::Group(inner) => self.expr_in_cast(&inner.expr, cast),
            Expr::Lit(literal) => self.literal(&literal.lit, cast),
            Expr::Path(path) => self.path(path),
            Expr::Const(block) => self.constant(quote!(#block), block.span(), quote!(None)),
            Expr::Unary(unary) => self.unary(unary, cast),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Reference(reference) => {
                let (Pair { tree, shadow }, mutability) = (self.expr(&reference.expr), &reference.mutability);
                let (mutable, line) = (mutability.is_some(), line(reference.and_token.span));
                Pair { tree: quote!(Node::Borrow { place: &#tree, mutable: #mutable, line: #line }), shadow: quote!((&#mutability #shadow)) }
            }
            Expr::Field(field) => {
                let (Pair { tree, shadow }, member) = (self.expr(&field.base), &field.member);
                let (name, line) = (member_name(member), line(member.span()));
                Pair { tree: quote!(Node::Field(&#tree, #name, #line)), shadow: quote!((#shadow).#member) }
            }
            Expr::Index(index) => self.index(index),
            Expr::Tuple(tuple) => {
                let (trees, shadows) = self.all(&tuple.elems);
                Pair { tree: quote!(Node::Tuple(&[#(#trees),*])), shadow: quote!((#(#shadows,)*)) }
            }
            Expr::Array(array) => {
                let (trees, shadows) = self.all(&array.elems);
                let ((at, slot), line) = (self.slot(array.span(), quote!(value_type)), line(array.span()));
                Pair { tree: quote!(Node::Array(&[#(#trees),*], #at, #line)), shadow: quote!(#slot.exactly([#(#shadows),*]).0) }
            }
            Expr::Repeat(repeat) => {
                let (Pair { tree, shadow }, len) = (self.expr(&repeat.expr), &repeat.len);
                let ((at, slot), line) = (self.slot(repeat.span(), quote!(value_type)), line(repeat.span()));
                Pair { tree: quote!(Node::Repeat(&#tree, #at, #line)), shadow: quote!(#slot.exactly([#shadow; #len]).0) }
            }
            Expr::Struct(literal) => {
                let fields = literal.fields.iter().map(|field| (field.member.clone(), &field.expr)).collect();
                literal.fields.iter().for_each(|field| self.check_attributes(&field.attrs));
                self.structure(&literal.path, fields, literal.rest.as_deref())
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(block) => self.block_expression(block, cast),
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.choice(choice),
            Expr::While(repeat) => self.while_loop(&repeat.attrs, &repeat.label, Some(&repeat.cond), &repeat.body),
            Expr::Loop(repeat) => self.while_loop(&repeat.attrs, &repeat.label, None, &repeat.body),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_to(jump),
            Expr::Continue(jump) => self.continue_to(jump),
            Expr::Return(jump) => {
                let ((tree, shadow), line) = (self.optional(jump.expr.as_deref()), line(jump.span()));
                Pair { tree: quote!(Node::Return(#tree, #line)), shadow: quote_spanned!(jump.span()=> (return #shadow)) }
            }
            Expr::Unsafe(block) => self.refuse(block.unsafe_token, "device code cannot be `unsafe`; to drop the checks, use `launch_unchecked`"),
            Expr::Closure(_) => self.refuse(expr, "device code has no closures; write a `#[device]` function"),
            Expr::Let(_) => self.refuse(expr, "device code has no `if let` or `while let`; use `match` or `matches!`"),
            Expr::Try(attempt) => self.refuse(attempt.question_token, "device code has no `?`; test the condition with `if` or `assert!`"),
            Expr::Range(_) => self.refuse(expr, "a range can only follow `for .. in` or index a slice; keep its ends in two variables"),
            Expr::RawAddr(_) => self.refuse(expr, "device code has no raw pointers; take a reference or a sub-slice"),
            _ => self.refuse(expr, "device code cannot use this kind of expression; do it on the host and pass the result"),
        }
    }

    pub(super) fn all<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        unzip(exprs.into_iter().map(|expr| self.expr(expr)))
    }

    pub(super) fn optional(&mut self, expr: Option<&Expr>) -> (TokenStream, Option<TokenStream>) {
        optional(expr.map(|expr| self.expr(expr)))
    }

    /// A literal as a `Literal` of the tree.
    pub(super) fn literal_value(&mut self, literal: &Lit) -> TokenStream {
        let float = |digits: &str| quote!(Literal::Float(#digits));
        match literal {
            Lit::Bool(value) => quote!(Literal::Bool(#value)),
            Lit::Byte(byte) => quote!(Literal::Integer(#byte as i128)),
            Lit::Float(value) => float(value.base10_digits()),
            Lit::Int(value) if value.suffix().starts_with('f') => float(value.base10_digits()),
            Lit::Int(value) => match value.base10_parse::<i128>() {
                Ok(value) => quote!(Literal::Integer(#value)),
                Err(_) => self.refuse(literal, "device integers have at most 64 bits").tree,
            },
            Lit::Char(_) => {
                self.refuse(literal, "device code has no `char`; write a byte, such as `b'a'`").tree
            }
            _ => {
                self.refuse(
                    literal,
                    "device code has no strings, except as the format of `println!` or `assert!`",
                )
                .tree
            }
        }
    }

    fn literal(&mut self, literal: &Lit, cast: Option<usize>) -> Pair {
        let value = self.literal_value(literal);
        match cast.filter(|_| {
            matches!(literal, Lit::Int(_) | Lit::Float(_)) && literal.suffix().is_empty()
        }) {
            Some(cast) => Pair {
                tree: quote!(Node::Literal(#value, Typing::Cast(#cast))),
                shadow: quote!(#literal),
            },
            None => {
                let (at, slot) = self.slot(literal.span(), quote!(value_type));
                Pair {
                    tree: quote!(Node::Literal(#value, Typing::Slot(#at))),
                    shadow: quote!(#slot.tag(#literal)),
                }
            }
        }
    }

    fn path(&mut self, path: &ExprPath) -> Pair {
        let variable = path
            .path
            .get_ident()
            .filter(|_| path.qself.is_none())
            .and_then(|name| self.variable(name));
        variable
            .unwrap_or_else(|| self.constant(quote!(#path), path.span(), constant_name(&path.path)))
    }

    /// The closure's type carries the value out, wherever in the body the constant is declared.
    fn constant(&mut self, value: TokenStream, span: Span, name: TokenStream) -> Pair {
        let (at, slot) = self.slot(span, quote!(value));
        Pair { tree: quote!(Node::Constant(#at, #name)), shadow: quote!(#slot.constant(|| #value)) }
    }

    fn cast(&mut self, cast: &syn::ExprCast) -> Pair {
        let ((at, slot), ty, line) =
            (self.slot(cast.ty.span(), quote!(ty)), &cast.ty, line(cast.as_token.span));
        let Pair { tree, shadow } = self.expr_in_cast(&cast.expr, Some(at));
        let keyword = &cast.as_token;
        Pair {
            tree: quote!(Node::Cast(&#tree, #at, #line)),
            shadow: quote!(#slot.exactly((#shadow) #keyword #ty).0),
        }
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Pair {
        let (Pair { tree: base, shadow }, span) = (self.expr(&index.expr), index.expr.span());
        let (p, line) = (private(span), line(index.bracket_token.span.open()));
        let indexed = quote_spanned!(span=> (*#p::indexable(&mut #shadow)));
        let (tree, position) = match bare(&index.index) {
            Expr::Range(range) => {
                let Pair { tree, shadow } = self.range(range);
                (quote!(Node::SubSlice(&#base, #tree, #line)), shadow)
            }
            position => {
                let Pair { tree, shadow } = self.expr(position);
                (quote!(Node::Index(&#base, &#tree, #line)), shadow)
            }
        };
        Pair { tree, shadow: quote_spanned!(index.span()=> #indexed[#position]) }
    }

    /// Gives a `Range` of the tree.
    pub(super) fn range(&mut self, range: &ExprRange) -> Pair {
        let ((start, start_shadow), (end, end_shadow)) =
            (self.optional(range.start.as_deref()), self.optional(range.end.as_deref()));
        let (limits, inclusive) = (&range.limits, matches!(range.limits, RangeLimits::Closed(_)));
        Pair {
            tree: quote!(Range { start: #start, end: #end, inclusive: #inclusive }),
            shadow: quote!((#start_shadow #limits #end_shadow)),
        }
    }

    pub(super) fn structure(
        &mut self,
        path: &syn::Path,
        fields: Vec<(Member, &Expr)>,
        rest: Option<&Expr>,
    ) -> Pair {
        let (trees, shadows) = self.all(fields.iter().map(|(_, value)| *value));
        let (members, names) = (
            fields.iter().map(|(member, _)| member),
            fields.iter().map(|(member, _)| member_name(member)),
        );
        let (rest, rest_shadow) = self.optional(rest);
        let rest_shadow = rest_shadow.map(|rest| quote!(..#rest));
        let ((at, slot), line) = (self.slot(path.span(), quote!(value_type)), line(path.span()));
        Pair {
            tree: quote!(Node::Struct { ty: #at, fields: &[#((#names, #trees)),*], rest: #rest, line: #line }),
            shadow: quote!(#slot.tag(#path { #(#members: #shadows,)* #rest_shadow })),
        }
    }
}

/// The expression inside any parentheses.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub(super) fn is_primitive(name: &str) -> bool {
    "bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 f32 f64"
        .split(' ')
        .any(|primitive| primitive == name)
}

/// The name that emitted source keeps for a constant, as an `Option<&str>`.
pub(super) fn constant_name(path: &syn::Path) -> TokenStream {
    let names: Vec<String> =
        path.segments.iter().rev().map(|segment| segment.ident.unraw().to_string()).collect();
    let name = match names.as_slice() {
        [name, _, ..] if name == "ZERO" || name == "ONE" => return quote!(None),
        [name, owner, ..] if is_primitive(owner) || name == "MIN" || name == "MAX" => {
            format!("{}_{name}", owner.to_uppercase())
        }
        _ => names.first().cloned().unwrap_or_default(),
    };
    quote!(Some(#name))
}

/// The attributes of the expressions that can carry them, other than loops, which check their own.
fn attributes(expr: &Expr) -> &[syn::Attribute] {
    macro_rules! of {
        ($($variant:ident)*) => {
            match expr {
                $(Expr::$variant(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Const Continue Field If Index Lit Macro Match MethodCall Paren Path
        Reference Repeat Return Struct Tuple Unary)
}
