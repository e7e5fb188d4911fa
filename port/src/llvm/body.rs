//! Reading the blocks of a function.

use std::collections::HashMap;

use super::cursor::{Cursor, Parsed};
use super::operand::{CASTS, OPERATORS, Reader};
use super::{Block, Body, Instruction, Op, Operand, Ty, Value};

struct BodyReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    labels: HashMap<String, usize>,
}

/// Reads the lines between a function's braces. The parameters are registers already.
pub fn read<'a>(reader: &mut Reader<'a>, text: &'a str) -> Parsed<Body> {
    let (mut blocks, mut lines) = (Vec::<(String, Vec<&str>)>::new(), Cursor(text));
    while lines.peek().is_some() {
        let is_label = text[..text.len() - lines.0.len()].ends_with('\n') || blocks.is_empty();
        let end = if lines.0.starts_with("switch ") { lines.0.find("\n  ]") } else { None };
        let end = end.map_or(0, |end| end + 1);
        let end = lines.0[end..].find('\n').map_or(lines.0.len(), |rest| end + rest);
        let line;
        (line, lines.0) = lines.0.split_at(end);
        match blocks.last_mut().filter(|_| !is_label) {
            Some((_, own)) => own.push(line),
            None => blocks.push((Cursor(line).name()?, Vec::new())),
        }
    }
    let labels = blocks.iter().enumerate().map(|(at, (name, _))| (name.clone(), at)).collect();
    let mut this = BodyReader { reader, labels };
    let block = |(name, lines): (String, Vec<&'a str>)| Block {
        name,
        instructions: lines
            .into_iter()
            .flat_map(|line| ordered(line, this.instruction(line)))
            .collect(),
    };
    let blocks: Vec<Block> = blocks.into_iter().map(block).collect();
    if blocks.is_empty() {
        return Err("a function has no blocks".to_owned());
    }
    let mut names = vec![String::new(); reader.registers.len()];
    reader.registers.drain().for_each(|(name, at)| names[at] = name);
    Ok(Body { names, blocks })
}

/// An instruction with the fences that its ordering stands for, since the IR's atomics are relaxed.
fn ordered(line: &str, instruction: Option<Instruction>) -> Vec<Instruction> {
    let Some(instruction) = instruction else { return Vec::new() };
    let fence = |own: &str| {
        let is_access =
            matches!(instruction.op, Op::Load { .. } | Op::Store { .. } | Op::Atomic(_));
        let is_ordered = is_access
            && line.split([' ', ',']).any(|word| [own, "acq_rel", "seq_cst"].contains(&word));
        is_ordered.then(|| Instruction {
            result: None,
            ty: Ty::Void,
            op: Op::Fence,
            args: Vec::new(),
            ..instruction
        })
    };
    let (before, after) = (fence("release"), fence("acquire"));
    before.into_iter().chain([instruction]).chain(after).collect()
}

impl<'a> BodyReader<'_, 'a> {
    /// A line that cannot be read is an error only in a function that a kernel reaches.
    fn instruction(&mut self, line: &'a str) -> Option<Instruction> {
        let mut cursor = Cursor(line);
        let mut instruction = Instruction {
            result: None,
            ty: Ty::Void,
            op: Op::Unreachable,
            args: Vec::new(),
            align: 0,
            location: cursor.trailing("!dbg !"),
        };
        if cursor.eat("%") {
            instruction.result = self.reader.register(&mut cursor).ok();
            cursor.eat("=");
        }
        let declares = ["#dbg_declare(", "call void @llvm.dbg.declare("];
        let op = if declares.iter().any(|start| cursor.eat(start)) {
            self.declare(&mut cursor, &mut instruction)
        } else if cursor.eat("#dbg_") || cursor.eat("call void @llvm.dbg.") {
            return None;
        } else {
            self.operation(&mut cursor, &mut instruction)
        };
        instruction.op = op.unwrap_or_else(Op::Unknown);
        instruction.align = cursor.trailing("align ").unwrap_or(0);
        Some(instruction)
    }

    fn declare(&mut self, cursor: &mut Cursor<'a>, into: &mut Instruction) -> Parsed<Op> {
        cursor.eat_word("metadata");
        into.args.push(self.reader.operand(cursor)?);
        cursor.expect(",")?;
        cursor.eat_word("metadata");
        cursor.expect("!")?;
        Ok(Op::Declare(cursor.number()?))
    }

    fn label(&mut self, cursor: &mut Cursor<'a>) -> Parsed<usize> {
        cursor.eat_word("label");
        cursor.expect("%")?;
        self.labels.get(&cursor.name()?).copied().map_or_else(|| cursor.unexpected(), Ok)
    }

    /// Operands with commas between them, up to anything else.
    fn operands(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Vec<Operand>> {
        let mut operands = vec![self.reader.operand(cursor)?];
        loop {
            let mut ahead = *cursor;
            if !ahead.eat(",")
                || matches!(ahead.peek(), Some('!' | '0'..='9'))
                || ["align", "label"].contains(&ahead.peek_word())
            {
                return Ok(operands);
            }
            operands.push(self.reader.operand(&mut ahead)?);
            *cursor = ahead;
        }
    }

    fn operation(&mut self, cursor: &mut Cursor<'a>, into: &mut Instruction) -> Parsed<Op> {
        let _ = ["tail", "musttail", "notail"].map(|word| cursor.eat_word(word));
        let name = cursor.word();
        match name {
            "fence" => return Ok(Op::Fence),
            "unreachable" => return Ok(Op::Unreachable),
            "ret" if cursor.eat_word("void") => return Ok(Op::Return),
            "br" | "switch" => return self.branch(name, cursor, into),
            "atomicrmw" => {
                cursor.eat_word("volatile");
                let op = Op::Atomic(cursor.word().into());
                into.args = self.operands(cursor)?;
                into.ty = into.args[into.args.len() - 1].ty.clone();
                return Ok(op);
            }
            _ => {}
        }
        let mut flags = self.reader.attributes(cursor)?;
        if name == "fcmp" && ["true", "false"].contains(&cursor.peek_word()) {
            flags.words.push(cursor.word());
        }
        let is_volatile = flags.has("volatile") || flags.has("atomic");
        match name {
            "call" => return self.call(cursor, into),
            "phi" => return self.phi(cursor, into),
            "alloca" => {
                let ty = self.reader.ty(cursor)?;
                into.ty = Ty::Ptr;
                if cursor.eat(",") && cursor.peek_word() != "align" {
                    into.args.push(self.reader.operand(cursor)?);
                }
                return Ok(Op::Alloca(ty));
            }
            "load" | "getelementptr" => {
                let ty = self.reader.ty(cursor)?;
                cursor.expect(",")?;
                into.args = self.operands(cursor)?;
                into.ty = if name == "load" { ty.clone() } else { Ty::Ptr };
                return Ok(if name == "load" { Op::Load { is_volatile } } else { Op::Element(ty) });
            }
            _ if OPERATORS.contains(&name) && name != "fneg" || name.ends_with("cmp") => {
                return self.binary(name, &flags.words, cursor, into);
            }
            _ => into.args = self.operands(cursor)?,
        }
        let first = into.args[0].ty.clone();
        into.ty = into.args[into.args.len() - 1].ty.clone();
        Ok(match name {
            "ret" => Op::Return,
            "store" => Op::Store { is_volatile },
            "select" => Op::Select,
            "freeze" => Op::Cast("bitcast".into()),
            "fneg" => Op::Arithmetic { name: name.into(), is_loose: true },
            "cmpxchg" => {
                into.ty = Ty::record(String::new(), vec![into.ty.clone(), Ty::Int(1)], false);
                Op::Atomic(name.into())
            }
            "extractvalue" | "insertvalue" => {
                let mut path = Vec::new();
                while cursor.eat(",") && cursor.peek() != Some('!') {
                    path.push(cursor.number()?);
                }
                into.ty = first;
                if name == "insertvalue" {
                    return Ok(Op::Insert(path));
                }
                for &at in &path {
                    into.ty = into.ty.member(at).ok_or("a field does not exist")?.0;
                }
                Op::Extract(path)
            }
            _ if CASTS.contains(&name) => {
                cursor.expect("to")?;
                into.ty = self.reader.ty(cursor)?;
                Op::Cast(name.into())
            }
            _ => return Err(format!("the instruction `{name}` is not translated")),
        })
    }

    fn binary(
        &mut self,
        name: &str,
        flags: &[&str],
        cursor: &mut Cursor<'a>,
        into: &mut Instruction,
    ) -> Parsed<Op> {
        into.args.push(self.reader.operand(cursor)?);
        into.ty = into.args[0].ty.clone();
        cursor.expect(",")?;
        into.args.push(self.reader.value(into.ty.clone(), cursor)?);
        if name.ends_with("cmp") {
            into.ty = Ty::Int(1);
            return Ok(Op::Compare(flags.last().copied().unwrap_or_default().into()));
        }
        let is_loose = flags.iter().any(|flag| ["nsw", "contract", "fast"].contains(flag));
        Ok(Op::Arithmetic { name: name.into(), is_loose })
    }

    fn branch(
        &mut self,
        name: &str,
        cursor: &mut Cursor<'a>,
        into: &mut Instruction,
    ) -> Parsed<Op> {
        if cursor.peek_word() != "label" {
            into.args.push(self.reader.operand(cursor)?);
            cursor.expect(",")?;
        }
        let mut targets = vec![self.label(cursor)?];
        if name == "br" {
            if !into.args.is_empty() {
                cursor.expect(",")?;
                targets.push(self.label(cursor)?);
            }
            return Ok(Op::Branch(targets, cursor.trailing("!llvm.loop !")));
        }
        cursor.expect("[")?;
        while !cursor.eat("]") {
            into.args.push(self.reader.operand(cursor)?);
            cursor.expect(",")?;
            targets.push(self.label(cursor)?);
        }
        Ok(Op::Switch(targets))
    }

    fn phi(&mut self, cursor: &mut Cursor<'a>, into: &mut Instruction) -> Parsed<Op> {
        into.ty = self.reader.ty(cursor)?;
        let mut sources = Vec::new();
        while cursor.eat("[") {
            into.args.push(self.reader.value(into.ty.clone(), cursor)?);
            cursor.expect(",")?;
            sources.push(self.label(cursor)?);
            cursor.expect("]")?;
            cursor.eat(",");
        }
        Ok(Op::Phi(sources))
    }

    fn call(&mut self, cursor: &mut Cursor<'a>, into: &mut Instruction) -> Parsed<Op> {
        into.ty = self.reader.ty(cursor)?;
        if cursor.eat("(") {
            cursor.close_group()?;
        }
        let (mut asm, mut callee) = (None, None);
        if cursor.eat_word("asm") {
            let has_effects = self.reader.attributes(cursor)?.has("sideeffect");
            let text = cursor.string()?;
            cursor.expect(",")?;
            asm = Some(Op::Asm { text, constraints: cursor.string()?, has_effects });
        } else {
            callee = Some(self.reader.value(Ty::Ptr, cursor)?);
        }
        cursor.expect("(")?;
        let mut aligns = Vec::new();
        into.args = cursor.list(")", |cursor| {
            let ty = self.reader.ty(cursor)?;
            aligns.push(self.reader.attributes(cursor)?.align);
            if cursor.eat("!") {
                cursor.word();
                return Ok(Operand { ty, value: Value::Bits(0) });
            }
            self.reader.value(ty, cursor)
        })?;
        into.args.extend(callee);
        Ok(asm.unwrap_or(Op::Call(aligns)))
    }
}
