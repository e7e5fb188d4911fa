//! The part of LLVM's text format that clang writes for device code without optimisation.

mod body;
mod cursor;
mod metadata;
mod operand;
mod parse;
pub mod simplify;

use std::collections::HashMap;
use std::sync::Arc;

pub use metadata::{Metadata, Node};
pub use parse::parse;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Void,
    Int(u32),
    Float,
    Double,
    Ptr,
    Array(Arc<Ty>, u64),
    Struct(Arc<Struct>),
    /// One that is not translated, and its size.
    Other(Arc<str>, u64),
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    /// Such as `struct.ns::Point.3`. Empty if it has none.
    pub name: String,
    /// Each with its offset.
    pub fields: Vec<(Ty, u64)>,
    pub size: u64,
    pub align: u64,
}

impl Ty {
    pub fn record(name: String, types: Vec<Self>, is_packed: bool) -> Self {
        let (mut size, mut align, mut fields) = (0u64, 1, Vec::new());
        for ty in types {
            let own = if is_packed { 1 } else { ty.align() };
            let offset = size.next_multiple_of(own);
            (size, align) = (offset.saturating_add(ty.size()).min(1 << 62), align.max(own));
            fields.push((ty, offset));
        }
        Self::Struct(Arc::new(Struct { name, fields, size: size.next_multiple_of(align), align }))
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(bits) => u64::from(bits.div_ceil(8).next_power_of_two()),
            Self::Float => 4,
            Self::Double | Self::Ptr => 8,
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Struct(record) => record.size,
            Self::Other(_, size) => *size,
        }
    }

    pub fn align(&self) -> u64 {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Struct(record) => record.align,
            _ => self.size().max(1),
        }
    }

    /// The type and offset of a field or an element.
    pub fn member(&self, at: u64) -> Option<(Self, u64)> {
        match self {
            Self::Array(element, _) => {
                Some((Self::clone(element), at.wrapping_mul(element.size())))
            }
            Self::Struct(record) => record.fields.get(at as usize).cloned(),
            _ => None,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: Ty,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A position in [`Body::names`].
    Register(usize),
    /// The bits of a number or an address. Zero also stands for an aggregate of zeros, and for
    /// what is undefined.
    Bits(u64),
    /// The address of a variable or a function, and bytes from there.
    Symbol(Arc<str>, i64),
    Aggregate(Vec<Operand>),
    Text(Vec<u8>),
    /// An operation on constants that only the linker could have done.
    Computed(Box<Instruction>),
}

impl Operand {
    pub fn register(&self) -> Option<usize> {
        match self.value {
            Value::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn bits(&self) -> Option<u64> {
        match self.value {
            Value::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a constant integer.
    pub fn signed(&self) -> Option<i64> {
        let unused = if let Ty::Int(bits @ 1..64) = self.ty { 64 - bits } else { 0 };
        Some((self.bits()? << unused) as i64 >> unused)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub result: Option<usize>,
    /// The type of the result.
    pub ty: Ty,
    pub op: Op,
    pub args: Vec<Operand>,
    /// The alignment of the memory that it accesses or allocates, or 0.
    pub align: u64,
    /// Its `DILocation`.
    pub location: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Alloca(Ty),
    /// Says which `DILocalVariable` is at the operand.
    Declare(u32),
    Load {
        is_volatile: bool,
    },
    /// Takes the value, then the address.
    Store {
        is_volatile: bool,
    },
    /// `getelementptr`.
    Element(Ty),
    /// An operator. It is loose if it has `nsw` or `contract`.
    Arithmetic {
        name: Arc<str>,
        is_loose: bool,
    },
    Compare(Arc<str>),
    Cast(Arc<str>),
    Select,
    /// The block that each operand comes from.
    Phi(Vec<usize>),
    /// The last operand is the callee. Holds the alignment that is stated for each argument.
    Call(Vec<u64>),
    Asm {
        text: String,
        constraints: String,
        has_effects: bool,
    },
    Extract(Vec<u64>),
    Insert(Vec<u64>),
    /// `atomicrmw`, or `cmpxchg` under that name.
    Atomic(Arc<str>),
    Fence,
    /// Not LLVM's. The kernel fails if the operand's highest bit is set.
    ExpectNoSign,
    /// Goes to the only block, or to the first if the operand holds. Holds any `llvm.loop` node.
    Branch(Vec<usize>, Option<u32>),
    /// The operands are the value and each case's. The first block is the default.
    Switch(Vec<usize>),
    Return,
    Unreachable,
    /// What cannot be read, and why.
    Unknown(String),
}

impl Instruction {
    /// The name of the function that it calls directly.
    pub fn callee(&self) -> Option<&Arc<str>> {
        match (&self.op, &self.args.last()?.value) {
            (Op::Call(_), Value::Symbol(name, 0)) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: String,
    pub instructions: Vec<Instruction>,
}

impl Block {
    pub fn successors(&self) -> &[usize] {
        match self.instructions.last().map(|last| &last.op) {
            Some(Op::Branch(targets, _) | Op::Switch(targets)) => targets,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The name of each register. The parameters come first.
    pub names: Vec<String>,
    /// In the order of the source. A block that is not reached may be empty.
    pub blocks: Vec<Block>,
}

impl Body {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub ty: Ty,
    /// What it points to a copy of.
    pub by_value: Option<Ty>,
    /// It points to where the result goes.
    pub is_result: bool,
    /// It is `__restrict__`.
    pub is_restricted: bool,
}

/// A function that is defined.
#[derive(Debug)]
pub struct Function {
    pub name: Arc<str>,
    pub is_internal: bool,
    pub is_kernel: bool,
    pub result: Ty,
    pub parameters: Vec<Parameter>,
    pub body: Body,
    /// Its `DISubprogram`.
    pub description: Option<u32>,
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
}

#[derive(Debug)]
pub struct Global {
    pub ty: Ty,
    /// 1 is global, 3 shared and 4 constant.
    pub space: u32,
    pub is_internal: bool,
    /// Neither the host nor the device writes it.
    pub is_constant: bool,
    /// Absent if it is only declared.
    pub initial: Option<Operand>,
    pub align: u64,
    /// Its `DIGlobalVariable`.
    pub description: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Module {
    pub source_file: String,
    pub functions: Vec<Function>,
    pub function_named: HashMap<Arc<str>, usize>,
    pub globals: HashMap<Arc<str>, Global>,
    pub metadata: Metadata,
}

impl Module {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.function_named.get(name).map(|&at| &self.functions[at])
    }
}
