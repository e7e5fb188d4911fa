//! Types from debug information.

use cuport_compiler::ir::{Scalar, Type};

use super::types::{Kind, Member, Pointee, TypeId, Types};
use crate::llvm::{Node, Ty};

const QUALIFIERS: [&str; 5] = [
    "DW_TAG_typedef",
    "DW_TAG_const_type",
    "DW_TAG_volatile_type",
    "DW_TAG_restrict_type",
    "DW_TAG_atomic_type",
];

/// A type, and those that it is another name for.
fn aliases(node: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node, |node| {
        node.node("baseType").filter(|_| QUALIFIERS.contains(&node.text("tag")))
    })
    .take(1000)
}

fn bytes(node: &Node<'_>, key: &str) -> u64 {
    node.number(key).unwrap_or(0) / 8
}

fn integer(size: u64, is_signed: bool) -> Option<Scalar> {
    let signed = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]
        .into_iter()
        .find(|ty| ty.size() == size)?;
    Some(if is_signed { signed } else { signed.unsigned() })
}

impl Types<'_> {
    /// The type that a node describes, unless it has no size.
    pub fn described(&mut self, unit: usize, node: Option<Node<'_>>) -> Option<TypeId> {
        let chain: Vec<Node<'_>> = aliases(node).collect();
        let node = chain.last()?;
        if let Some(&known) = self.described.get(&(unit, node.id)) {
            return known;
        }
        self.described.insert((unit, node.id), None);
        let name = chain.iter().rev().find_map(|alias| alias.string("name"));
        let found = self.describe(unit, node, name);
        self.described.insert((unit, node.id), found);
        found
    }

    pub fn described_pointee(&mut self, unit: usize, pointer: u32) -> (TypeId, bool) {
        let mut node =
            self.program.llvm(unit).metadata.get(pointer).and_then(|own| own.node("baseType"));
        let is_volatile =
            aliases(node.clone()).any(|alias| alias.text("tag") == "DW_TAG_volatile_type");
        // An array of unknown length is reached through its first element.
        while let Some(own) = aliases(node).last() {
            if let Some(pointee) = self.described(unit, Some(own.clone())) {
                return (pointee, is_volatile);
            }
            node = own.node("baseType").filter(|_| own.text("tag") == "DW_TAG_array_type");
        }
        (self.byte(), is_volatile)
    }

    /// The record of that name whose numbers and pointers lie where those of LLVM's type do.
    pub fn described_like(&mut self, unit: usize, name: &str, ty: &Ty) -> Option<TypeId> {
        let metadata = &self.program.llvm(unit).metadata;
        let nodes = metadata.records_named(name).iter().filter(|_| !name.is_empty());
        nodes.filter_map(|&id| metadata.get(id)).find_map(|node| {
            let id = self.described(unit, Some(node))?;
            (self.size(id) == ty.size() && self.holds(id, 0, ty)).then_some(id)
        })
    }

    fn holds(&self, id: TypeId, offset: u64, ty: &Ty) -> bool {
        match ty {
            Ty::Struct(record) => {
                record.fields.iter().all(|(field, at)| self.holds(id, offset + at, field))
            }
            Ty::Array(element, len) => *len == 0 || self.holds(id, offset, element),
            // Bytes may be padding, bit-fields or truth values.
            Ty::Int(8) => true,
            _ if offset == 0 && self.fits(id, ty) => true,
            _ => self
                .parts_at(id, offset)
                .into_iter()
                .any(|(_, part, at)| self.holds(part, offset - at, ty)),
        }
    }

    fn describe(&mut self, unit: usize, node: &Node<'_>, name: Option<String>) -> Option<TypeId> {
        let size = bytes(node, "size");
        let scalar = match (node.text("tag"), node.text("encoding")) {
            (
                "DW_TAG_pointer_type" | "DW_TAG_reference_type" | "DW_TAG_rvalue_reference_type",
                _,
            ) => {
                let pointee = aliases(node.node("baseType")).last();
                if pointee.is_none_or(|pointee| pointee.kind != "DISubroutineType") {
                    return Some(self.pointer(Pointee::Described(unit, node.id)));
                }
                Some(Scalar::U64)
            }
            ("DW_TAG_unspecified_type", _) => Some(Scalar::U64),
            ("DW_TAG_array_type", _) => {
                let element = self.described(unit, node.node("baseType"))?;
                return node.list("elements").into_iter().rev().try_fold(
                    element,
                    |element, range| {
                        Some(self.array(element, range?.number("count").filter(|&len| len > 0)?))
                    },
                );
            }
            ("DW_TAG_structure_type" | "DW_TAG_class_type" | "DW_TAG_union_type", _)
                if size > 0 =>
            {
                return Some(self.describe_record(unit, node, name));
            }
            ("DW_TAG_enumeration_type", _) if node.node("baseType").is_some() => {
                return self.described(unit, node.node("baseType"));
            }
            (_, "DW_ATE_boolean") => Some(Scalar::Bool),
            (_, "DW_ATE_float") => {
                [Scalar::F32, Scalar::F64].into_iter().find(|ty| ty.size() == size)
            }
            (_, "DW_ATE_complex_float") => None,
            (_, encoding) => {
                integer(size, !encoding.contains("unsigned") && encoding != "DW_ATE_UTF")
            }
        };
        match scalar {
            Some(scalar) => Some(self.scalar(scalar)),
            None => (size > 0).then(|| self.bytes(size)),
        }
    }

    fn describe_record(&mut self, unit: usize, node: &Node<'_>, name: Option<String>) -> TypeId {
        let (mut members, mut bases) = (Vec::<Member>::new(), Vec::new());
        let (mut align, mut bits) = (bytes(node, "align"), Vec::<(u64, u64)>::new());
        for member in node.list("elements").into_iter().flatten() {
            let (tag, flags) = (member.text("tag"), member.text("flags"));
            if !["DW_TAG_member", "DW_TAG_inheritance"].contains(&tag)
                || flags.contains("DIFlagStaticMember")
                || flags.contains("DIFlagVirtual")
            {
                continue;
            }
            let Some(ty) = self.described(unit, member.node("baseType")) else { continue };
            let start = bytes(&member, "offset");
            align = align.max(bytes(&member, "align"));
            if flags.contains("DIFlagBitField") {
                let [first, len] = ["offset", "size"].map(|key| member.number(key).unwrap_or(0));
                let last = bits.pop_if(|(_, end)| *end >= start);
                let end = (first + len).div_ceil(8).max(last.map_or(0, |(_, end)| end));
                bits.push((last.map_or(start, |(start, _)| start), end));
                align = align.max(self.stored(ty).align());
            } else if tag == "DW_TAG_member" {
                members.push((member.string("name").unwrap_or("members".to_owned()), ty, start));
            } else if !self.is_empty(ty) {
                bases.push((ty, start));
            }
        }
        for (start, end) in bits {
            members.push(("bits".to_owned(), self.bytes(end - start), start));
        }
        for (base, start) in bases.into_iter().rev() {
            self.inherit(base, start, &mut members);
        }
        let tag = node.text("tag");
        let name = name
            .unwrap_or(if tag == "DW_TAG_class_type" { "lambda" } else { "unnamed" }.to_owned());
        self.record(&name, members, bytes(node, "size"), align, tag == "DW_TAG_union_type")
    }

    fn is_empty(&self, id: TypeId) -> bool {
        matches!(self.stored(id), Type::Struct(record) if record.size == 1 && record.fields[0].name == "unused")
    }

    /// Adds a base class as one member, or as its own members if others lie in its padding.
    fn inherit(&self, base: TypeId, start: u64, members: &mut Vec<Member>) {
        let own = start..start + self.size(base);
        match (self.stored(base), self.kind(base)) {
            (Type::Struct(record), Kind::Record(_, types))
                if members.iter().any(|(.., offset)| own.contains(offset)) =>
            {
                for (field, &ty) in record.fields.iter().zip(&*types).rev() {
                    if field.name == "base" {
                        self.inherit(ty, start + field.offset, members);
                    } else {
                        members.push((field.name.clone(), ty, start + field.offset));
                    }
                }
            }
            _ => members.push(("base".to_owned(), base, start)),
        }
    }
}
