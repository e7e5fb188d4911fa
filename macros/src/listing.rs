//! The entries by which `cuport fpga` finds the kernels of a program.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{ExprPath, Token};

use crate::{instance, private};

/// `companion` is the kernel's path, and `turbofish` its generic arguments.
pub fn entry(companion: impl quote::ToTokens, turbofish: impl quote::ToTokens) -> TokenStream {
    let (p, allow) = (private(Span::call_site()), instance::allow());
    quote! {
        #allow
        const _: () = {
            #[#p::linkme::distributed_slice(#p::CUPORT_KERNELS)]
            #[linkme(crate = #p::linkme)]
            static __LISTED: #p::KernelRef = #p::KernelRef(#companion::__module #turbofish);
        };
    }
}

/// `instances![...]`.
pub fn instances(list: TokenStream) -> syn::Result<TokenStream> {
    let list = Punctuated::<ExprPath, Token![,]>::parse_terminated.parse2(list)?;
    let entry = |ExprPath { mut path, .. }| {
        let turbofish = path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
        entry(path, turbofish)
    };
    Ok(list.into_iter().map(entry).collect())
}
