//! Calls, which the shadow sends to the callee's companion.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Member};

use super::expr::{bare, is_primitive};
use super::{Body, Pair, line};
use crate::device::{method_companion, path_companion};
use crate::private;

fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

impl Body<'_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Pair {
        let Expr::Path(callee) = bare(&call.func) else {
            return self.refuse(
                &call.func,
                "device code calls functions by name; call a `#[device]` function",
            );
        };
        let mut segments = callee.path.segments.iter().rev().map(|segment| &segment.ident);
        let (Some(name), owner) = (segments.next(), segments.next()) else {
            return self.refuse(callee, "expected a function");
        };
        if ["Some", "Ok", "Err"].iter().any(|variant| name == variant) {
            return self.refuse(
                callee,
                "device code has no `Option` or `Result`; return a value and a `bool` as a tuple",
            );
        }
        if is_capitalised(name) {
            let member = |(at, arg): (usize, _)| {
                (Member::Unnamed(syn::Index { index: at as u32, span: name.span() }), arg)
            };
            return self.structure(
                &callee.path,
                call.args.iter().enumerate().map(member).collect(),
                None,
            );
        }

        let (trees, shadows) = self.all(&call.args);
        let args = quote_spanned!(call.paren_token.span=> (#(#shadows,)*));
        let ((at, slot), line) = (self.slot(name.span(), quote!(callee)), line(name.span()));
        let is_associated = callee.qself.is_some()
            || owner.is_some_and(|owner| is_capitalised(owner) || is_primitive(&owner.to_string()));
        let shadow = if is_associated {
            let mut companion = callee.clone();
            companion
                .path
                .segments
                .last_mut()
                .into_iter()
                .for_each(|last| last.ident = path_companion(name));
            quote!(#slot.call(#companion(#args)).0)
        } else {
            free_call(&slot, callee, args)
        };
        Pair { tree: quote!(Node::Call { callee: #at, args: &[#(#trees),*], line: #line }), shadow }
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        let (Pair { tree: receiver_tree, shadow: receiver }, (trees, shadows)) =
            (self.expr(&call.receiver), self.all(&call.args));
        let (name, turbofish) = (&call.method, &call.turbofish);
        self.methods.entry(name.to_string()).or_insert_with(|| name.clone());
        let ((at, slot), line, companion) =
            (self.slot(name.span(), quote!(callee)), line(name.span()), method_companion(name));
        Pair {
            tree: quote!(Node::Call { callee: #at, args: &[#receiver_tree, #(#trees),*], line: #line }),
            shadow: quote_spanned!(name.span()=> #slot.call((#receiver).as_a_device_value().#companion #turbofish((#(#shadows,)*))).0),
        }
    }
}

/// `use` brings in the function's companion only if there is one. If not, the outer stand-in is
/// found: the twin of a standard function, or one for which rustc gives an error.
fn free_call(slot: &Ident, callee: &ExprPath, args: TokenStream) -> TokenStream {
    let (span, mut path) = (callee.span(), callee.path.clone());
    let turbofish = path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
    let (p, alias) = (private(span), format_ident!("__companion_of_{}", slot, span = span));
    let stand_in = match path.segments.last().map(|last| last.ident.to_string()) {
        Some(name) if ["min", "max", "swap"].contains(&name.as_str()) => Ident::new(&name, span),
        _ => Ident::new("NotDevice", span),
    };
    quote_spanned!(span=> ({
        use #p::#stand_in as #alias;
        {
            use #path as #alias;
            #slot.call_free(#callee, #alias::__call #turbofish(#args)).0
        }
    }))
}

/// A companion that every type has, but which rustc tries last, and then refuses with advice.
pub(super) fn fallback(method: &Ident) -> TokenStream {
    let name = method.unraw().to_string();
    let advice = match name.as_str() {
        "iter" | "iter_mut" | "into_iter" | "chunks" | "windows" | "fill" | "copy_from_slice"
        | "contains" | "map" => "loop over the indices: `for i in 0..slice.len()`",
        "get" | "get_mut" | "first" | "last" => {
            "device code has no `Option`; compare the index with `len()`, then index"
        }
        "clone" => "device values are `Copy`; leave `.clone()` out",
        _ if name.starts_with("checked_") => {
            "device code has no `Option`; use the `overflowing_`, `wrapping_` or `saturating_` method"
        }
        _ => {
            "if the method is yours, put `#[device]` on its `impl` block; the language reference lists the built-in ones"
        }
    };
    let message = format!("this method `{name}` does not run on a device");
    let (missing, fallback) =
        (format_ident!("RunsOnDevice_{name}"), format_ident!("Fallback_{name}"));
    let (companion, p) =
        (format_ident!("{}", method_companion(method).to_string()), private(Span::call_site()));
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "not available in device code", note = #advice)]
        trait #missing {}
        trait #fallback {
            fn #companion<A, R>(&mut self, _: A) -> #p::Called<R, #p::NotDevice> where Self: #missing { loop {} }
        }
        impl<T> #fallback for T {}
    }
}
