//! The standard macros that device code has.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Lit, LitStr, Macro, Pat, Token, parse_quote_spanned};

use super::expr::bare;
use super::format::{self, Argument, Piece};
use super::{Body, Pair, line};
use crate::{hidden, private};

/// The most values in one message, as a report holds no more.
const MAX_VALUES: usize = 8;

pub(super) const UNKNOWN: &str = "the only macros in device code are `assert!`, `assert_eq!`, `assert_ne!`, `debug_assert!`, \
    `panic!`, `unreachable!`, `matches!`, `print!` and `println!`; write a `#[device]` function, or put the whole kernel in your macro";

impl Body<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Pair {
        let name =
            call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        self.known_macro(&name, call).unwrap_or_else(|error| {
            self.errors.0.push(error);
            Pair { tree: TokenStream::new(), shadow: TokenStream::new() }
        })
    }

    fn known_macro(&mut self, name: &str, call: &Macro) -> syn::Result<Pair> {
        let span = call.path.span();
        let arguments = || {
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
                .map(Vec::from_iter)
        };
        Ok(match name {
            "print" | "println" => {
                let Pair { tree, shadow } = self.message(
                    call,
                    "",
                    &arguments()?,
                    if name == "println" { "\n" } else { "" },
                )?;
                Pair { tree: quote!(Node::Print(#tree)), shadow: quote!(({ #shadow })) }
            }
            "panic" | "unreachable" => {
                let arguments = arguments()?;
                let opening = match (name, arguments.is_empty()) {
                    ("panic", true) => "explicit panic",
                    ("panic", false) => "",
                    (_, true) => "entered unreachable code",
                    (_, false) => "entered unreachable code: ",
                };
                let Pair { tree, shadow } = self.message(call, opening, &arguments, "")?;
                Pair {
                    tree: quote!(Node::Assert(None, #tree)),
                    shadow: quote!(({ #shadow loop {} })),
                }
            }
            "assert" => {
                let arguments = arguments()?;
                let [condition, message @ ..] = arguments.as_slice() else {
                    return Err(syn::Error::new(span, "expected a condition"));
                };
                let written = call
                    .delimiter
                    .span()
                    .join()
                    .source_text()
                    .and_then(|text| inner_text(&text, condition));
                let text = written.unwrap_or_else(|| condition.to_token_stream().to_string());
                let opening = if message.is_empty() {
                    format!("assertion failed: {text}")
                } else {
                    String::new()
                };
                let Pair { tree: test, shadow: test_shadow } = self.expr(condition);
                let Pair { tree, shadow } = self.message(call, &opening, message, "")?;
                Pair {
                    tree: quote!(Node::Assert(Some(&#test), #tree)),
                    shadow: quote!((if (#test_shadow) { #shadow })),
                }
            }
            "assert_eq" | "assert_ne" => {
                let arguments = arguments()?;
                let [a, b, message @ ..] = arguments.as_slice() else {
                    return Err(syn::Error::new(span, "expected two values"));
                };
                let op = if name == "assert_eq" {
                    quote_spanned!(span=> ==)
                } else {
                    quote_spanned!(span=> !=)
                };
                let [left, right] = ["left", "right"].map(|name| Ident::new(name, hidden(span)));
                let text =
                    format!("assertion `left {op} right` failed: left is {{:?}}, right is {{:?}}");
                let message = if message.is_empty() {
                    quote!(#text, #left, #right)
                } else {
                    quote!(#(#message),*)
                };
                self.expr(&parse_quote_spanned!(span=> { let (#left, #right) = (#a, #b); assert!(#left #op #right, #message); }))
            }
            // A kernel means what it means in a release build. The shadow still learns its types.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Pair {
                tree: quote!(Node::Tuple(&[])),
                shadow: self.known_macro(&name["debug_".len()..], call)?.shadow,
            },
            "matches" => {
                let (value, pattern, guard) = call.parse_body_with(matches_arguments)?;
                let guard = guard.map(|guard| quote!(if #guard));
                self.expr(&parse_quote_spanned!(span=> match (#value) { #pattern #guard => true, _ => false }))
            }
            _ => self.refuse(&call.path, UNKNOWN),
        })
    }

    /// Gives a `Message` of the tree, and statements for the shadow.
    fn message(
        &mut self,
        call: &Macro,
        opening: &str,
        arguments: &[Expr],
        closing: &str,
    ) -> syn::Result<Pair> {
        let (format, given) =
            match arguments.split_first().map(|(format, given)| (bare(format), given)) {
                None => (LitStr::new("", call.path.span()), &[][..]),
                Some((Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }), given)) => {
                    (format.clone(), given)
                }
                Some((other, _)) => {
                    return Err(syn::Error::new_spanned(
                        other,
                        "in device code, the format is a string literal",
                    ));
                }
            };
        let mut values: Vec<(Option<String>, Expr)> = given.iter().map(named_argument).collect();
        let mut parts = vec![quote!(Part::Text(#opening))];
        for piece in format::parse(&format.value())
            .map_err(|message| syn::Error::new(format.span(), message))?
        {
            parts.push(match piece {
                Piece::Text(text) => quote!(Part::Text(#text)),
                Piece::Value(argument, spec) => {
                    let at = position(argument, &mut values, &format)?;
                    quote!(Part::Argument(#at, #spec))
                }
            });
        }
        if values.len() > MAX_VALUES {
            return Err(syn::Error::new(
                format.span(),
                format!("a device message shows at most {MAX_VALUES} values; split it in two"),
            ));
        }
        let (trees, shadows) = self.all(values.iter().map(|(_, value)| value));
        let checks = values.iter().zip(shadows).map(|((_, value), shadow)| {
            let p = private(value.span());
            quote_spanned!(value.span()=> #p::printable(&#shadow);)
        });
        let line = line(call.path.span());
        Ok(Pair {
            tree: quote!(Message { parts: &[#(#parts,)* Part::Text(#closing)], args: &[#(#trees),*], line: #line }),
            shadow: checks.collect(),
        })
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The text between a macro's brackets on one line, if it is the condition as the user wrote it.
fn inner_text(bracketed: &str, condition: &Expr) -> Option<String> {
    let inner = bracketed.get(1..bracketed.len().checked_sub(1)?)?.trim().trim_end_matches(',');
    let is_same = squeezed(inner) == squeezed(&condition.to_token_stream().to_string());
    is_same.then(|| inner.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn named_argument(argument: &Expr) -> (Option<String>, Expr) {
    match argument {
        Expr::Assign(assign) => {
            (Some(assign.left.to_token_stream().to_string()), Expr::clone(&assign.right))
        }
        _ => (None, argument.clone()),
    }
}

/// Finds a placeholder's value. A name that is not among them is captured from the scope.
fn position(
    argument: Argument,
    values: &mut Vec<(Option<String>, Expr)>,
    format: &LitStr,
) -> syn::Result<usize> {
    match argument {
        Argument::Position(at) if at < values.len() => Ok(at),
        Argument::Position(_) => Err(syn::Error::new(
            format.span(),
            "the format has more placeholders than there are values",
        )),
        Argument::Name(name) => {
            match values.iter().position(|(own, _)| own.as_ref() == Some(&name)) {
                Some(at) => Ok(at),
                None => {
                    let variable = LitStr::new(&name, format.span()).parse()?;
                    values.push((Some(name), variable));
                    Ok(values.len() - 1)
                }
            }
        }
    }
}

fn matches_arguments(input: ParseStream<'_>) -> syn::Result<(Expr, Pat, Option<Expr>)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pattern, guard))
}
