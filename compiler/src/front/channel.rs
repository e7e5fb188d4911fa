//! Reading and writing channels.

use super::builder::{Builder, Flow};
use super::syntax::{ChannelEnd, Line, Node};
use super::value::Value;
use crate::ir::{Channel, ChannelId, ChannelOp, Expr, ExprKind, SiteKind, Stmt, Type};
use crate::report::Piece;

impl Builder<'_> {
    pub fn channel<'n>(
        &mut self,
        end: &ChannelEnd,
        args: impl IntoIterator<Item = &'n Node>,
        line: Line,
    ) -> Flow<Value> {
        let args = self.data_operands(args, line)?;
        self.line = line;
        let id = self.channel_id(end)?;
        if end.is_written {
            let write = ExprKind::Channel(ChannelOp::Write, id, args);
            self.out.push(Stmt::Eval(Expr::new(write, Type::Void)));
            return Ok(Value::UNIT);
        }
        let read = Expr::new(ExprKind::Channel(ChannelOp::Read, id, args), end.item.clone());
        Ok(Value::Data(self.spill("item", read)))
    }

    fn channel_id(&mut self, end: &ChannelEnd) -> Flow<ChannelId> {
        let ChannelEnd { path, ref item, depth, is_written } = *end;
        let (channels, name) = (&self.context.module.channels, short_name(path));
        match channels.iter().position(|known| known.key == path) {
            Some(at) if channels[at].is_written == is_written => return Ok(ChannelId(at)),
            Some(_) => {
                return self.refuse(format!(
                    "this kernel both reads and writes the channel `{name}`; keep its items in an array"
                ));
            }
            None if item.is_array() || *item == Type::Void => {
                return self.refuse(format!(
                    "the channel `{name}` cannot carry this; send a number, a vector or a struct"
                ));
            }
            None => {}
        }
        let id = ChannelId(channels.len());
        let exceeded = match is_written {
            true => format!("more items are written to `{name}` than the pipeline has room for"),
            false => format!("`{name}` is read after its last item"),
        };
        let [exceeded, unread] =
            [exceeded, format!("the kernel ends before the last item of `{name}`")]
                .map(|text| self.site(SiteKind::Check, vec![Piece::Text(text)]));
        let (key, item) = (path.to_owned(), item.clone());
        self.context.module.channels.push(Channel {
            key,
            name,
            item,
            depth,
            is_written,
            exceeded,
            unread,
        });
        Ok(id)
    }
}

/// `app::Link<2>` gives `Link_2`.
fn short_name(path: &str) -> String {
    let parts = path.split(['<', '>', ',', ' ']).filter_map(|part| part.rsplit("::").next());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}
