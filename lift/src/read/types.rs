//! Types, which the dump gives as text.

use super::Reader;
use super::index::{is_device, template_arguments};
use crate::dump::{Node, TypeName};
use crate::source::{At, is_identifier};
use crate::types::{Alias, Bounds, Field, Scalar, Spelling, Struct, Type};
use crate::{Step, refuse};

#[rustfmt::skip]
const SCALARS: [(Scalar, &[&str]); 13] = [
    (Scalar::Bool, &["bool"]),
    (Scalar::I8, &["char", "signed char", "int8_t"]),
    (Scalar::I16, &["short", "int16_t"]),
    (Scalar::I32, &["int", "int32_t"]),
    (Scalar::I64, &["long", "long long", "int64_t", "ptrdiff_t", "ssize_t", "intptr_t"]),
    (Scalar::U8, &["unsigned char", "uint8_t", "u_char", "u_int8_t"]),
    (Scalar::U16, &["unsigned short", "uint16_t", "ushort", "u_int16_t"]),
    (Scalar::U32, &["unsigned int", "uint32_t", "uint", "u_int", "u_int32_t"]),
    (Scalar::U64, &["unsigned long", "unsigned long long", "uint64_t", "ulong", "uintptr_t"]),
    (Scalar::Usize, &["size_t"]),
    (Scalar::F16, &["__half", "half"]),
    (Scalar::F32, &["float"]),
    (Scalar::F64, &["double"]),
];

#[rustfmt::skip]
const VECTORS: [(&str, &str, Scalar); 13] = [
    ("char", "Char", Scalar::I8), ("uchar", "UChar", Scalar::U8),
    ("short", "Short", Scalar::I16), ("ushort", "UShort", Scalar::U16),
    ("int", "Int", Scalar::I32), ("uint", "UInt", Scalar::U32), ("dim", "UInt", Scalar::U32),
    ("long", "Long", Scalar::I64), ("ulong", "ULong", Scalar::U64),
    ("longlong", "Long", Scalar::I64), ("ulonglong", "ULong", Scalar::U64),
    ("float", "Float", Scalar::F32), ("double", "Double", Scalar::F64),
];

/// A type's text without the words at its ends that Rust has no use for.
fn bare(mut text: &str) -> &str {
    loop {
        let before = text.len();
        for word in ["const ", "volatile ", "struct ", "class ", "enum ", "typename ", "::"] {
            text = text.strip_prefix(word).unwrap_or(text);
        }
        for word in ["const", "volatile", "__restrict"] {
            let rest = text.strip_suffix(word).filter(|rest| rest.ends_with([' ', '*', '&']));
            text = rest.unwrap_or(text).trim_end();
        }
        if text.len() == before {
            return text;
        }
    }
}

pub fn is_reference(ty: &TypeName) -> bool {
    bare(ty.plain()).ends_with('&') || ty.plain().contains("(&)")
}

impl<'a> Reader<'a> {
    pub(super) fn type_of(&mut self, node: &Node) -> Step<Type> {
        self.ty(&node.ty, At::start(node))
    }

    pub(super) fn ty(&mut self, name: &TypeName, at: At) -> Step<Type> {
        match bare(&name.qual_type) {
            "size_t" | "std::size_t" => Ok(Scalar::Usize.into()),
            _ => self.parse(name.plain(), at),
        }
    }

    pub(super) fn parse(&mut self, text: &str, at: At) -> Step<Type> {
        self.nested(at, |this| {
            let text = bare(text);
            let (inner, len) = if let Some(pointee) = text.strip_suffix(['*', '&']) {
                (this.parse(pointee.trim_end_matches('&').trim_end(), at)?, None)
            } else if let Some((head, rest)) = text.split_once('[').filter(|_| text.ends_with(']'))
            {
                let (len, rest) = rest.split_once(']').unwrap_or_default();
                match head.strip_suffix(')').and_then(|head| head.rsplit_once('(')) {
                    Some((element, mark)) if mark.starts_with(['*', '&']) => {
                        (this.parse(&format!("{}[{len}]{rest}", element.trim_end()), at)?, None)
                    }
                    _ => (this.parse(&format!("{}{rest}", head.trim_end()), at)?, Some(len)),
                }
            } else {
                return this.named(text, at);
            };
            match (inner, len) {
                (Type::Pointer(_), _) => {
                    refuse(at, format!("`{text}` keeps a pointer in memory; keep an index there"))
                }
                (group @ Type::Group(_), None) => Ok(group),
                (inner, None) => Ok(inner.pointer()),
                (inner, Some("")) => Ok(inner.array(0)),
                (inner, Some(len)) => match len.parse() {
                    Ok(len) => Ok(inner.array(len)),
                    Err(_) => refuse(at, format!("the length of `{text}` is not a constant")),
                },
            }
        })
    }

    fn named(&mut self, name: &str, at: At) -> Step<Type> {
        if let Some(&Some(plain)) = self.body.plain_types.get(name).filter(|it| **it != Some(name))
        {
            return self.parse(plain, at);
        }
        let mut meanings = Vec::new();
        for node in self.index.types_named(name) {
            let ty = match &*node.kind {
                "EnumDecl" => self.enumeration(node)?.into(),
                "TypedefDecl" | "TypeAliasDecl" if bare(node.ty.plain()) == name => continue,
                "TypedefDecl" | "TypeAliasDecl" => self.ty(&node.ty, at)?,
                _ => Type::Struct(self.structure(node, at)?),
            };
            if !meanings.contains(&ty) {
                meanings.push(ty);
            }
        }
        if meanings.len() > 1 {
            return refuse(at, format!("several types have the name `{name}`; rename one"));
        }
        let plain = name.strip_prefix("std::").unwrap_or(name);
        let scalar =
            || SCALARS.iter().find(|(_, names)| names.contains(&plain)).map(|it| it.0.into());
        if let Some(ty) = meanings.pop().or_else(scalar).or_else(|| self.vector(name)) {
            return Ok(ty);
        }
        let lanes = name.split_once("thread_block_tile<").map(|(_, rest)| rest);
        let lanes = lanes.and_then(|rest| rest.split([',', '>', 'U']).next()?.parse().ok());
        match name {
            "void" => Ok(Type::Void),
            _ if name.contains("unnamed enum") => Ok(Scalar::I32.into()),
            _ if name.rsplit("::").next() == Some("thread_block") => Ok(Type::Group(None)),
            _ if lanes.is_some_and(|lanes| lanes <= 32) => Ok(Type::Group(lanes)),
            _ if ["cub::", "thrust::", "__algo::"].iter().any(|own| name.contains(own)) => {
                refuse(at, "a Rust kernel has no CUB or Thrust; use `warp_sum` and its kin")
            }
            _ if name.contains("(unnamed union") => refuse(at, "a Rust kernel has no unions"),
            _ if name.contains("(lambda at") => {
                refuse(at, "a Rust kernel has no closures; make the lambda a `__device__` function")
            }
            _ if name.ends_with(')') && !name.contains("(unnamed") => {
                refuse(at, "a Rust kernel has no function pointers; call the function directly")
            }
            _ => refuse(at, format!("a Rust kernel has no counterpart of the type `{name}`")),
        }
    }

    /// The integer that holds an enum.
    pub(super) fn enumeration(&mut self, node: &Node) -> Step<Scalar> {
        if let Some(fixed) = &node.other_type {
            return Ok(self.ty(fixed, At::start(node))?.scalar().unwrap_or(Scalar::I32));
        }
        let written = |node: &Node| node.value.as_str()?.parse::<i128>().ok();
        let exceeds =
            |ty: Scalar| node.any(&|it| written(it).is_some_and(|it| !ty.holds((it, it))));
        let fitting = [Scalar::I32, Scalar::U32, Scalar::I64].into_iter().find(|&ty| !exceeds(ty));
        Ok(fitting.unwrap_or(Scalar::U64))
    }

    fn vector(&mut self, name: &str) -> Option<Type> {
        let (stem, count) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let count: usize = count.parse().ok().filter(|count| (1..=4).contains(count))?;
        let &(_, stem, lane) = VECTORS.iter().find(|(own, ..)| *own == stem)?;
        let (name, bytes) = (format!("{stem}{count}"), lane.size() * count as u64);
        if let Some(Ok(id)) = self.structs.get(&name) {
            return Some(Type::Struct(*id));
        }
        let field = |name: &str| Field {
            name: name.into(),
            ty: lane.into(),
            spelling: Spelling::default(),
            about: Vec::new(),
        };
        self.structs.insert(name.clone(), Ok(self.module.structs.len()));
        self.module.structs.push(Struct {
            about: vec![format!("CUDA's vector of {count}.")],
            name,
            at: At::default(),
            fields: ["x", "y", "z", "w"].into_iter().take(count).map(field).collect(),
            align: count.is_multiple_of(2).then_some(bytes.min(16)),
            is_builtin: count.is_multiple_of(2) && bytes <= 16,
        });
        Some(Type::Struct(self.module.structs.len() - 1))
    }

    pub(super) fn structure(&mut self, node: &'a Node, used_at: At) -> Step<usize> {
        if !self.structs.contains_key(&node.id) {
            let cycle =
                refuse(used_at, "this struct holds a pointer to its own kind; hold an index");
            self.structs.insert(node.id.clone(), cycle);
            let made = self.make_struct(node).map(|made| {
                self.module.structs.push(made);
                self.module.structs.len() - 1
            });
            self.structs.insert(node.id.clone(), made);
        }
        self.structs[&node.id].clone()
    }

    fn make_struct(&mut self, node: &'a Node) -> Step<Struct> {
        let given = self.index.given_names.get(&*node.id).copied();
        let (name, at) = (given.unwrap_or(&node.name), At::start(node));
        let does_work = |member: &Node| {
            let own = self.index.definition(&member.id).unwrap_or(member);
            is_device(own) && own.children("CompoundStmt").any(|body| !body.inner.is_empty())
        };
        let obstacle = match () {
            () if node.tag_used == "union" => "is a union",
            () if !node.bases.is_empty() => "has a base class",
            () if node.inner.iter().any(|member| member.r#virtual) => "has virtual functions",
            () if node.has("PackedAttr") || node.has("MaxFieldAlignmentAttr") => "is packed",
            () if node.children("CXXDestructorDecl").any(does_work) => "has a destructor",
            () => "",
        };
        if !obstacle.is_empty() {
            return refuse(at, format!("`{name}` {obstacle}, which a `DeviceStruct` cannot match"));
        }
        let fields = node.children("FieldDecl").map(|field| self.field(field));
        let mut fields: Vec<_> = fields.collect::<Step<_>>()?;
        // The fields of one line have the same comments above them.
        for position in (1..fields.len()).rev() {
            let shared = fields[position - 1].about.clone();
            fields[position].about.retain(|line| !shared.contains(line));
        }
        let mut align = None;
        for attribute in node.children("AlignedAttr") {
            let bytes = attribute.child(0).value.as_str().and_then(|text| text.parse::<u64>().ok());
            let Some(bytes) = bytes else { return refuse(at, "state this alignment as a number") };
            align = align.max(Some(bytes));
        }
        let name = [name.to_owned()].into_iter().chain(self.instance_words(node));
        let name = name.collect::<Vec<_>>().join("_");
        Ok(Struct { name, at, about: self.about(node), fields, align, is_builtin: false })
    }

    fn field(&mut self, node: &Node) -> Step<Field> {
        let (name, at) = (node.name.clone(), At::of(&node.loc));
        let ty = self.ty(&node.ty, at)?.stored();
        let is_empty = |id: &usize| self.module.structs[*id].fields.is_empty();
        let obstacle = match ty.innermost() {
            _ if ty.is_pointer() => "is a pointer; pass it to the kernel as a parameter of its own",
            _ if node.is_bitfield => "is a bit-field; use shifts and masks",
            _ if node.has("AlignedAttr") || node.has("PackedAttr") => "has an alignment of its own",
            Type::Struct(id) if is_empty(id) => "is an empty struct, which has no size in Rust",
            Type::Group(_) => "is a cooperative group",
            _ => {
                let (spelling, about) = (self.spelling(node, &ty), self.about(node));
                return Ok(Field { name, ty, spelling, about });
            }
        };
        refuse(at, format!("the field `{name}` {obstacle}"))
    }

    /// A word for each argument of an instance of a template.
    pub(super) fn instance_words(&mut self, instance: &Node) -> Vec<String> {
        let arguments = template_arguments(instance).into_iter();
        let words = arguments.map(|text| match self.parse(&text, At::default()) {
            Ok(ty) => self.word(&ty),
            Err(_) if text == "-1" => "true".into(),
            Err(_) => text.replace('-', "minus").replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
        });
        words.filter(|word| !word.is_empty()).collect()
    }

    /// A type as a part of a name.
    pub(super) fn word(&self, ty: &Type) -> String {
        match ty.innermost() {
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Struct(id) => self.module.structs[*id].name.to_lowercase(),
            _ => String::new(),
        }
    }

    /// The alias and the lengths in a declaration of this type.
    pub(super) fn spelling(&mut self, node: &Node, ty: &Type) -> Spelling {
        let at = At::of(&node.loc);
        let line = self.sources[at.file].rest_of_line(at.offset + node.loc.tok_len);
        let (mut lengths, mut rest) = (Vec::new(), line.as_str());
        while let Some((len, after)) =
            rest.trim_start().strip_prefix('[').and_then(|it| it.split_once(']'))
        {
            lengths.push(len.to_owned());
            rest = after;
        }
        let word =
            bare(node.ty.qual_type.split(['*', '&', '[', '(']).next().unwrap_or_default().trim());
        let is_standard =
            SCALARS.iter().any(|(own, names)| own.name() == word || names.contains(&word));
        let declared = self.index.types_named(word).into_iter().next();
        let alias = match (ty.innermost().scalar(), declared) {
            (Some(ty), Some(declared)) if is_identifier(word) && !is_standard => {
                let aliases = &mut self.module.aliases;
                let known = aliases.iter().position(|alias| alias.name == word);
                let id = known.unwrap_or(aliases.len());
                if known.is_none() {
                    aliases.push(Alias { name: word.into(), at: At::start(declared), ty });
                }
                Some(id)
            }
            _ => None,
        };
        Spelling { alias, lengths }
    }
}
