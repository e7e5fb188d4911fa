//! The attributes of a loop.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Attribute;

use super::Body;

pub fn is_loop_hint(attribute: &Attribute) -> bool {
    ["unroll", "ii", "ivdep"].iter().any(|name| attribute.path().is_ident(name))
        || is_ivdep(attribute)
}

fn is_ivdep(attribute: &Attribute) -> bool {
    attribute.path().is_ident("unsafe")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|name| name == "ivdep")
}

impl Body<'_> {
    /// The fields `unroll` and `pipelining` of a `LoopBody`.
    pub(super) fn hints(&mut self, attributes: &[Attribute]) -> TokenStream {
        let (hints, others): (Vec<_>, Vec<_>) = attributes.iter().cloned().partition(is_loop_hint);
        self.check_attributes(&others);
        let (mut unroll, mut interval, mut is_independent) = (quote!(None), quote!(None), false);
        for hint in &hints {
            let count = hint.parse_args::<syn::LitInt>().and_then(|it| it.base10_parse::<u32>());
            let name = hint.path().get_ident().map(ToString::to_string).unwrap_or_default();
            match (name.as_str(), count) {
                ("unroll", _) if hint.meta.require_path_only().is_ok() => unroll = quote!(Some(Unroll::Full)),
                ("unroll", Ok(count @ 1..=1024)) => unroll = quote!(Some(Unroll::By(#count))),
                ("unroll", _) => self.errors.add(hint, "write `#[unroll]`, or `#[unroll(N)]` with a literal from 1 to 1024"),
                ("ii", Ok(count @ 1..=1024)) => interval = quote!(Some(#count)),
                ("ii", _) => self.errors.add(hint, "write `#[ii(N)]` with a literal from 1 to 1024"),
                ("ivdep", _) => self.errors.add(
                    hint,
                    "write `#[unsafe(ivdep)]`: if a round does use what another writes, a board gives wrong results that no other device shows",
                ),
                _ => is_independent = true,
            }
        }
        quote!(unroll: #unroll, pipelining: Pipelining { interval: #interval, is_independent: #is_independent })
    }
}
