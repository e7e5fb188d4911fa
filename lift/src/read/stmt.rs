//! Statements, and the comments between them.

use super::types::is_reference;
use super::{Goto, Reader};
use crate::dump::Node;
use crate::source::{At, Note};
use crate::tree::{Block, Expr, Header, Kind, Label, Loop, Op, Stmt};
use crate::types::{BOOL, Type};
use crate::{Step, refuse, visit};

impl<'a> Reader<'a> {
    /// Appends a statement. A plain block joins the one around it.
    pub(super) fn statement(&mut self, node: &'a Node, out: &mut Block) {
        if node.kind.is_empty() {
            return;
        }
        let at = At::start(node);
        self.notes_until(at, out);
        if node.kind.ends_with("Expr") || node.kind.ends_with("Operator") || node.kind == "DeclStmt"
        {
            let mut inside = Vec::new();
            self.notes_until(At::end(node), &mut inside);
            out.extend(
                inside
                    .into_iter()
                    .filter_map(|stmt| match stmt {
                        Stmt::Note(Note::Comment(text) | Note::Trailing(text)) => {
                            Some(Note::Comment(text))
                        }
                        _ => None,
                    })
                    .map(Stmt::Note),
            );
        }
        let outcome = self.nested(at, |this| this.any_statement(node, out));
        self.note(outcome);
    }

    pub(super) fn notes_until(&mut self, end: At, out: &mut Block) {
        let cursor = &mut self.body.cursor;
        if cursor.file == end.file && cursor.offset < end.offset {
            let notes = self.sources[end.file].notes(cursor.offset..end.offset);
            out.extend(notes.into_iter().map(Stmt::Note));
            *cursor = end;
        }
    }

    pub(super) fn label(&mut self) -> Label {
        self.body.labels += 1;
        self.body.labels
    }

    fn block(&mut self, node: &'a Node) -> Block {
        let mut block = Vec::new();
        self.statement(node, &mut block);
        block
    }

    /// A refusal of it does not hide those in the blocks that follow.
    fn condition(&mut self, node: &'a Node) -> Expr {
        let outcome = self.expr(node);
        self.note(outcome).unwrap_or(Expr::number(0, BOOL, At::start(node)))
    }

    fn any_statement(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let at = At::start(node);
        match &*node.kind {
            "CompoundStmt" => {
                let mut own = Vec::new();
                node.inner.iter().for_each(|child| self.statement(child, &mut own));
                self.notes_until(At::of(&node.range.end), &mut own);
                out.append(&mut own);
            }
            "NullStmt" => {}
            "DeclStmt" => {
                for declaration in &node.inner {
                    let outcome = self.declaration(declaration, out);
                    self.note(outcome);
                }
            }
            "IfStmt" => self.branch(node, out)?,
            "ForStmt" | "WhileStmt" | "DoStmt" => self.repeat(node, out)?,
            "SwitchStmt" => self.switch(node, out)?,
            "AttributedStmt" => {
                self.statement(node.child(node.inner.len().saturating_sub(1)), out);
                if let (Some(hint), Some(Stmt::Loop(repeated))) =
                    (node.children("LoopHintAttr").next(), out.last_mut())
                {
                    let is_off = self.sources[at.file].rest_of_line(at.offset).contains("nounroll");
                    let count = hint.initializer().and_then(|count| self.integer(count).ok());
                    let count = if is_off { Some(1) } else { count };
                    repeated.unroll = Some(count.and_then(|count| count.try_into().ok()));
                }
            }
            "BreakStmt" => out.extend(self.body.breaks.last().map(|&label| Stmt::Break(label))),
            "ContinueStmt" => out.extend(self.body.continues.last().map(|&it| Stmt::Continue(it))),
            "ReturnStmt" => {
                let mut value = node.inner.first().map(|value| self.expr(value)).transpose()?;
                if self.body.function.result.is_none() {
                    out.extend(value.take().map(Stmt::Do));
                }
                out.push(Stmt::Return(value.or(self.body.made.clone())));
            }
            "GotoStmt" => {
                let goto = self.goto(&node.decl_id);
                if goto.is_passed {
                    return refuse(at, "this `goto` jumps back; write it as a loop");
                }
                goto.jumps += 1;
                out.push(Stmt::Break(goto.label));
            }
            "LabelStmt" => {
                self.land(node, out)?;
                self.statement(node.child(0), out);
            }
            "GCCAsmStmt" => return refuse(at, "a Rust kernel has no inline PTX; write it in C++"),
            "CXXForRangeStmt" => return refuse(at, "write this `for` with an index"),
            "CaseStmt" | "DefaultStmt" => {
                return refuse(at, "this `case` is inside a block of another");
            }
            _ => out.push(Stmt::Do(self.expr(node)?)),
        }
        Ok(())
    }

    fn declaration(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let (at, is_shared) = (At::of(&node.loc), node.has("CUDASharedAttr"));
        match &*node.kind {
            "VarDecl" => {}
            "DecompositionDecl" => return refuse(at, "declare these variables one by one"),
            "EnumDecl" | "CXXRecordDecl" => self.index.add(node, "", None),
            _ => {}
        }
        if node.kind != "VarDecl" {
            return Ok(());
        }
        if node.storage_class == "extern" || node.storage_class == "static" && !is_shared {
            self.body.names.insert(&node.id, None);
            let value = self.outer_value(node, true)?;
            self.body.names.insert(&node.id, Some(value));
            return Ok(());
        }
        let initializer = node.initializer().filter(|_| !is_shared);
        // The variable is in scope in its own initializer, but nothing may come of that.
        self.body.names.insert(&node.id, None);
        if !is_reference(&node.ty) {
            self.ty(&node.ty, at)?;
        }
        let value = initializer.map(|value| self.expr(value)).transpose()?;
        let is_place = |value: &Expr| {
            value.is_part() || matches!(value.op, Op::Var(_) | Op::Global(_) | Op::Select)
        };
        let by_reference = is_reference(&node.ty)
            && value.as_ref().is_some_and(is_place)
            && initializer.is_some_and(|it| !it.any(&|it| it.kind == "MaterializeTemporaryExpr"));
        if let Some(id) = self.declare_as(node, by_reference)? {
            let value = value.map(|value| if by_reference { value.address() } else { value });
            out.push(Stmt::Do(Expr::new(Op::Let(id), Vec::from_iter(value), Type::Void, at)));
        }
        Ok(())
    }

    fn branch(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let first = usize::from(node.has_init) + usize::from(node.has_var);
        node.inner.iter().take(first).for_each(|before| self.statement(before, out));
        if node.is_constexpr {
            let taken = if self.integer(node.child(first))? != 0 { 1 } else { 2 };
            self.body.cursor = self.body.cursor.max(At::start(node.child(first + taken)));
            self.statement(node.child(first + taken), out);
            self.body.cursor = At::end(node);
            return Ok(());
        }
        let condition = self.condition(node.child(first));
        let mut yes = self.block(node.child(first + 1));
        if node.has_else {
            let end = At::end(node.child(first + 1));
            let trailing = self.sources[end.file].trailing(end.offset);
            if !trailing.is_empty() {
                let line = self.sources[end.file].rest_of_line(end.offset).len();
                self.notes_until(At { offset: end.offset + line, ..end }, &mut yes);
            }
        }
        out.push(Stmt::If(condition, yes, self.block(node.child(first + 2))));
        Ok(())
    }

    fn repeat(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let is_for = node.kind == "ForStmt";
        if node.has_var || is_for && !node.child(1).kind.is_empty() {
            return refuse(At::start(node), "declare this loop's variable before it");
        }
        let (test, body) = match &*node.kind {
            "ForStmt" => (node.child(2), node.child(4)),
            "WhileStmt" => (node.child(0), node.child(1)),
            _ => (node.child(1), node.child(0)),
        };
        let (label, mut step) = (self.label(), Vec::new());
        if is_for {
            self.statement(node.child(0), out);
        }
        let condition = (!test.kind.is_empty()).then(|| self.condition(test));
        if is_for && !node.child(3).kind.is_empty() {
            step.push(Stmt::Do(self.condition(node.child(3))));
        }
        self.body.breaks.push(label);
        self.body.continues.push(label);
        let body = self.block(body);
        self.body.breaks.pop();
        self.body.continues.pop();

        let constant =
            condition.as_ref().map_or(Some(1), |it| it.value(&[]).filter(|_| it.is_pure()));
        let header = match condition {
            _ if constant.is_some_and(|value| value != 0) => Header::Forever,
            Some(condition) if node.kind != "DoStmt" => Header::While(condition),
            Some(condition) if constant.is_none() => {
                step.push(Stmt::If(
                    condition.under(Op::Not, BOOL),
                    vec![Stmt::Break(label)],
                    vec![],
                ));
                Header::Forever
            }
            // `do { .. } while (0)`.
            _ => {
                let mut body = body;
                visit::each_block(&mut body, &mut |block| {
                    for stmt in block
                        .iter_mut()
                        .filter(|it| matches!(it, Stmt::Continue(to) if *to == label))
                    {
                        *stmt = Stmt::Break(label);
                    }
                });
                out.extend(leaving(label, "once", body));
                return Ok(());
            }
        };
        out.push(Stmt::Loop(Loop { label, header, body, step, unroll: None }));
        Ok(())
    }

    fn goto(&mut self, id: &'a str) -> &mut Goto {
        let label = self.label();
        self.body.gotos.entry(id).or_insert(Goto { label, jumps: 0, is_passed: false })
    }

    /// Makes a block of what lies between a label and the first jump to it.
    fn land(&mut self, node: &'a Node, out: &mut Block) -> Step<()> {
        let goto = self.goto(&node.decl_id);
        goto.is_passed = true;
        let (label, mut jumps) = (goto.label, goto.jumps);
        let first = out.iter().position(|stmt| visit::breaks(stmt, label)).unwrap_or(out.len());
        let has_counter = matches!(out[..first].last(), Some(Stmt::Do(_)))
            && matches!(out.get(first), Some(Stmt::Loop(_)));
        let mut skipped = out.split_off(first - usize::from(has_counter));
        visit::each_block(&mut skipped, &mut |block| {
            let own = block.iter().filter(|it| matches!(it, Stmt::Break(to) if *to == label));
            jumps = jumps.saturating_sub(own.count());
        });
        if jumps > 0 {
            return refuse(At::start(node), "a `goto` jumps into this block from outside");
        }
        self.lift_declarations(&mut skipped, out);
        out.extend(leaving(label, &node.name, skipped));
        Ok(())
    }

    /// Moves the declarations of a block out before it, and leaves their values in it.
    pub(super) fn lift_declarations(&self, block: &mut Block, out: &mut Block) {
        block.retain_mut(|stmt| {
            let Stmt::Do(expr @ Expr { op: Op::Let(_), .. }) = stmt else { return true };
            let (function, Op::Let(id)) = (&self.body.function, expr.op.clone()) else {
                return true;
            };
            let value = expr.args.pop().filter(|_| function.variables[id].kind != Kind::Shared);
            out.push(Stmt::Do(expr.clone()));
            value.map(|value| *expr = function.var(id, expr.at).assign(value)).is_some()
        });
    }
}

/// A block with its label, if a jump needs that.
pub fn leaving(label: Label, name: &str, body: Block) -> Block {
    match body.iter().any(|stmt| visit::breaks(stmt, label)) {
        true => vec![Stmt::Labelled(label, name.into(), body)],
        false => body,
    }
}
