//! Gives channels one meaning on every device: a run of a pipeline passes a sequence through each,
//! and its reader takes that whole. An autorun kernel repeats until a sequence that it reads ends.

use super::{expand, tidy};
use crate::error::Result;
use crate::ir::{
    BinaryOp, Block, ChannelId, ChannelOp, Expr, ExprKind, Form, Label, Loop, Module, Scalar,
    Space, Stmt, Type, rewrite,
};

/// The last field of a token that carries an item, and of the one that follows the last item.
const ITEM: i128 = 1;
const END: i128 = 2;

/// The module with every use of a channel in the kernel itself.
pub(super) fn gathered(module: &Module) -> Result<Module> {
    let mut module = module.clone();
    if !module.channels.is_empty() {
        expand::apply(&mut module, |effects| effects.channels)?;
    }
    Ok(module)
}

/// A kernel's work, which it may leave at any point.
struct Work {
    label: Label,
    /// The loop that repeats an autorun kernel.
    again: Option<Label>,
}

impl Work {
    fn of(module: &Module) -> Self {
        let first = module.kernel().unused_label();
        let label = |at: usize, name: &str| Label { id: first + at, name: name.to_owned() };
        let repeats = module.hardware.form == Form::Autorun;
        Self { label: label(0, "work"), again: repeats.then(|| label(1, "run")) }
    }

    fn leave(&self) -> Stmt {
        Stmt::Break(self.label.clone())
    }

    /// Has `access` add what precedes each use of a channel, and give its value if it has one.
    fn lower(
        &self,
        mut body: Block,
        mut access: impl FnMut(ChannelId, Option<Expr>, &mut Block) -> Option<Expr>,
    ) -> Block {
        rewrite(&mut body, &mut |mut stmt, out| match (&stmt, &self.again) {
            (Stmt::Return(_), Some(again)) => out.push(Stmt::Continue(again.clone())),
            (Stmt::Return(_) | Stmt::Abandon, _) => out.push(self.leave()),
            _ => {
                if let Some(value) = stmt.standalone_mut()
                    && let ExprKind::Channel(_, id, args) = &mut value.kind
                {
                    let Some(item) = access(*id, args.pop(), out) else { return };
                    *value = item;
                    if matches!(stmt, Stmt::Eval(_)) {
                        return;
                    }
                }
                out.push(stmt);
            }
        });
        if let Some(again) = self.again.clone() {
            body = vec![Stmt::Loop(Box::new(Loop::new(again, None, None, body)))];
        }
        tidy::labelled(self.label.clone(), body)
    }
}

/// The module for a device without channels, on which each writer runs before its reader.
///
/// For each channel the kernel gets three more parameters: a buffer of items, its length, and a
/// pointer to a `Usize` that starts as zero, in which the writer leaves their number.
pub fn buffer_channels(module: &Module) -> Result<Module> {
    let mut module = gathered(module)?;
    if module.channels.is_empty() {
        return Ok(module);
    }
    let (work, channels) = (Work::of(&module), std::mem::take(&mut module.channels));
    let last = module.functions.len() - 1;
    let kernel = &mut module.functions[last];
    let (mut head, mut foot, mut ends) = (Block::new(), Block::new(), Vec::new());
    for channel in &channels {
        let (name, word) = (&channel.name, Type::from(Scalar::Usize));
        let pointer = |ty: &Type| ty.clone().pointer(Space::Global, channel.is_written);
        let [items, room, count] =
            [("", pointer(&channel.item)), ("_room", word.clone()), ("_count", pointer(&word))]
                .map(|(suffix, ty)| {
                    let (id, place) = kernel.add_local(&format!("{name}{suffix}"), ty);
                    kernel.params.push(id);
                    place
                });
        let at = kernel.declare(&format!("{name}_at"), Expr::number(Scalar::Usize, 0), &mut head);
        let end = if channel.is_written {
            foot.push(Stmt::Assign(count.pointee(), at.clone()));
            room
        } else {
            let end = kernel.declare(&format!("{name}_end"), count.pointee(), &mut head);
            let is_whole = at.clone().binary(BinaryOp::Eq, end.clone());
            foot.extend(
                work.again.is_none().then(|| Stmt::Check(is_whole, channel.unread, vec![])),
            );
            end
        };
        ends.push((items, at, end));
    }
    let body = std::mem::take(&mut kernel.body);
    let body = work.lower(body, |id, written, out| {
        let (channel, (items, at, end)) = (&channels[id.0], ends[id.0].clone());
        let is_within = at.clone().binary(BinaryOp::Lt, end);
        out.push(match written.is_none() && work.again.is_some() {
            true => Stmt::when(is_within.negated(), vec![work.leave()]),
            false => Stmt::Check(is_within, channel.exceeded, Vec::new()),
        });
        let place = items.index(at.clone());
        let item = written.is_none().then(|| kernel.declare("item", place.clone(), out));
        out.extend(written.map(|value| Stmt::Assign(place, value)));
        out.push(Stmt::Assign(at.clone(), at.with(BinaryOp::Add, 1)));
        item
    });
    kernel.body = [head, body, foot].concat();
    Ok(module)
}

/// Has an FPGA's channels carry tokens, the last of which marks the end. However a kernel ends, it
/// sends that mark and reads on to it, so no other kernel waits for ever and no item stays behind.
pub(super) fn mark_ends(module: &mut Module) {
    if module.channels.is_empty() {
        return;
    }
    let (work, last) = (Work::of(module), module.functions.len() - 1);
    let (kernel, channels) = (&mut module.functions[last], &mut module.channels);
    let fail = |site| work.again.is_none().then(|| Stmt::Fail(Some(site), Vec::new()));
    let token = |ty: &Type, value: Expr, kind: i128| {
        Expr::new(ExprKind::Construct(vec![value, Expr::number(Scalar::U8, kind)]), ty.clone())
    };
    let (mut head, mut round, mut ended) = (Block::new(), Block::new(), Vec::new());
    for (at, channel) in channels.iter_mut().enumerate() {
        let (name, id, item) = (&channel.name, ChannelId(at), channel.item.clone());
        let fields = [("value".to_owned(), item.clone()), ("kind".to_owned(), Scalar::U8.into())];
        channel.item = Type::record(format!("{name}_token"), fields);
        let flag = kernel.declare(&format!("{name}_ended"), Expr::truth(false), &mut head);
        let mut close = Block::new();
        let is_closed = if channel.is_written {
            let end = vec![token(&channel.item, Expr::zero(&item), END)];
            Expr::new(ExprKind::Channel(ChannelOp::TryWrite, id, end), Scalar::Bool)
        } else {
            let poll = Expr::new(ExprKind::Channel(ChannelOp::Poll, id, Vec::new()), Scalar::U8);
            let kind = kernel.declare("kind", poll, &mut close);
            let is_item = kind.clone().with(BinaryOp::Eq, ITEM);
            close.extend(fail(channel.unread).map(|fail| Stmt::when(is_item, vec![fail])));
            kind.with(BinaryOp::Eq, END)
        };
        close.push(Stmt::Assign(flag.clone(), is_closed));
        round.push(Stmt::when(flag.clone().negated(), close));
        ended.push(flag);
    }
    let body = std::mem::take(&mut kernel.body);
    let body = work.lower(body, |id, written, out| {
        let (channel, ty) = (&channels[id.0], &channels[id.0].item);
        if let Some(value) = written {
            let write = ExprKind::Channel(ChannelOp::Write, id, vec![token(ty, value, ITEM)]);
            out.push(Stmt::Eval(Expr::new(write, Type::Void)));
            return None;
        }
        let read = Expr::new(ExprKind::Channel(ChannelOp::Read, id, Vec::new()), ty.clone());
        let token = kernel.declare("token", read, out);
        let mut stop = vec![Stmt::Assign(ended[id.0].clone(), Expr::truth(true))];
        stop.extend(fail(channel.exceeded).into_iter().chain([work.leave()]));
        out.push(Stmt::when(token.clone().member(1).with(BinaryOp::Eq, END), stop));
        Some(token.member(0))
    });
    // None of these steps waits, as the kernel at the other end may be waiting on another channel.
    let is_open = ended.into_iter().fold(Expr::truth(true), Expr::and).negated();
    let label = Label { id: work.label.id + 2, name: "closing".to_owned() };
    let closing = Stmt::Loop(Box::new(Loop::new(label, None, Some(is_open), round)));
    kernel.body = [head, body, vec![closing]].concat();
}
