//! How types are spelt and defined.

use std::sync::Arc;

use super::Emitter;
use super::code::INDENT;
use super::namer::{Namer, Role};
use crate::ir::{Scalar, Space, Struct, Type};

/// A member of a struct as C declares it.
pub(super) enum Member {
    /// The field at this position, and its name.
    Field(usize, String),
    /// Bytes that C would not have skipped.
    Padding(u64, String),
}

pub(super) fn members(record: &Struct) -> Vec<Member> {
    let mut namer = Namer::default();
    let mut members = Vec::new();
    let mut end = 0u64;
    for (at, field) in record.fields.iter().enumerate() {
        if field.offset > end.next_multiple_of(field.ty.align()) {
            members.push(Member::Padding(field.offset - end, namer.claim("padding", Role::Field)));
        }
        members.push(Member::Field(at, namer.claim(&field.name, Role::Field)));
        end = end.max(field.offset + field.ty.size());
    }
    if record.size > end.next_multiple_of(record.align) {
        let bytes = if record.is_union { record.size } else { record.size - end };
        members.push(Member::Padding(bytes, namer.claim("padding", Role::Field)));
    }
    members
}

pub(super) fn member_name(ty: &Type, at: usize) -> String {
    let Type::Struct(record) = ty else { return Type::LANES[at].to_owned() };
    let named = |member: Member| match member {
        Member::Field(own, name) if own == at => Some(name),
        _ => None,
    };
    members(record).into_iter().find_map(named).unwrap_or_default()
}

impl Emitter<'_> {
    pub fn scalar(&self, ty: Scalar) -> &'static str {
        match ty {
            Scalar::Bool => "bool",
            Scalar::I8 => self.spelt("signed char", "char"),
            Scalar::I16 => "short",
            Scalar::I32 => "int",
            Scalar::I64 => self.spelt("long long", "long"),
            Scalar::U8 => self.spelt("unsigned char", "uchar"),
            Scalar::U16 => self.spelt("unsigned short", "ushort"),
            Scalar::U32 => self.spelt("unsigned", "uint"),
            Scalar::U64 => self.spelt("unsigned long long", "ulong"),
            Scalar::Usize => self.spelt("size_t", "ulong"),
            Scalar::F16 => "f16",
            Scalar::F32 => "float",
            Scalar::F64 => "double",
        }
    }

    fn vector(&self, lane: Scalar, lanes: u8) -> String {
        let stem = match lane {
            Scalar::I8 => "char",
            Scalar::U8 | Scalar::Bool => "uchar",
            Scalar::U16 | Scalar::F16 => "ushort",
            Scalar::U32 => "uint",
            Scalar::I64 => self.spelt("longlong", "long"),
            Scalar::U64 | Scalar::Usize => self.spelt("ulonglong", "ulong"),
            _ => self.scalar(lane),
        };
        format!("{stem}{lanes}")
    }

    pub fn space(&self, space: Space) -> &'static str {
        match space {
            _ if self.is_cuda() => "",
            Space::Global => "global ",
            Space::Shared => "local ",
            Space::Constant => "constant ",
            Space::Private | Space::Unknown => "",
        }
    }

    pub fn aligned(&self, bytes: u64) -> String {
        self.spelt(format!("__align__({bytes})"), format!("__attribute__((aligned({bytes})))"))
    }

    pub fn type_name(&self, ty: &Type) -> String {
        self.declare(ty, "")
    }

    /// Declares a value that is never reached through a pointer.
    pub fn declare(&self, ty: &Type, name: &str) -> String {
        match ty {
            Type::Scalar(Scalar::Bool) => attach("bool", name),
            _ => self.declare_stored(ty, name),
        }
    }

    /// Declares something in memory, where OpenCL gives `bool` no fixed size.
    pub fn declare_stored(&self, ty: &Type, name: &str) -> String {
        match ty {
            Type::Void => attach("void", name),
            Type::Scalar(Scalar::Bool) => attach(self.spelt("bool", "uchar"), name),
            Type::Scalar(scalar) => attach(self.scalar(*scalar), name),
            Type::Vector(lane, lanes) => attach(&self.vector(*lane, *lanes), name),
            Type::Struct(record) => attach(&self.struct_names[record], name),
            Type::Array(element, len) if name.starts_with('*') => {
                self.declare_stored(element, &format!("({name})[{len}]"))
            }
            Type::Array(element, len) => self.declare_stored(element, &format!("{name}[{len}]")),
            Type::Pointer(pointer) => {
                let is_const =
                    !pointer.writable && (self.is_cuda() || pointer.space != Space::Constant);
                let qualifiers = [(is_const, "const "), (pointer.volatile, "volatile ")];
                let qualifiers: String = qualifiers
                    .into_iter()
                    .filter_map(|(holds, word)| holds.then_some(word))
                    .collect();
                let space = self.space(pointer.space);
                match pointer.pointee {
                    Type::Pointer(_) => self
                        .declare_stored(&pointer.pointee, &format!("{space}{qualifiers}*{name}")),
                    Type::Scalar(scalar) if self.is_aliasing(scalar) => {
                        let pointee = format!("{space}{qualifiers}{}", self.aliasing(scalar));
                        attach(&pointee, &format!("*{name}"))
                    }
                    _ => format!(
                        "{space}{qualifiers}{}",
                        self.declare_stored(&pointer.pointee, &format!("*{name}"))
                    ),
                }
            }
        }
    }

    /// Whether memory may be read as another type than it was written as. OpenCL's compilers take
    /// it that this does not happen, and have no option to say otherwise.
    fn is_punned(&self) -> bool {
        !self.is_cuda() && self.module.ported.is_some_and(|ported| ported.is_punned)
    }

    fn is_aliasing(&self, pointee: Scalar) -> bool {
        self.is_punned() && pointee.size() > 1
    }

    fn aliasing(&self, pointee: Scalar) -> String {
        format!("cuport_{}", self.scalar(pointee))
    }

    /// Adds the definitions that a type needs.
    pub fn define(&mut self, ty: &Type) {
        if let Some(pointee) = ty.as_pointer().and_then(|pointer| pointer.pointee.as_scalar())
            && self.is_aliasing(pointee)
        {
            self.define(&pointee.into());
            let (plain, name) = (self.scalar(pointee), self.aliasing(pointee));
            let definition = format!("typedef {plain} __attribute__((may_alias)) {name};\n");
            if !self.definitions.contains(&definition) {
                self.definitions.push(definition);
            }
        }
        match ty {
            Type::Scalar(Scalar::F16) | Type::Vector(Scalar::F16, _) => {
                let definition = format!(
                    "typedef {} f16; // The bits of a half-precision float.\n",
                    self.scalar(Scalar::U16)
                );
                if !self.definitions.contains(&definition) {
                    self.definitions.push(definition);
                }
            }
            Type::Struct(record) if !self.struct_names.contains_key(record) => {
                self.define_struct(record)
            }
            _ => ty.element().into_iter().for_each(|element| self.define(element)),
        }
    }

    fn define_struct(&mut self, record: &Arc<Struct>) {
        record.fields.iter().for_each(|field| self.define(&field.ty));
        let name = self.namer.claim(&record.name, Role::Global);
        let declare = |member: Member| match member {
            Member::Field(at, name) => {
                format!("{INDENT}{};\n", self.declare_stored(&record.fields[at].ty, &name))
            }
            Member::Padding(bytes, name) => format!("{INDENT}char {name}[{bytes}];\n"),
        };
        let body: String = members(record).into_iter().map(declare).collect();
        let natural = record.fields.iter().map(|field| field.ty.align()).max().unwrap_or(1);
        let mut head = if record.is_union { "union" } else { "struct" }.to_owned();
        if self.is_punned() {
            head += " __attribute__((may_alias))";
        }
        if record.align > natural {
            head = format!("{head} {}", self.aligned(record.align));
        }
        let definition = self.spelt(
            format!("{head} {name} {{\n{body}}};\n"),
            format!("typedef {head} {{\n{body}}} {name};\n"),
        );
        self.definitions.push(definition);
        self.struct_names.insert(record.clone(), name);
    }
}

/// `float` and `*x` give `float* x`.
fn attach(base: &str, declarator: &str) -> String {
    let name = declarator.trim_start_matches('*');
    let stars = &declarator[..declarator.len() - name.len()];
    format!("{base}{stars} {name}").trim_end().to_owned()
}
