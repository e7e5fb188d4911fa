//! Statements.

use super::code::{Code, Rank};
use super::{Writer, comment, indented, names};
use crate::source::Note;
use crate::tree::{Arm, Counter, Expr, Header, Kind, Label, Loop, Notation, Op, Stmt, VarId};
use crate::types::{Bounds, I32, Type};
use crate::visit;

pub struct Target<'a> {
    label: Label,
    name: String,
    /// Absent for a block.
    repeated: Option<&'a Loop>,
}

pub fn braced(body: &str) -> String {
    format!("{{\n{}}}", indented(body))
}

impl<'a> Writer<'a> {
    /// `is_last` says that the function ends with it.
    pub(super) fn block(&mut self, block: &'a [Stmt], is_last: bool) -> String {
        let (mut text, last) = (String::new(), visit::last_code(block).filter(|_| is_last));
        for (position, stmt) in block.iter().enumerate() {
            let is_open =
                text.lines().last().is_some_and(|line| line.ends_with(';') && !line.contains("//"));
            match stmt {
                Stmt::Note(Note::Blank) if text.is_empty() || text.ends_with("\n\n") => {}
                Stmt::Note(Note::Blank) => text.push('\n'),
                Stmt::Note(Note::Trailing(line)) if is_open => {
                    text.pop();
                    text += &format!(" {}", comment("//", std::slice::from_ref(line)));
                }
                Stmt::Note(Note::Comment(line) | Note::Trailing(line)) => {
                    text += &comment("//", std::slice::from_ref(line));
                }
                _ => text += &self.statement(stmt, last == Some(position)),
            }
        }
        text.truncate(text.trim_end().len());
        if text.is_empty() { text } else { text + "\n" }
    }

    fn statement(&mut self, stmt: &'a Stmt, is_last: bool) -> String {
        let text = match stmt {
            Stmt::Note(_) => return String::new(),
            Stmt::Do(expr) => self.effect(expr),
            Stmt::If(test, yes, no) => {
                let (test, yes) = (self.head(test), self.block(yes, is_last));
                let other = self.block(no, is_last);
                match no
                    .iter()
                    .filter(|it| !matches!(it, Stmt::Note(Note::Blank)))
                    .collect::<Vec<_>>()[..]
                {
                    _ if other.is_empty() => format!("if {test} {}", braced(&yes)),
                    [Stmt::If(..)] => {
                        format!("if {test} {} else {}", braced(&yes), other.trim_end())
                    }
                    _ => format!("if {test} {} else {}", braced(&yes), braced(&other)),
                }
            }
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Match(value, arms) => {
                let arms: String =
                    arms.iter().map(|arm| self.arm(arm, &value.ty, is_last)).collect();
                format!("match {} {}", self.head(value), braced(&arms))
            }
            Stmt::Labelled(label, name, body) => {
                let name = self.open(*label, name, None);
                let body = self.block(body, false);
                self.scope.targets.pop();
                format!("'{name}: {}", braced(&body))
            }
            Stmt::Break(label) => format!("break{};", self.jump(*label)),
            Stmt::Continue(label) => {
                let target = self.scope.targets.iter().find(|target| target.label == *label);
                let step = target.and_then(|it| it.repeated).map_or(&[][..], |it| &it.step);
                format!("{}continue{};", self.block(step, false), self.jump(*label))
            }
            Stmt::Return(None) if is_last => return String::new(),
            Stmt::Return(None) => "return;".into(),
            Stmt::Return(Some(value)) if is_last => self.expr(value).text,
            Stmt::Return(Some(value)) => format!("return {};", self.expr(value).text),
        };
        text + "\n"
    }

    /// What stands between a keyword and a block.
    pub(super) fn head(&mut self, value: &Expr) -> String {
        self.expr(value).stated().at_least(Rank::Or).text
    }

    /// An expression whose value is not used, as a statement.
    pub(super) fn effect(&mut self, expr: &Expr) -> String {
        match (&expr.op, &expr.args[..]) {
            (&Op::Let(id), value) => self.declaration(id, value.first()),
            (Op::Assign(None), [place, value @ Expr { op: Op::Binary(op), args, .. }])
                if args[0] == *place
                    && value.is_pure()
                    && !op.compares()
                    && place.ty != crate::types::BOOL =>
            {
                let op = place.ty.scalar().map(|ty| (*op, ty));
                self.effect(&Expr::new(Op::Assign(op), args.clone(), Type::Void, expr.at))
            }
            (Op::Assign(op), [place, value]) => {
                let (sign, is_shift) = op.map_or(("", false), |(op, _)| (op.sign(), op.shifts()));
                let (place, value) = (self.place(place, true).text, self.expr(value));
                let value = if is_shift { value.count() } else { value };
                format!("{place} {sign}= {};", value.text)
            }
            (Op::Sequence, parts) => {
                let parts = parts.iter().filter(|part| part.op != Op::Zero);
                parts.map(|part| self.effect(part)).collect::<Vec<_>>().join("\n")
            }
            (Op::Call(_) | Op::Atomic(_) | Op::Macro(..) | Op::Library(_), _) => {
                self.expr(expr).text + ";"
            }
            _ => format!("let _ = {};", self.expr(expr).stated().text),
        }
    }

    fn declaration(&mut self, id: VarId, value: Option<&Expr>) -> String {
        let Some(function) = self.scope.function else { return String::new() };
        let (variable, name) = (&function.variables[id], self.scope.variables[&id].clone());
        if let (Kind::Shared, Some(element)) = (variable.kind, variable.ty.element()) {
            let element = self.spelled(element, &variable.spelling, variable.is_atomic);
            let len = self.length(&variable.ty, &variable.spelling);
            let len = if len.contains(' ') { format!("{{ {len} }}") } else { len };
            return format!("let {name} = {}::<{element}, {len}>();", self.prelude("shared"));
        }
        let start = format!("let {}{name}", if variable.is_written { "mut " } else { "" });
        let code = value.map(|value| match value.op {
            Op::Zero => self.zero(&variable.ty, &variable.spelling),
            _ => self.expr(value),
        });
        match code {
            Some(Code { text, typed: None, .. }) => format!("{start} = {text};"),
            Some(Code { typed: Some(text), .. })
                if value.is_some_and(|it| it.op == Op::Zero)
                    && variable.spelling.alias.is_none() =>
            {
                format!("{start} = {text};")
            }
            Some(Code { text, .. }) => format!("{start}: {} = {text};", self.type_of(variable)),
            None => format!("{start}: {};", self.type_of(variable)),
        }
    }

    fn open(&mut self, label: Label, name: &str, repeated: Option<&'a Loop>) -> String {
        let name = names::free(name, |name| self.scope.targets.iter().any(|it| it.name == name));
        self.scope.targets.push(Target { label, name: name.clone(), repeated });
        name
    }

    /// What follows `break` or `continue`.
    fn jump(&mut self, label: Label) -> String {
        let Some(position) = self.scope.targets.iter().position(|it| it.label == label) else {
            return String::new();
        };
        let target = &self.scope.targets[position];
        if target.repeated.is_some() && position + 1 == self.scope.targets.len() {
            return String::new();
        }
        self.scope.labelled.push(label);
        format!(" '{}", target.name)
    }

    fn repeat(&mut self, repeated: &'a Loop) -> String {
        let head = match &repeated.header {
            Header::Forever => "loop".into(),
            Header::While(test) => format!("while {}", self.head(test)),
            Header::For(counter) => self.range(counter, &repeated.body),
        };
        let name = self.open(repeated.label, "round", Some(repeated));
        let mut body = self.block(&repeated.body, false);
        if !visit::diverges(&repeated.body) {
            body += &self.block(&repeated.step, false);
        }
        self.scope.targets.pop();
        let label = if self.scope.labelled.contains(&repeated.label) {
            format!("'{name}: ")
        } else {
            String::new()
        };
        let hint = match repeated.unroll {
            None | Some(Some(0)) => String::new(),
            Some(None) => "#[unroll]\n".into(),
            Some(Some(count)) => format!("#[unroll({count})]\n"),
        };
        format!("{hint}{label}{head} {}", braced(&body))
    }

    fn range(&mut self, counter: &Counter, body: &[Stmt]) -> String {
        let [mut start, end] =
            [&counter.start, &counter.end].map(|it| self.expr(it).at_least(Rank::Or));
        // rustc takes an integer for `i32` only after it has looked for its methods.
        let has_method =
            visit::any(body, &|it| matches!(it.op, Op::Method(_)) && it.args[0].ty == I32);
        if end.typed.is_some() && (counter.start.ty != I32 || has_method) {
            start = start.stated();
        }
        let mut range =
            format!("{}..{}{}", start.text, if counter.is_inclusive { "=" } else { "" }, end.text);
        if counter.is_reversed || counter.stride.is_some() {
            range = format!("({range}){}", if counter.is_reversed { ".rev()" } else { "" });
        }
        if let Some(stride) = &counter.stride {
            range += &format!(".step_by({})", self.expr(stride).text);
        }
        format!("for {} in {range}", self.scope.variables[&counter.var])
    }

    fn arm(&mut self, arm: &'a Arm, ty: &Type, is_last: bool) -> String {
        let cases = arm.cases.iter().map(|&(value, name)| {
            let constants = &self.module.constants;
            let name = name.filter(|&id| constants[id].value.ty == *ty && !constants[id].is_local);
            let op = name.map_or(
                Op::Integer(ty.integer().map_or(value, |ty| ty.wrap(value)), Notation::Decimal),
                Op::Constant,
            );
            self.expr(&Expr::new(op, [], ty.clone(), Default::default())).text
        });
        let cases = cases.collect::<Vec<_>>().join(" | ");
        let body = self.block(&arm.body, is_last);
        format!("{} => {}\n", if cases.is_empty() { "_" } else { &cases }, braced(&body))
    }
}
