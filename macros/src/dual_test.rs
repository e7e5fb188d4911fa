//! `#[dual_test]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ItemFn;

use crate::private;

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item)?;
    let is_checked = options.is_empty();
    if !is_checked && options.to_string() != "no_checker" {
        return Err(syn::Error::new_spanned(
            options,
            "the only option of `#[dual_test]` is `no_checker`",
        ));
    }
    if function.sig.inputs.len() != 1 {
        return Err(syn::Error::new_spanned(
            &function.sig,
            "a `#[dual_test]` takes one parameter: `stream: &Stream`",
        ));
    }
    let (attributes, name, p) =
        (std::mem::take(&mut function.attrs), &function.sig.ident, private(Span::call_site()));
    let text = name.to_string();
    Ok(quote! {
        #[::core::prelude::v1::test]
        #(#attributes)*
        fn #name() {
            #function
            #p::run_dual_test(&#p::test_name(::core::module_path!(), #text), #is_checked, |stream| #p::Outcome::into_result(#name(stream)));
        }
    })
}
