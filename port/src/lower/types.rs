//! C++ types, which unlike the IR's know what the pointers in memory point to.

use std::collections::HashMap;
use std::sync::Arc;

use cuport_compiler::ir::{self, Field, Scalar, Space, Type};

use super::names::{identifier, stem};
use crate::Program;
use crate::llvm::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(usize);

#[derive(Clone)]
pub enum Kind {
    Scalar(Scalar),
    Pointer(Pointee),
    Array(TypeId, u64),
    /// A struct, a union or a vector: its name without template arguments, and its members.
    Record(Arc<str>, Arc<[TypeId]>),
}

#[derive(Clone, Copy)]
pub enum Pointee {
    Known(TypeId),
    /// A node of a unit. It is read on demand, since types may refer to themselves.
    Described(usize, u32),
}

/// A name, a type and an offset.
pub type Member = (String, TypeId, u64);

pub struct Types<'a> {
    pub program: &'a Program,
    all: Vec<(Kind, Type)>,
    scalars: HashMap<Scalar, TypeId>,
    pub described: HashMap<(usize, u32), Option<TypeId>>,
    /// What each of LLVM's named structs stands for, by unit.
    pub named: HashMap<(usize, String), TypeId>,
}

/// The name in the source of one of LLVM's structs. It is empty if there is none.
pub fn source_name(llvm: &str) -> &str {
    let name = llvm.split_once('.').map_or("", |(_, name)| name).rsplit("::").next();
    let name = stem(name.unwrap_or_default()).split('.').next().unwrap_or_default();
    if name == "anon" { "" } else { name }
}

pub fn scalar_of(ty: &Ty) -> Option<Scalar> {
    Some(match ty {
        Ty::Int(1) => Scalar::Bool,
        Ty::Int(8) => Scalar::U8,
        Ty::Int(16) => Scalar::U16,
        Ty::Int(32) => Scalar::I32,
        Ty::Int(64) => Scalar::I64,
        Ty::Float => Scalar::F32,
        Ty::Double => Scalar::F64,
        _ => return None,
    })
}

impl<'a> Types<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (scalars, described, named) = Default::default();
        Self { program, all: Vec::new(), scalars, described, named }
    }

    fn add(&mut self, kind: Kind, stored: Type) -> TypeId {
        self.all.push((kind, stored));
        TypeId(self.all.len() - 1)
    }

    pub fn kind(&self, id: TypeId) -> Kind {
        self.all[id.0].0.clone()
    }

    /// The type that it has in memory.
    pub fn stored(&self, id: TypeId) -> &Type {
        &self.all[id.0].1
    }

    pub fn size(&self, id: TypeId) -> u64 {
        self.stored(id).size()
    }

    /// The type that it has as a value.
    pub fn passed(&mut self, id: TypeId) -> Type {
        match self.pointee(id) {
            Some((pointee, volatile)) => self.address_type(pointee, volatile),
            None => self.stored(id).clone(),
        }
    }

    pub fn address_type(&self, pointee: TypeId, volatile: bool) -> Type {
        let pointee = self.stored(pointee).clone();
        Type::Pointer(Arc::new(ir::Pointer {
            pointee,
            space: Space::Unknown,
            writable: true,
            volatile,
        }))
    }

    /// What a pointer points to, and whether that is volatile. `void` is taken as `char`.
    pub fn pointee(&mut self, id: TypeId) -> Option<(TypeId, bool)> {
        match self.kind(id) {
            Kind::Pointer(Pointee::Known(pointee)) => Some((pointee, false)),
            Kind::Pointer(Pointee::Described(unit, node)) => {
                Some(self.described_pointee(unit, node))
            }
            _ => None,
        }
    }

    pub fn scalar(&mut self, scalar: Scalar) -> TypeId {
        if !self.scalars.contains_key(&scalar) {
            let id = self.add(Kind::Scalar(scalar), scalar.into());
            self.scalars.insert(scalar, id);
        }
        self.scalars[&scalar]
    }

    pub fn byte(&mut self) -> TypeId {
        self.scalar(Scalar::I8)
    }

    pub fn pointer(&mut self, pointee: Pointee) -> TypeId {
        self.add(Kind::Pointer(pointee), Scalar::U64.into())
    }

    /// An array of no elements is taken as its element, as only its address is ever used.
    pub fn array(&mut self, element: TypeId, len: u64) -> TypeId {
        if len == 0 {
            return element;
        }
        self.add(Kind::Array(element, len), self.stored(element).clone().array(len))
    }

    pub fn bytes(&mut self, len: u64) -> TypeId {
        let byte = self.scalar(Scalar::U8);
        self.array(byte, len)
    }

    /// `align` is the least alignment. Members that C could not place there become bytes.
    pub fn record(
        &mut self,
        name: &str,
        mut members: Vec<Member>,
        size: u64,
        align: u64,
        is_union: bool,
    ) -> TypeId {
        let size = size.max(1);
        members.retain(|&(_, ty, offset)| offset.saturating_add(self.size(ty)) <= size);
        members.sort_by_key(|&(.., offset)| offset);
        let (mut fields, mut types, mut end) = (Vec::new(), Vec::new(), 0);
        for (name, mut ty, offset) in members {
            let own = self.stored(ty).align();
            if !offset.is_multiple_of(own) || !size.is_multiple_of(own) {
                ty = self.bytes(self.size(ty).max(2));
            }
            if offset >= end || is_union {
                end = offset + self.size(ty);
                fields.push(Field { name, ty: self.stored(ty).clone(), offset });
                types.push(ty);
            }
        }
        if fields.is_empty() {
            types.push(self.byte());
            fields.push(Field { name: "unused".to_owned(), ty: Scalar::I8.into(), offset: 0 });
        }
        let least = if size.is_multiple_of(align.max(1)) { align } else { 1 };
        let align = fields.iter().map(|field| field.ty.align()).fold(least, u64::max);
        let record = ir::Struct { name: identifier(name), fields, size, align, is_union };
        let stored = as_vector(&record).unwrap_or_else(|| Type::Struct(Arc::new(record)));
        self.add(Kind::Record(stem(name).into(), types.into()), stored)
    }

    /// The members or the element that hold the byte at an offset: position, type and start.
    pub fn parts_at(&self, id: TypeId, offset: u64) -> Vec<(u64, TypeId, u64)> {
        match self.kind(id) {
            Kind::Array(element, _) if offset < self.size(id) => {
                let at = offset / self.size(element);
                vec![(at, element, at * self.size(element))]
            }
            Kind::Record(_, members) => {
                let part = |(at, &ty): (usize, &TypeId)| {
                    let start = self.stored(id).member(at)?.1;
                    (start..start + self.size(ty))
                        .contains(&offset)
                        .then_some((at as u64, ty, start))
                };
                members.iter().enumerate().filter_map(part).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether LLVM could mean this type.
    pub fn fits(&self, id: TypeId, ty: &Ty) -> bool {
        match (self.kind(id), ty) {
            (Kind::Scalar(own), Ty::Int(8..)) => own.is_integer() && own.size() == ty.size(),
            (Kind::Scalar(own), _) => Some(own) == scalar_of(ty),
            (Kind::Pointer(_), Ty::Ptr) => true,
            (Kind::Array(own, len), Ty::Array(element, same)) => {
                len == *same && self.size(own) == element.size() && self.fits(own, element)
            }
            (Kind::Record(name, _), Ty::Struct(record)) => {
                let theirs = source_name(&record.name);
                (theirs.is_empty() || *name == *theirs || ["unnamed", "lambda"].contains(&&*name))
                    && (self.size(id) == record.size || record.name.contains(".base"))
            }
            _ => false,
        }
    }

    /// Notes that a variable or a parameter has both types, and so do their parts.
    pub fn learn(&mut self, unit: usize, ty: &Ty, id: TypeId) {
        match (ty, self.kind(id)) {
            (Ty::Array(element, _), Kind::Array(own, _)) => self.learn(unit, element, own),
            (Ty::Struct(record), Kind::Record(..))
                if self.size(id) == record.size
                    && !self.named.contains_key(&(unit, record.name.clone()))
                    && !record.name.is_empty()
                    && self.fits(id, ty) =>
            {
                self.named.insert((unit, record.name.clone()), id);
                for (field, offset) in &record.fields {
                    let parts = self.parts_at(id, *offset);
                    parts.into_iter().for_each(|(_, part, _)| self.learn(unit, field, part));
                }
            }
            _ => {}
        }
    }

    /// The best guess at what one of LLVM's types stands for. It has the same size.
    pub fn guess(&mut self, unit: usize, ty: &Ty) -> TypeId {
        match ty {
            Ty::Ptr => {
                let byte = self.byte();
                self.pointer(Pointee::Known(byte))
            }
            Ty::Array(element, len) => {
                let element = self.guess(unit, element);
                self.array(element, *len)
            }
            Ty::Struct(record) => {
                let key = (unit, record.name.clone());
                if let Some(&id) = self.named.get(&key) {
                    return id;
                }
                let name = source_name(&record.name);
                let id = self.described_like(unit, name, ty).unwrap_or_else(|| {
                    let fields =
                        record.fields.iter().enumerate().filter(|(_, (ty, _))| ty.size() > 0);
                    let members = fields.map(|(at, (ty, offset))| {
                        (format!("field_{at}"), self.guess(unit, ty), *offset)
                    });
                    let members = members.collect();
                    self.record(
                        if name.is_empty() { "unnamed" } else { name },
                        members,
                        record.size,
                        1,
                        false,
                    )
                });
                self.named.extend((!record.name.is_empty()).then_some((key, id)));
                id
            }
            _ => match scalar_of(ty) {
                Some(scalar) => self.scalar(scalar),
                None => self.bytes(ty.size()),
            },
        }
    }
}

/// CUDA's vectors of two and four have the layout of OpenCL's.
fn as_vector(record: &ir::Struct) -> Option<Type> {
    let (lane, lanes) = (record.fields[0].ty.as_scalar()?, record.fields.len());
    let stems = ["char", "short", "int", "long", "longlong", "float", "double"];
    let name = record.name.trim_start_matches('u').strip_suffix(['2', '4'])?;
    let vector = Type::Vector(lane, lanes as u8);
    let is_lane = |(field, name): (&Field, &str)| field.name == name && field.ty == lane.into();
    (stems.contains(&name)
        && [2, 4].contains(&lanes)
        && lane != Scalar::Bool
        && record.fields.iter().zip(Type::LANES).all(is_lane)
        && [record.size, record.align] == [vector.size(); 2])
        .then_some(vector)
}
