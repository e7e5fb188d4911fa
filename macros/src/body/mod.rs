//! Translates a function's body into its syntax tree and its shadow.
//!
//! The shadow follows a `loop {}`, so rustc infers its types but neither borrow-checks nor runs it.
//! Where only rustc knows a fact, the shadow passes the expression through a *slot*: a variable,
//! declared outside, whose type takes the fact on.

mod call;
mod control;
mod expr;
mod format;
mod hints;
mod macros;
mod operator;
mod pattern;

pub use hints::is_loop_hint;

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::signature::Signature;
use crate::{Errors, private};
use pattern::Refutability;

/// The deepest nesting of expressions and blocks.
const MAX_DEPTH: usize = 150;

pub struct Translation {
    /// A `Param` for each parameter.
    pub params: Vec<TokenStream>,
    /// The body as a `Node`.
    pub tree: TokenStream,
    /// Statements that declare the slots and hold the shadow.
    pub shadow: TokenStream,
    /// An expression that reads each slot.
    pub slots: Vec<TokenStream>,
}

pub fn translate(signature: &Signature, block: &syn::Block, errors: &mut Errors) -> Translation {
    let mut body = Body {
        errors,
        slots: Vec::new(),
        scope: Vec::new(),
        variables: 0,
        targets: Vec::new(),
        target_count: 0,
        methods: BTreeMap::new(),
        depth: 0,
    };
    let p = private(Span::call_site());
    let (mut params, mut bindings) = (Vec::new(), TokenStream::new());
    for param in &signature.params {
        let mutability = param.is_mutable_receiver.then(|| quote!(mut));
        let receiver = receiver_name();
        let pattern =
            param.pattern.clone().unwrap_or_else(|| syn::parse_quote!(#mutability #receiver));
        let pattern::Translated { tree, shadow, prelude: _, marks } =
            body.pattern(&pattern, Refutability::Irrefutable);
        let (ty, shared) = (&param.ty, param.shared.is_some());
        params.push(quote!(Param { pattern: #tree, shared: #shared }));
        bindings.extend(quote!(let #shadow: #ty = #p::unreachable(); #marks));
    }
    let Pair { tree, shadow } = body.block(block, None);

    let (names, slots): (Vec<Ident>, Vec<TokenStream>) = body.slots.into_iter().unzip();
    let fallbacks = body.methods.values().map(call::fallback);
    let result = &signature.result;
    let shadow = quote! {
        #(let #names = #p::Slot::new();)*
        let _ = || -> #result {
            use #p::methods::*;
            #(#fallbacks)*
            loop {}
            #bindings
            #shadow
        };
    };
    Translation { params, tree, shadow, slots }
}

/// What `self` is called in a shadow.
fn receiver_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

pub fn line(span: Span) -> u32 {
    u32::try_from(span.unwrap().line()).unwrap_or(u32::MAX)
}

/// An expression in both forms.
struct Pair {
    tree: TokenStream,
    /// It needs no parentheses around it.
    shadow: TokenStream,
}

fn unzip(pairs: impl IntoIterator<Item = Pair>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    pairs.into_iter().map(|pair| (pair.tree, pair.shadow)).unzip()
}

/// An `Option<&Node>`, and the shadow if there is one.
fn optional(pair: Option<Pair>) -> (TokenStream, Option<TokenStream>) {
    pair.map_or((quote!(None), None), |Pair { tree, shadow }| (quote!(Some(&#tree)), Some(shadow)))
}

struct Body<'a> {
    errors: &'a mut Errors,
    /// Each slot's variable, and the expression that reads it.
    slots: Vec<(Ident, TokenStream)>,
    /// The bindings in scope, by name and number.
    scope: Vec<(String, usize)>,
    variables: usize,
    /// The enclosing loops and labelled blocks.
    targets: Vec<control::Target>,
    target_count: usize,
    /// The methods that the body calls.
    methods: BTreeMap<String, Ident>,
    depth: usize,
}

impl Body<'_> {
    /// Adds a slot that `reader` reads. If rustc cannot, its error points at `at`.
    fn slot(&mut self, at: Span, reader: TokenStream) -> (usize, Ident) {
        let name = format_ident!("__cuport_slot_{}", self.slots.len(), span = at);
        let reader: TokenStream = reader
            .into_iter()
            .map(|mut token| {
                token.set_span(at);
                token
            })
            .collect();
        self.slots.push((name.clone(), quote_spanned!(at=> #name.#reader())));
        (self.slots.len() - 1, name)
    }

    fn refuse(&mut self, place: impl ToTokens, message: impl std::fmt::Display) -> Pair {
        self.errors.add(place, message);
        Pair { tree: TokenStream::new(), shadow: TokenStream::new() }
    }

    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = translate(self);
        self.scope.truncate(outer);
        result
    }

    /// Brings a name into scope. The statement gives the shadow a twin of it that holds its number.
    fn bind(&mut self, name: &Ident) -> (usize, TokenStream) {
        let (id, twin, p) = (self.variables, twin_of(name), private(Span::call_site()));
        self.variables += 1;
        self.scope.push((name.unraw().to_string(), id));
        (id, quote!(let #twin = #p::Choice::<#id>;))
    }

    /// Reads a variable, if one of this name is in scope.
    fn variable(&mut self, name: &Ident) -> Option<Pair> {
        let name = if name == "self" { receiver_name() } else { name.clone() };
        let text = name.unraw().to_string();
        let mut candidates = self.scope.iter().filter(|(own, _)| *own == text).map(|(_, id)| *id);
        let id = candidates.next_back()?;
        if candidates.next().is_none() {
            return Some(Pair { tree: quote!(Node::Variable(#id)), shadow: quote!(#name) });
        }
        // In the output of `macro_rules!`, the nearest binding need not be the one that is meant.
        let (twin, (at, slot)) = (twin_of(&name), self.slot(name.span(), quote!(choice)));
        Some(Pair {
            tree: quote!(Node::Shadowed(#at)),
            shadow: quote!((*{ #slot.tag(#twin); &mut #name })),
        })
    }

    /// Refuses attributes that could change what the code means, since they are not yet applied.
    fn check_attributes(&mut self, attributes: &[syn::Attribute]) {
        for attribute in attributes {
            let name = attribute
                .path()
                .segments
                .first()
                .map(|segment| segment.ident.to_string())
                .unwrap_or_default();
            match name.as_str() {
                "allow" | "expect" | "warn" | "deny" | "doc" | "rustfmt" => {}
                _ if is_loop_hint(attribute) => self.errors.add(attribute, "this hint goes on a `for`, `while` or `loop`"),
                _ => self.errors.add(attribute, "device code cannot use this attribute; for a condition, test a `const` with `if`"),
            }
        }
    }

    /// `cast` is the slot of a cast that reaches the block's value.
    fn block(&mut self, block: &syn::Block, cast: Option<usize>) -> Pair {
        self.scoped(|this| {
            let (mut trees, mut shadows, mut tail) = (Vec::new(), TokenStream::new(), None);
            for (at, statement) in block.stmts.iter().enumerate() {
                let is_last = at + 1 == block.stmts.len();
                let (pair, is_tail) = match statement {
                    syn::Stmt::Item(syn::Item::Macro(item)) => {
                        (this.refuse(item, macros::UNKNOWN), false)
                    }
                    syn::Stmt::Item(item) => {
                        shadows.extend(item.to_token_stream());
                        continue;
                    }
                    syn::Stmt::Local(local) => (this.local(local), false),
                    syn::Stmt::Expr(expr, None) if is_last => (this.expr_in_cast(expr, cast), true),
                    syn::Stmt::Expr(expr, _) => (this.expr(expr), false),
                    syn::Stmt::Macro(statement) => {
                        this.check_attributes(&statement.attrs);
                        (this.macro_call(&statement.mac), is_last && statement.semi_token.is_none())
                    }
                };
                if is_tail {
                    tail = Some(pair);
                } else {
                    let shadow = pair.shadow;
                    trees.push(pair.tree);
                    shadows.extend(quote!(#shadow;));
                }
            }
            let (tail, tail_shadow) = optional(tail);
            Pair {
                tree: quote!(Node::Block(&[#(#trees),*], #tail)),
                shadow: quote_spanned!(block.span()=> { #shadows #tail_shadow }),
            }
        })
    }
}

/// It has the hygiene of `name`, so it is visible exactly where `name` is.
fn twin_of(name: &Ident) -> Ident {
    format_ident!("__number_of_{}", name, span = name.span())
}
