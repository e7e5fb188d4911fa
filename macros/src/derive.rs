//! `#[derive(DeviceStruct)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Member, Meta, Token, parse_quote};

use crate::{private, signature};

pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let input: DeriveInput = syn::parse2(item)?;
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            name,
            "only a struct can be a `DeviceStruct`; for an enum, use integer constants",
        ));
    };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(syn::Error::new_spanned(
            lifetime,
            "a `DeviceStruct` cannot hold references; hold an index, and pass the slice beside it",
        ));
    }
    if !data.fields.is_empty() {
        check_representation(&input)?;
    }

    let p = private(Span::call_site());
    let device_generics = signature::device_generics(&input.generics);
    let (generics, arguments, bounds) = device_generics.split_for_impl();
    let members: Vec<Member> = data.fields.members().collect();
    let names = members.iter().map(|member| match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    });
    let types: Vec<&syn::Type> = data.fields.iter().map(|field| &field.ty).collect();
    let extents =
        types.iter().map(|ty| quote_spanned!(ty.span()=> <#ty as ::cuport::DeviceValue>::EXTENT));
    let layouts = types.iter().map(|ty| quote_spanned!(ty.span()=> #p::layout::<#ty>()));
    let parameters = input.generics.type_params().map(|param| &param.ident);
    let text = name.unraw().to_string();

    // The binder defers each bound, so that one which does not hold is no error.
    let mut element_generics = device_generics.clone();
    let element_bounds = types
        .iter()
        .map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> #ty: ::cuport::Element) });
    element_generics.make_where_clause().predicates.extend(element_bounds);
    let element_bounds = &element_generics.where_clause;
    let element = (!types.is_empty()).then(
        || quote!(unsafe impl #generics ::cuport::Element for #name #arguments #element_bounds {}),
    );

    Ok(quote! {
        #[automatically_derived]
        impl #generics #p::DeviceType for #name #arguments #bounds {
            fn rust_type() -> #p::syntax::RustType {
                let name = [::std::string::String::from(#text), #(#p::label::<#parameters>()),*].join("_");
                #p::structure(name, <Self as ::cuport::DeviceValue>::EXTENT, [#((#names, #layouts)),*])
            }
        }

        #[automatically_derived]
        impl #generics #p::Stored for #name #arguments #bounds {}

        #[automatically_derived]
        unsafe impl #generics ::cuport::DeviceValue for #name #arguments #bounds {
            const EXTENT: #p::Extent = #p::Extent::of_struct(&[#(#extents),*], ::core::mem::align_of::<Self>());

            fn encode(&self, bytes: &mut [u8]) {
                #p::Fields::new(bytes) #(.then(&self.#members))*;
            }
        }

        #element
    })
}

fn check_representation(input: &DeriveInput) -> syn::Result<()> {
    let mut is_c = false;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        for meta in attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            is_c |= meta.path().is_ident("C") || meta.path().is_ident("transparent");
            if meta.path().is_ident("packed") {
                return Err(syn::Error::new_spanned(
                    meta,
                    "devices need aligned fields; remove `packed`",
                ));
            }
        }
    }
    if is_c {
        Ok(())
    } else {
        Err(syn::Error::new_spanned(
            &input.ident,
            "add `#[repr(C)]`, so that the host and the device agree on the layout",
        ))
    }
}
