//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Pat, PatIdent, RangeLimits};

use super::expr::{bare, constant_name, member_name};
use super::{Body, Pair, receiver_name, unzip};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refutability {
    Irrefutable,
    /// A capitalised name is a constant here.
    Refutable,
}

#[derive(Default)]
pub(super) struct Translated {
    pub tree: TokenStream,
    pub shadow: TokenStream,
    /// Statements for before the pattern, which read its constants.
    pub prelude: TokenStream,
    /// Statements for where its bindings come into scope.
    pub marks: TokenStream,
}

impl Body<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat, refutability: Refutability) -> Translated {
        let mut translated = Translated::default();
        let Pair { tree, shadow } = self.part(pattern, refutability, &mut translated);
        Translated { tree, shadow, ..translated }
    }

    /// A `Binding` of the tree, and its mark.
    pub(super) fn binding(&mut self, pattern: &PatIdent) -> (TokenStream, TokenStream) {
        let (id, mark) = self.bind(&pattern.ident);
        let name = if pattern.ident == receiver_name() {
            "self".to_owned()
        } else {
            pattern.ident.unraw().to_string()
        };
        let by_reference = pattern.by_ref.is_some();
        let mutable = pattern.mutability.is_some() && !by_reference;
        (
            quote!(Binding { id: #id, name: #name, mutable: #mutable, by_reference: #by_reference }),
            mark,
        )
    }

    fn part(&mut self, pattern: &Pat, refutability: Refutability, whole: &mut Translated) -> Pair {
        let mut parts = |this: &mut Self, parts: &mut dyn Iterator<Item = &Pat>| {
            unzip(parts.map(|part| this.part(part, refutability, whole)))
        };
        let by_position = |trees: Vec<TokenStream>| {
            let names = (0..trees.len()).map(|at| at.to_string());
            quote!(Pattern::Fields(&[#((#names, #trees)),*]))
        };
        match pattern {
            Pat::Wild(_) => Pair { tree: quote!(Pattern::Wild), shadow: quote!(_) },
            Pat::Paren(inner) => self.part(&inner.pat, refutability, whole),
            Pat::Ident(name) => self.name(name, refutability, whole),
            Pat::Tuple(tuple) => {
                let (trees, shadows) = parts(self, &mut tuple.elems.iter());
                Pair { tree: by_position(trees), shadow: quote!((#(#shadows,)*)) }
            }
            Pat::TupleStruct(tuple) => {
                let ((trees, shadows), path) = (parts(self, &mut tuple.elems.iter()), &tuple.path);
                Pair { tree: by_position(trees), shadow: quote!(#path(#(#shadows),*)) }
            }
            Pat::Struct(record) => {
                let ((trees, shadows), path, rest) = (parts(self, &mut record.fields.iter().map(|field| &*field.pat)), &record.path, &record.rest);
                let (members, names) = (record.fields.iter().map(|field| &field.member), record.fields.iter().map(|field| member_name(&field.member)));
                Pair { tree: quote!(Pattern::Fields(&[#((#names, #trees)),*])), shadow: quote!(#path { #(#members: #shadows,)* #rest }) }
            }
            Pat::Slice(slice) => {
                let (trees, shadows) = parts(self, &mut slice.elems.iter());
                Pair { tree: quote!(Pattern::Array(&[#(#trees),*])), shadow: quote!([#(#shadows),*]) }
            }
            Pat::Reference(reference) => {
                let (Pair { tree, shadow }, mutability) = (self.part(&reference.pat, refutability, whole), &reference.mutability);
                Pair { tree: quote!(Pattern::Reference(&#tree)), shadow: quote!(&#mutability (#shadow)) }
            }
            Pat::Or(choices) => {
                let variables = self.variables;
                let (trees, shadows) = parts(self, &mut choices.cases.iter());
                if self.variables != variables {
                    return self.refuse(choices, "in device code, alternatives cannot bind names; write `name @ (a | b)`, or one arm for each");
                }
                Pair { tree: quote!(Pattern::Or(&[#(#trees),*])), shadow: quote!((#(#shadows)|*)) }
            }
            Pat::Lit(literal) => self.equal(&Expr::Lit(literal.clone()), whole),
            Pat::Path(path) => self.equal(&Expr::Path(path.clone()), whole),
            Pat::Range(range) => {
                let mut end = |end: &Option<Box<Expr>>| end.as_deref().map(|end| self.bound(end, whole)).map_or(quote!(None), |bound| quote!(Some(#bound)));
                let (start, end, inclusive) = (end(&range.start), end(&range.end), matches!(range.limits, RangeLimits::Closed(_)));
                Pair { tree: quote!(Pattern::Range { start: #start, end: #end, inclusive: #inclusive }), shadow: quote!((#range)) }
            }
            Pat::Rest(rest) => self.refuse(rest, "in device code, write `_` for each part that `..` would skip"),
            other => self.refuse(other, "device code does not have this kind of pattern; match a literal, a constant or a name"),
        }
    }

    fn name(
        &mut self,
        pattern: &PatIdent,
        refutability: Refutability,
        whole: &mut Translated,
    ) -> Pair {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = pattern;
        let is_plain = by_ref.is_none() && mutability.is_none() && subpat.is_none();
        if is_plain
            && refutability == Refutability::Refutable
            && ident.unraw().to_string().starts_with(char::is_uppercase)
        {
            return self.equal(&syn::parse_quote!(#ident), whole);
        }
        let (binding, mark) = self.binding(pattern);
        whole.marks.extend(mark);
        let (inner, inner_shadow) = super::optional(
            subpat.as_ref().map(|(_, inner)| self.part(inner, refutability, whole)),
        );
        // With `@`, rustc refuses the name if it is really a constant's.
        let inner_shadow = inner_shadow.unwrap_or(quote!(_));
        Pair {
            tree: quote!(Pattern::Bind(#binding, #inner)),
            shadow: quote!(#by_ref #mutability #ident @ #inner_shadow),
        }
    }

    fn equal(&mut self, value: &Expr, whole: &mut Translated) -> Pair {
        let bound = self.bound(value, whole);
        Pair { tree: quote!(Pattern::Equal(#bound)), shadow: value.to_token_stream() }
    }

    fn bound(&mut self, value: &Expr, whole: &mut Translated) -> TokenStream {
        match bare(value) {
            Expr::Lit(literal) => {
                let literal = self.literal_value(&literal.lit);
                quote!(Bound::Literal(#literal))
            }
            Expr::Path(path) => {
                let ((at, slot), name) =
                    (self.slot(path.span(), quote!(pattern_value)), constant_name(&path.path));
                whole.prelude.extend(quote!(#slot.constant(|| #path);));
                quote!(Bound::Constant(#at, #name))
            }
            other => self.refuse(other, "expected a literal or a constant").tree,
        }
    }
}
