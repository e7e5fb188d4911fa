//! Statements.

use super::Emitter;
use super::arithmetic::{has_compound_form, symbol};
use super::code;
use super::expr::{element, is_zero};
use super::namer::Role;
use crate::ir::{
    BinaryOp, Case, Effects, Expr, ExprKind, Label, LocalId, Loop, Scalar, Stmt, Type, Unroll,
};
use crate::target::Warps;

/// Arrays up to this length are copied element by element, and longer ones in a loop.
const SHORT_ARRAY: u64 = 4;

/// Something that a jump can leave.
pub(super) struct Scope {
    kind: Kind,
    label: Option<Label>,
    /// C's labels for its end and for its next round, once a `goto` needs them.
    end: Option<String>,
    next: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Loop,
    Switch,
    Block,
}

impl Emitter<'_> {
    pub fn statements(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    /// Writes a block one level deeper, in a scope of its own.
    fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        let mark = self.namer.mark();
        self.current.depth += 1;
        write(self);
        self.current.depth -= 1;
        self.namer.release(mark);
    }

    fn scope(
        &mut self,
        kind: Kind,
        label: Option<&Label>,
        write: impl FnOnce(&mut Self),
    ) -> (Option<String>, Option<String>) {
        self.current.scopes.push(Scope { kind, label: label.cloned(), end: None, next: None });
        self.indented(write);
        self.current.scopes.pop().map_or((None, None), |scope| (scope.end, scope.next))
    }

    fn statement(&mut self, stmt: &Stmt) {
        let text = match stmt {
            Stmt::Let(id, value) => return self.declaration(*id, value.as_ref()),
            Stmt::Assign(place, value) if place.ty.is_array() => {
                return self.copy(place, value, "");
            }
            Stmt::If(condition, yes, no) => return self.conditional("if", condition, yes, no),
            Stmt::Switch(value, cases, default) => return self.switch(value, cases, default),
            Stmt::Loop(repeated) => return self.repetition(repeated),
            Stmt::Labelled(label, body) => return self.labelled(label, body),
            Stmt::Assign(place, value) => self.assignment(place, value),
            Stmt::Eval(value) => self.expr(value).to_string(),
            Stmt::Break(label) => self.jump(label, false),
            Stmt::Continue(label) => self.jump(label, true),
            Stmt::Return(Some(value)) => format!("return {}", self.converted(value)),
            Stmt::Return(None) | Stmt::Abandon => {
                match &self.module.functions[self.current.at].result {
                    Type::Void => "return".to_owned(),
                    result => format!("return {}", self.converted(&Expr::zero(result))),
                }
            }
            Stmt::Barrier(_) => self
                .spelt("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")
                .to_owned(),
            Stmt::Fence => self
                .spelt("__threadfence()", "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")
                .to_owned(),
            Stmt::Print(site, values) => self.print(*site, values).to_string(),
            Stmt::Fail(site, values) => self.failure(*site, values).to_string(),
            Stmt::Check(..) => unreachable!("passes expand or remove every check"),
        };
        self.line(format!("{text};"));
    }

    fn declaration(&mut self, id: LocalId, value: Option<&Expr>) {
        let needs_loop = |value: &&Expr| {
            value.ty.is_array()
                && !matches!(value.kind, ExprKind::Construct(_))
                && !is_zero(value)
                && !is_short(&value.ty)
        };
        if let Some(value) = value.filter(|value| !needs_loop(value)) {
            let (value, declaration) = (self.initializer(value), self.declare_local(id, true));
            return self.line(format!("{declaration} = {value};"));
        }
        let declaration = self.declare_local(id, false);
        self.line(format!("{declaration};"));
        if let Some(value) = value {
            self.copy(&self.module.functions[self.current.at].local(id), value, "");
        }
    }

    fn assignment(&mut self, place: &Expr, value: &Expr) -> String {
        let target = self.expr(place);
        match &value.kind {
            ExprKind::Binary(op, _, old, operand)
                if **old == *place
                    && has_compound_form(value)
                    && !self.needs_sign_extension(value) =>
            {
                match (op, &operand.kind) {
                    (BinaryOp::Add | BinaryOp::Sub, ExprKind::Literal(1, None))
                        if place.scalar().is_integer() =>
                    {
                        format!("{}{}", target.at(code::Rank::Atom), symbol(*op).repeat(2))
                    }
                    _ => format!("{target} {}= {}", symbol(*op), self.converted(operand)),
                }
            }
            ExprKind::Offset(old, count) if **old == *place => match count.as_integer() {
                Some(1) => format!("{}++", target.at(code::Rank::Atom)),
                Some(-1) => format!("{}--", target.at(code::Rank::Atom)),
                _ => format!("{target} += {}", self.converted(count)),
            },
            _ => format!("{target} = {}", self.converted(value)),
        }
    }

    /// Assigns `value` to `place` followed by the subscripts in `path`, element by element.
    fn copy(&mut self, place: &Expr, value: &Expr, path: &str) {
        let target = self.expr(place).at(code::Rank::Atom);
        match (&value.ty, &value.kind) {
            (Type::Array(_, len), kind)
                if matches!(kind, ExprKind::Construct(_)) || is_short(&value.ty) =>
            {
                (0..*len)
                    .for_each(|at| self.copy(place, &element(value, at), &format!("{path}[{at}]")));
            }
            (Type::Array(_, len), kind) => self.indented(|this| {
                // The counter is no variable of the function, so it gets a number that none has.
                let (id, name) = (
                    LocalId(usize::MAX - this.current.depth),
                    this.namer.claim("n", Role::Variable),
                );
                this.current.names.insert(id, name.clone());
                let element = match kind {
                    ExprKind::Repeat(element) => Expr::clone(element),
                    _ => value.clone().index(Expr::new(ExprKind::Local(id), Scalar::I32)),
                };
                let outer = this.current.depth - 1;
                this.current
                    .lines
                    .push((outer, format!("for (int {name} = 0; {name} < {len}; {name}++) {{")));
                this.copy(place, &element, &format!("{path}[{name}]"));
                this.current.lines.push((outer, "}".to_owned()));
            }),
            _ => {
                let value = self.converted(value);
                self.line(format!("{target}{path} = {value};"));
            }
        }
    }

    fn conditional(&mut self, keyword: &str, condition: &Expr, yes: &[Stmt], no: &[Stmt]) {
        let head = format!("{keyword} ({})", self.expr(condition));
        let start = self.current.lines.len();
        self.line(format!("{head} {{"));
        self.indented(|this| this.statements(yes));
        match no {
            [] if keyword == "if" && self.guard_on_one_line(&head, yes, start) => return,
            [] => {}
            [Stmt::If(condition, yes, no)] => {
                return self.conditional("} else if", condition, yes, no);
            }
            _ => {
                self.line("} else {".to_owned());
                self.indented(|this| this.statements(no));
            }
        }
        self.line("}".to_owned());
    }

    /// Puts a lone jump or a failed check beside its condition, so that it stays out of the way.
    fn guard_on_one_line(&mut self, head: &str, body: &[Stmt], start: usize) -> bool {
        let inside: Vec<&str> =
            self.current.lines[start + 1..].iter().map(|(_, line)| line.as_str()).collect();
        let line = match body {
            [jump] if jump.diverges() && inside.len() == 1 => format!("{head} {}", inside[0]),
            [Stmt::Fail(..), ..] => format!("{head} {{ {} }}", inside.join(" ")),
            _ => return false,
        };
        let fits = code::fits(&line, self.current.depth);
        if fits {
            self.current.lines.truncate(start);
            self.line(line);
        }
        fits
    }

    fn switch(&mut self, value: &Expr, cases: &[Case], default: &[Stmt]) {
        let head = format!("switch ({}) {{", self.expr(value));
        self.line(head);
        self.scope(Kind::Switch, None, |this| {
            for case in cases {
                let labels = case.values.iter().map(|&bits| {
                    format!("case {}: ", this.converted(&Expr::literal(value.scalar(), bits)))
                });
                let labels: String = labels.collect();
                this.case(&labels, &case.body);
            }
            this.case("default: ", default);
        });
        self.line("}".to_owned());
    }

    fn case(&mut self, labels: &str, body: &[Stmt]) {
        let start = self.current.lines.len();
        self.line(format!("{labels}{{"));
        self.indented(|this| {
            this.statements(body);
            if !body.last().is_some_and(Stmt::diverges) {
                this.line("break;".to_owned());
            }
        });
        let inside: Vec<&str> =
            self.current.lines[start + 1..].iter().map(|(_, line)| line.as_str()).collect();
        let line = format!("{labels}{}", inside.join(" "));
        let is_simple = matches!(
            body,
            [] | [Stmt::Assign(..)
                | Stmt::Eval(_)
                | Stmt::Return(_)
                | Stmt::Break(_)
                | Stmt::Continue(_)]
        );
        if is_simple && inside.len() <= 2 && code::fits(&line, self.current.depth) {
            self.current.lines.truncate(start);
            return self.line(line);
        }
        self.line("}".to_owned());
    }

    fn labelled(&mut self, label: &Label, body: &[Stmt]) {
        self.line("{".to_owned());
        let (end, _) = self.scope(Kind::Block, Some(label), |this| this.statements(body));
        self.line("}".to_owned());
        end.into_iter().for_each(|end| self.line(format!("{end}:;")));
    }

    fn repetition(&mut self, repeated: &Loop) {
        // Intel's compiler takes long over many copies of a warp function, and can get them wrong.
        let is_rolled = self.dialect.warps() == Warps::SubGroups
            && repeated.unroll.is_some()
            && Effects::of(&repeated.body, &self.effects).warp_ops;
        match repeated.unroll {
            _ if is_rolled => {}
            Some(Unroll::Full) => self.line("#pragma unroll".to_owned()),
            Some(Unroll::By(rounds)) => self.line(format!("#pragma unroll {rounds}")),
            None => {}
        }
        if self.dialect.fpga().is_some() {
            self.pipelining(repeated.pipelining);
        }
        let mark = self.namer.mark();
        let start = repeated.counter.as_ref().map(|counter| {
            let (start, declaration) =
                (self.converted(&counter.start), self.declare_local(counter.local, false));
            let next = self.assignment(
                &self.module.functions[self.current.at].local(counter.local),
                &counter.next,
            );
            (format!("{declaration} = {start}"), next)
        });
        let condition =
            repeated.condition.as_ref().map(|condition| self.expr(condition).to_string());
        self.line(match (start, condition) {
            (Some((start, next)), condition) => {
                format!("for ({start}; {}; {next}) {{", condition.unwrap_or_default())
            }
            (None, Some(condition)) => format!("while ({condition}) {{"),
            (None, None) => "for (;;) {".to_owned(),
        });

        let first = self.current.lines.len();
        let (end, next) =
            self.scope(Kind::Loop, Some(&repeated.label), |this| this.statements(&repeated.body));
        if let Some(next) = next {
            // C++ lets no `goto` skip a declaration that is still in scope at its label.
            let (inner, lines) = (self.current.depth + 1, &mut self.current.lines);
            lines[first..].iter_mut().for_each(|(depth, _)| *depth += 1);
            lines.insert(first, (inner, "{".to_owned()));
            lines.extend([(inner, "}".to_owned()), (inner, format!("{next}:;"))]);
        }
        self.line("}".to_owned());
        self.namer.release(mark);
        end.into_iter().for_each(|end| self.line(format!("{end}:;")));
    }

    fn jump(&mut self, label: &Label, to_next_round: bool) -> String {
        let current = &mut self.current;
        let catches = |scope: &Scope| {
            scope.kind == Kind::Loop || scope.kind == Kind::Switch && !to_next_round
        };
        let innermost = current.scopes.iter().rposition(catches);
        let Some(at) = current.scopes.iter().rposition(|scope| scope.label.as_ref() == Some(label))
        else {
            unreachable!("validation checks every jump's label")
        };
        if innermost == Some(at) {
            return if to_next_round { "continue" } else { "break" }.to_owned();
        }
        let scope = &mut current.scopes[at];
        let (name, prefix) =
            if to_next_round { (&mut scope.next, "next") } else { (&mut scope.end, "after") };
        format!(
            "goto {}",
            name.get_or_insert_with(|| current
                .labels
                .claim(&format!("{prefix}_{}", label.name), Role::Field))
        )
    }
}

fn is_short(ty: &Type) -> bool {
    matches!(ty, Type::Array(element, len) if *len <= SHORT_ARRAY && !element.is_array())
}
