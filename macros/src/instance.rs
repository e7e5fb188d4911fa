//! The expression that describes one function to the compiler.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Block, GenericParam, Generics};

use crate::body::{self, line};
use crate::signature::Signature;
use crate::{Errors, private};

pub struct Source<'a> {
    /// The name to emit.
    pub name: String,
    pub span: Span,
    pub attributes: &'a [Attribute],
    pub signature: &'a Signature,
    /// Those of the enclosing `impl` block.
    pub outer_generics: &'a Generics,
    pub block: &'a Block,
    pub fast_math: bool,
}

/// Gives an expression of type `Instance`. After an error it is a stand-in that compiles.
pub fn describe(source: &Source<'_>, errors: &mut Errors) -> TokenStream {
    let Source { name, span, attributes, signature, outer_generics, block, fast_math } = source;
    let generics: Vec<&GenericParam> =
        outer_generics.params.iter().chain(&signature.generics.params).collect();
    let body::Translation { params, tree, shadow, slots } =
        body::translate(signature, block, errors);
    let p = private(Span::call_site());
    if !errors.is_empty() {
        return quote!(#p::unreachable::<#p::syntax::Instance>());
    }

    let labels = generics.iter().filter_map(|param| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#p::label::<#ident>())),
        GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(quote!(::std::string::ToString::to_string(&#ident).replace('-', "m")))
        }
        GenericParam::Lifetime(_) => None,
    });
    let rust_type = |ty: &syn::Type| {
        let p = private(ty.span());
        quote_spanned!(ty.span()=> <#ty as #p::DeviceType>::rust_type())
    };
    let (types, result) =
        (signature.params.iter().map(|param| rust_type(&param.ty)), rust_type(&signature.result));
    let (docs, file, line) = (docs(attributes), span.unwrap().file(), line(*span));
    let track_caller = attributes.iter().any(|attribute| attribute.path().is_ident("track_caller"));
    quote!({
        static __SYNTAX: #p::syntax::Function = {
            use #p::syntax::*;
            use ::core::option::Option::{None, Some};
            Function {
                name: #name,
                docs: &[#(#docs),*],
                file: #file,
                line: #line,
                params: &[#(#params),*],
                body: #tree,
                fast_math: #fast_math,
                track_caller: #track_caller,
            }
        };
        #shadow
        #p::syntax::Instance {
            syntax: &__SYNTAX,
            generics: ::std::vec![#(#labels),*],
            params: ::std::vec![#(#types),*],
            result: #result,
            slots: ::std::vec![#(#slots),*],
        }
    })
}

/// What generated code must be allowed, whatever the user's crate denies.
pub fn allow() -> TokenStream {
    quote! {
        #[allow(
            warnings,
            unused,
            unreachable_code,
            unreachable_pub,
            non_camel_case_types,
            non_snake_case,
            overflowing_literals,
            refining_impl_trait,
            clippy::all,
            clippy::pedantic,
            clippy::nursery,
            clippy::restriction
        )]
    }
}

/// The first paragraph of the doc comment.
fn docs(attributes: &[Attribute]) -> Vec<String> {
    let text = |attribute: &Attribute| match &attribute
        .meta
        .require_name_value()
        .ok()
        .filter(|meta| meta.path.is_ident("doc"))?
        .value
    {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    };
    let whole = attributes.iter().filter_map(text).collect::<Vec<_>>().join("\n");
    whole
        .trim()
        .lines()
        .map(str::trim)
        .take_while(|line| !line.is_empty())
        .map(str::to_owned)
        .collect()
}
