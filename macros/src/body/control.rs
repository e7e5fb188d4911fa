//! `let`, branches, loops and jumps.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Label, Lifetime, Pat};

use super::expr::bare;
use super::pattern::{Refutability, Translated};
use super::{Body, Pair, line, optional};
use crate::private;

/// A loop or a labelled block.
pub(super) struct Target {
    id: usize,
    label: Option<String>,
    is_loop: bool,
}

impl Body<'_> {
    pub(super) fn local(&mut self, local: &syn::Local) -> Pair {
        self.check_attributes(&local.attrs);
        let (pattern, annotation) = match &local.pat {
            Pat::Type(syn::PatType { pat, ty, .. }) => (&**pat, Some(quote!(: #ty))),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else { return self.declaration(pattern, annotation) };
        if let Some((token, _)) = &init.diverge {
            return self.refuse(token, "device code has no `let .. else`; use `match` or `if`");
        }
        let Pair { tree: value, shadow: value_shadow } = self.expr(&init.expr);
        let (Translated { tree, shadow, prelude, marks }, line) =
            (self.pattern(pattern, Refutability::Irrefutable), line(local.let_token.span));
        Pair {
            tree: quote!(Node::Let(#tree, &#value, #line)),
            shadow: quote!(#prelude let #shadow #annotation = #value_shadow; #marks),
        }
    }

    /// `let name;`
    fn declaration(&mut self, pattern: &Pat, annotation: Option<TokenStream>) -> Pair {
        let Pat::Ident(pattern) = pattern else {
            return self.refuse(pattern, "without a value, declare one variable at a time");
        };
        let ((binding, mark), name) = (self.binding(pattern), &pattern.ident);
        let ((at, slot), p) = (self.slot(name.span(), quote!(ty)), private(Span::call_site()));
        Pair {
            tree: quote!(Node::Declare(#binding, #at)),
            shadow: quote!(let mut #name #annotation = #p::unreachable(); #slot.note(&#name); #mark),
        }
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf) -> Pair {
        let Pair { tree: condition, shadow: condition_shadow } = self.expr(&branch.cond);
        let Pair { tree: yes, shadow: yes_shadow } = self.block(&branch.then_branch, None);
        let (no, no_shadow) = self.optional(branch.else_branch.as_ref().map(|(_, no)| &**no));
        let (no_shadow, line) =
            (no_shadow.map(|no| quote!(else { #no })), line(branch.if_token.span));
        Pair {
            tree: quote!(Node::If(&#condition, &#yes, #no, #line)),
            shadow: quote_spanned!(branch.span()=> (if (#condition_shadow) #yes_shadow #no_shadow)),
        }
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch) -> Pair {
        let Pair { tree: scrutinee, shadow: scrutinee_shadow } = self.expr(&choice.expr);
        let (mut trees, mut shadows, mut preludes) = (Vec::new(), Vec::new(), Vec::new());
        for arm in &choice.arms {
            self.check_attributes(&arm.attrs);
            self.scoped(|this| {
                let Translated { tree, shadow, prelude, marks } =
                    this.pattern(&arm.pat, Refutability::Refutable);
                let (guard, guard_shadow) =
                    match arm.guard.as_ref().map(|(_, guard)| this.expr(guard)) {
                        Some(Pair { tree, shadow }) => {
                            (quote!(Some(#tree)), Some(quote!(if { #marks #shadow })))
                        }
                        None => (quote!(None), None),
                    };
                let Pair { tree: body, shadow: body_shadow } = this.expr(&arm.body);
                trees.push(quote!(Arm { pattern: #tree, guard: #guard, body: #body }));
                shadows.push(quote!(#shadow #guard_shadow => { #marks #body_shadow }));
                preludes.push(prelude);
            });
        }
        let line = line(choice.match_token.span);
        Pair {
            tree: quote!(Node::Match(&#scrutinee, &[#(#trees),*], #line)),
            shadow: quote_spanned!(choice.span()=> ({ #(#preludes)* match (#scrutinee_shadow) { #(#shadows)* } })),
        }
    }

    /// Translates the inside of a loop or a labelled block, and gives its `Target` too.
    fn target<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (TokenStream, T) {
        let (id, text) =
            (self.target_count, label.as_ref().map(|label| label.name.ident.unraw().to_string()));
        if text.is_some() && self.targets.iter().any(|outer| outer.label == text) {
            self.errors.add(label, "an enclosing loop or block has this label too; rename one");
        }
        let name = text.clone().unwrap_or_else(|| "loop".to_owned());
        self.target_count += 1;
        self.targets.push(Target { id, label: text, is_loop });
        let result = self.scoped(inside);
        self.targets.pop();
        (quote!(Target { id: #id, name: #name }), result)
    }

    pub(super) fn block_expression(&mut self, block: &syn::ExprBlock, cast: Option<usize>) -> Pair {
        let label = &block.label;
        if label.is_none() {
            let Pair { tree, shadow } = self.block(&block.block, cast);
            return Pair { tree, shadow: quote!((#shadow)) };
        }
        let (target, Pair { tree, shadow }) =
            self.target(label, false, |this| this.block(&block.block, cast));
        Pair { tree: quote!(Node::Labelled(#target, &#tree)), shadow: quote!((#label #shadow)) }
    }

    pub(super) fn while_loop(
        &mut self,
        attributes: &[Attribute],
        label: &Option<Label>,
        condition: Option<&Expr>,
        body: &syn::Block,
    ) -> Pair {
        let (hints, line) =
            (self.hints(attributes), line(condition.map_or(body.span(), Spanned::span)));
        let (target, ((condition, condition_shadow), Pair { tree, shadow })) =
            self.target(label, true, |this| (this.optional(condition), this.block(body, None)));
        let head = condition_shadow.map_or(quote!(loop), |condition| quote!(while (#condition)));
        Pair {
            tree: quote!(Node::While(#condition, LoopBody { target: #target, body: &#tree, #hints, line: #line })),
            shadow: quote!((#label #head #shadow)),
        }
    }

    pub(super) fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> Pair {
        let (hints, label, line) =
            (self.hints(&repeat.attrs), &repeat.label, line(repeat.for_token.span));
        let mut adapters = Vec::new();
        let Pair { tree: range, shadow: sequence } = self.sequence(&repeat.expr, &mut adapters);
        let (
            target,
            (
                Translated { tree: pattern, shadow: pattern_shadow, marks, .. },
                Pair { tree, shadow },
            ),
        ) = self.target(label, true, |this| {
            (this.pattern(&repeat.pat, Refutability::Irrefutable), this.block(&repeat.body, None))
        });
        Pair {
            tree: quote!(Node::For(#pattern, #range, &[#(#adapters),*], LoopBody { target: #target, body: &#tree, #hints, line: #line })),
            shadow: quote!((#label for #pattern_shadow in (#sequence) { #marks #shadow })),
        }
    }

    /// Gives the range of a `for` loop, and collects the adapters on it.
    fn sequence(&mut self, expr: &Expr, adapters: &mut Vec<TokenStream>) -> Pair {
        const ADVICE: &str = "a device loop runs over a range, with `.step_by(n)` and `.rev()` if needed; write `for i in 0..slice.len()`";
        match bare(expr) {
            Expr::Range(range) if range.start.is_some() && range.end.is_some() => self.range(range),
            Expr::Range(range) => {
                self.refuse(range, "give the range both ends, or use `loop` with a counter")
            }
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                let (Pair { tree, shadow }, (steps, step_shadows), method) =
                    (self.sequence(&call.receiver, adapters), self.all(&call.args), &call.method);
                adapters.push(
                    steps
                        .first()
                        .map_or(quote!(Adapter::Rev), |step| quote!(Adapter::StepBy(#step))),
                );
                Pair { tree, shadow: quote!(#shadow.#method(#(#step_shadows),*)) }
            }
            Expr::MethodCall(call) => self.refuse(&call.method, ADVICE),
            other => self.refuse(other, ADVICE),
        }
    }

    /// A jump with no target is rustc's to report.
    fn find_target(&self, label: &Option<Lifetime>) -> usize {
        let text = label.as_ref().map(|label| label.ident.unraw().to_string());
        let is_meant =
            |target: &&Target| if text.is_some() { target.label == text } else { target.is_loop };
        self.targets.iter().rev().find(is_meant).map_or(usize::MAX, |target| target.id)
    }

    pub(super) fn break_to(&mut self, jump: &syn::ExprBreak) -> Pair {
        let (id, keyword, label, line) = (
            self.find_target(&jump.label),
            &jump.break_token,
            &jump.label,
            line(jump.break_token.span),
        );
        let (value, shadow) = optional(jump.expr.as_deref().map(|value| self.expr(value)));
        Pair {
            tree: quote!(Node::Break(#id, #value, #line)),
            shadow: quote!((#keyword #label #shadow)),
        }
    }

    pub(super) fn continue_to(&mut self, jump: &syn::ExprContinue) -> Pair {
        let (id, keyword, label) =
            (self.find_target(&jump.label), &jump.continue_token, &jump.label);
        Pair { tree: quote!(Node::Continue(#id)), shadow: quote!((#keyword #label)) }
    }
}
