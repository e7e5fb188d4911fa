//! `switch`, as a `match` whose arms repeat what they fall into.

use super::Reader;
use super::stmt::leaving;
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Arm, Block, Expr, Kind, Op, Stmt};
use crate::{Step, refuse, visit};

/// The most cases that one may fall through.
const MAX_FALLS: usize = 16;

impl<'a> Reader<'a> {
    pub(super) fn switch(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let (at, first) = (At::start(node), usize::from(node.has_init) + usize::from(node.has_var));
        node.inner.iter().take(first).for_each(|before| self.statement(before, out));
        let (value, label) = (self.expr(node.child(first))?, self.label());
        self.body.breaks.push(label);
        let arms = self.arms(node.child(first + 1), out);
        self.body.breaks.pop();
        let (mut arms, default) = arms?;

        let mut falls = 0;
        for position in (0..arms.len()).rev() {
            let (own, later) = arms.split_at_mut(position + 1);
            let (body, next) = (&mut own[position].body, later.first().map(|arm| &arm.body));
            let declares = |stmt: &Stmt| match stmt {
                Stmt::Do(Expr { op: Op::Let(id), .. }) => {
                    later.iter().any(|arm| arm.body.iter().any(|stmt| stmt.mentions(*id)))
                }
                _ => false,
            };
            if body.iter().any(declares) {
                self.lift_declarations(body, out);
            }
            let Some(next) = next.filter(|_| !visit::diverges(body)) else {
                falls = 0;
                continue;
            };
            falls += 1;
            let variables = &self.body.function.variables;
            let is_single = |expr: &Expr| match expr.op {
                Op::Let(id) => variables[id].kind == Kind::Shared,
                _ => self.meets(expr),
            };
            if falls > MAX_FALLS || visit::any(next, &is_single) {
                let message =
                    format!("a case falls into a barrier, or through over {MAX_FALLS} others");
                return refuse(at, message + "; end it with `break`");
            }
            body.extend(next.iter().filter(|stmt| !stmt.is_note()).cloned());
        }
        for Arm { body, .. } in &mut arms {
            if let Some(last) = visit::last_code(body)
                && matches!(body[last], Stmt::Break(to) if to == label)
            {
                body.remove(last);
            }
        }
        let rest = default.map(|position| arms.remove(position).body).unwrap_or_default();
        arms.push(Arm { cases: Vec::new(), body: rest });
        out.extend(leaving(label, "switch", vec![Stmt::Match(value, arms)]));
        Ok(())
    }

    /// Whether it is a barrier or a warp function, or calls one.
    fn meets(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Call(id) => visit::any(&self.module.functions[id].body, &|inner| self.meets(inner)),
            _ => expr.meets(),
        }
    }

    /// The arms in order, and the position of the default. Declarations before them go to `out`.
    fn arms(&mut self, body: &'a Node, out: &mut Block) -> Step<(Vec<Arm>, Option<usize>)> {
        let (mut arms, mut default, mut before) = (Vec::<Arm>::new(), None, Vec::new());
        let children =
            if body.kind == "CompoundStmt" { &body.inner[..] } else { std::slice::from_ref(body) };
        for mut child in children {
            let is_label = |node: &Node| node.kind == "CaseStmt" || node.kind == "DefaultStmt";
            if is_label(child) {
                let mut notes = Vec::new();
                self.notes_until(At::start(child), &mut notes);
                let is_trailing =
                    |it: &Stmt| matches!(it, Stmt::Note(crate::source::Note::Trailing(_)));
                let own = notes.split_off(notes.iter().take_while(|it| is_trailing(it)).count());
                arms.last_mut().map_or(&mut before, |arm| &mut arm.body).extend(notes);
                arms.push(Arm { cases: Vec::new(), body: own });
            }
            while is_label(child) {
                match (&child.inner[..], arms.len()) {
                    ([_], count) => default = Some(count - 1),
                    ([value, _], count) => {
                        let case = self.case(value)?;
                        arms[count - 1].cases.push(case);
                    }
                    _ => return refuse(At::start(child), "write this range as single cases"),
                }
                child = child.child(child.inner.len() - 1);
            }
            self.statement(child, arms.last_mut().map_or(&mut before, |arm| &mut arm.body));
        }
        if let Some(last) = arms.last_mut() {
            self.notes_until(At::of(&body.range.end), &mut last.body);
        }
        self.lift_declarations(&mut before, out);
        out.extend(before.into_iter().filter(Stmt::is_note));
        Ok((arms, default))
    }

    fn case(&mut self, node: &'a Node) -> Step<(i128, Option<usize>)> {
        let mut named = self.expr(node).ok();
        while let Some(cast) = named.as_mut().filter(|it| it.op == Op::Cast) {
            named = cast.args.pop();
        }
        let constant = match named.map(|it| it.op) {
            Some(Op::Constant(id)) => Some(id),
            _ => None,
        };
        Ok((self.integer(node)?, constant))
    }
}
