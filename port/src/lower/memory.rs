//! Variables, addresses, loads and stores, in terms of the source's fields and elements.

use cuport_compiler::ir::{BinaryOp, Expr, ExprKind, Scalar, Stmt, Type};

use super::arithmetic::{recast, signed};
use super::function::Builder;
use super::types::{Kind, TypeId, Types, scalar_of};
use super::value::{Value, bits_of};
use super::{Step, names, refuse};
use crate::Code;
use crate::llvm::{Instruction, Op, Operand, Ty};

/// A test for the part of an object that is wanted.
type Want<'w> = &'w dyn Fn(&Types<'_>, TypeId) -> bool;

fn index(at: i64) -> Expr {
    Expr::number(if i32::try_from(at).is_ok() { Scalar::I32 } else { Scalar::I64 }, at.into())
}

/// Whether an access stays in a variable, which is aligned for its type.
pub fn is_direct(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Local(_) | ExprKind::Global(_) => true,
        ExprKind::Member(base, _) | ExprKind::Index(base, _) => {
            base.ty.as_pointer().is_none() && is_direct(base)
        }
        _ => false,
    }
}

impl Builder<'_, '_> {
    /// Makes the variable for an `alloca`, and returns its address. `first` is what is stored first.
    pub fn slot(&mut self, register: usize, first: Option<&Value>) -> Step<Value> {
        let own = &self.registers[register];
        let Some(Instruction { op: Op::Alloca(llvm), align, .. }) = own.alloca else {
            return refuse(Code::Internal, "a value is used before it is computed");
        };
        let variable = own.variable.and_then(|id| self.llvm.metadata.get(id));
        let (is_plain, label) = (self.plain.contains_key(&register), &self.source.names[register]);
        let described = self
            .lowerer
            .types
            .described(self.unit, variable.as_ref().and_then(|own| own.node("type")));
        let result = self.result.filter(|_| label == "retval");
        let first_type = first.map(|value| self.type_of(value));
        let types = &mut self.lowerer.types;
        let suits = |&id: &TypeId| {
            types.size(id) == llvm.size()
                && llvm.is_aggregate() != types.stored(id).as_scalar().is_some()
                && (*llvm == Ty::Ptr
                    || types.stored(id).as_scalar().is_some_and(Scalar::is_float)
                        == matches!(llvm, Ty::Float | Ty::Double))
        };
        let found = [described, result, first_type].into_iter().flatten().find(suits);
        let mut ty = found.unwrap_or_else(|| types.guess(self.unit, llvm));
        let name = variable.as_ref().and_then(|own| own.string("name"));
        let fallback = if label.starts_with("retval") { "result" } else { "value" };
        let name = names::identifier(name.as_deref().unwrap_or(fallback));
        // clang aligns some of its own temporaries further than anything needs.
        let is_aligned = variable
            .as_ref()
            .map_or(matches!(llvm, Ty::Array(..)), |own| own.number("align").is_some());
        if !is_plain && is_aligned && *align > types.stored(ty).align() {
            let size = types.size(ty).next_multiple_of(*align);
            ty = types.record(
                &format!("aligned_{name}"),
                vec![(name.clone(), ty, 0)],
                size,
                *align,
                false,
            );
        }
        let declared = if is_plain { types.passed(ty) } else { types.stored(ty).clone() };

        let is_argument = variable.as_ref().is_some_and(|own| own.number("arg").is_some());
        let parameter = first.and_then(|value| uncast_bool(&value.expr).as_local()).filter(|id| {
            is_argument
                && self.function.params.contains(id)
                && self.function.locals[id.0].ty == declared
        });
        let id = parameter.unwrap_or_else(|| {
            let (id, _) = self.function.add_local(&name, declared);
            self.function.locals[id.0].temporary = variable.is_none();
            id
        });
        self.exposed.extend((!is_plain).then_some(id));
        let address = Value { expr: self.function.local(id).address(), ty };
        Ok(self.registers[register].value.insert(address).clone())
    }

    pub fn declare(&mut self, address: &Operand) -> Step<()> {
        if address.register().is_some_and(|register| self.registers[register].alloca.is_some())
            && let Some(id) = self.operand(address)?.expr.pointee().as_local()
        {
            self.out.push(Stmt::Let(id, None));
        }
        Ok(())
    }

    fn address_of(&self, place: Expr, ty: TypeId, is_volatile: bool) -> Value {
        let mut expr = place.address();
        if let ExprKind::AddressOf(_) = expr.kind {
            expr.ty = self.lowerer.types.address_type(ty, is_volatile);
        }
        Value { expr, ty }
    }

    /// A pointer to the outermost wanted part that starts at an offset in the pointee.
    pub fn descend(&self, pointer: &Value, offset: u64, want: Want<'_>) -> Option<Value> {
        let types = &self.lowerer.types;
        if offset == 0 && want(types, pointer.ty) {
            return Some(pointer.clone());
        }
        types.parts_at(pointer.ty, offset).into_iter().find_map(|(at, ty, start)| {
            let whole = pointer.expr.clone().pointee();
            let place = if whole.ty.is_array() {
                whole.index(index(at as i64))
            } else {
                whole.member(at as usize)
            };
            self.descend(&self.address_of(place, ty, pointer.is_volatile()), offset - start, want)
        })
    }

    /// The same address as a pointer to a type.
    pub fn repoint(&mut self, pointer: Value, ty: TypeId, is_volatile: bool) -> Value {
        let wanted = self.lowerer.types.address_type(ty, is_volatile);
        let same = |types: &Types<'_>, part: TypeId| types.stored(part) == types.stored(ty);
        let mut expr = match pointer.expr.kind {
            ExprKind::Literal(..) => return Value { expr: Expr::zero(&wanted), ty },
            _ => self.descend(&pointer, 0, &same).unwrap_or(pointer).expr,
        };
        if expr.ty != wanted {
            expr = match expr.kind {
                ExprKind::Bitcast(inner) if inner.ty == wanted => *inner,
                ExprKind::Bitcast(inner) if inner.ty.as_pointer().is_some() => {
                    inner.bitcast(wanted)
                }
                _ => expr.bitcast(wanted),
            };
        }
        Value { expr, ty }
    }

    /// The same address as a pointer to something that LLVM's type fits.
    fn view(&mut self, pointer: Value, ty: &Ty, is_whole: bool) -> Value {
        let fits = |types: &Types<'_>, id: TypeId| {
            types.fits(id, ty) && (!is_whole || types.size(id) == ty.size())
        };
        self.descend(&pointer, 0, &fits).unwrap_or_else(|| {
            let (guess, is_volatile) =
                (self.lowerer.types.guess(self.unit, ty), pointer.is_volatile());
            self.repoint(pointer, guess, is_volatile)
        })
    }

    /// An address moved by a number of bytes, at which there may be a value of LLVM's type.
    pub fn advance(&mut self, mut pointer: Value, bytes: i64, ty: Option<&Ty>) -> Value {
        let size = self.lowerer.types.size(pointer.ty) as i64;
        let (whole, offset) = (bytes.div_euclid(size), bytes.rem_euclid(size) as u64);
        let moved = Value { expr: pointer.expr.clone().offset(index(whole)), ty: pointer.ty };
        let exact = |types: &Types<'_>, id: TypeId| ty.is_some_and(|ty| types.fits(id, ty));
        let sized = |types: &Types<'_>, id: TypeId| ty.is_none_or(|ty| types.size(id) == ty.size());
        let wants: [Want<'_>; 3] = [&exact, &sized, &|_, _| true];
        if let Some(part) = wants.into_iter().find_map(|want| self.descend(&moved, offset, want)) {
            return part;
        }
        let (byte, is_volatile) = (self.lowerer.types.byte(), pointer.is_volatile());
        pointer = self.repoint(pointer, byte, is_volatile);
        Value { expr: pointer.expr.offset(index(bytes)), ty: byte }
    }

    /// An index, without the widening that C does by itself.
    fn subscript(&mut self, operand: &Operand) -> Step<Expr> {
        let value = self.number(operand)?;
        Ok(match (operand.signed(), &value.kind) {
            (Some(constant), _) => index(constant),
            (_, ExprKind::Convert(_, narrow))
                if value.ty.size() == 8 && narrow.scalar().is_integer() =>
            {
                *narrow.clone()
            }
            _ if value.ty.size() == 8 => value,
            _ => signed(value),
        })
    }

    /// Steps over elements of a type.
    fn step(
        &mut self,
        pointer: Value,
        element: &Ty,
        count: &Operand,
        is_subscript: bool,
    ) -> Step<Value> {
        let is_byte = |types: &Types<'_>, id: TypeId| types.size(id) == 1;
        let pointer = match element {
            Ty::Int(8) => match (count.signed(), self.descend(&pointer, 0, &is_byte)) {
                (Some(bytes), _) if self.lowerer.types.size(pointer.ty) > 1 => {
                    return Ok(self.advance(pointer, bytes, None));
                }
                (_, Some(bytes))
                    if bytes.ty == pointer.ty || bytes.expr.decayed_array().is_some() =>
                {
                    bytes
                }
                _ => {
                    let (byte, is_volatile) = (self.lowerer.types.byte(), pointer.is_volatile());
                    self.repoint(pointer, byte, is_volatile)
                }
            },
            Ty::Ptr if self.lowerer.types.stored(pointer.ty) == &Scalar::U64.into() => pointer,
            _ => self.view(pointer, element, true),
        };
        let count = self.subscript(count)?;
        if let ExprKind::Offset(start, before) = &pointer.expr.kind
            && let (Some(before), Some(more)) = (before.as_integer(), count.as_integer())
        {
            return Ok(Value {
                expr: start.clone().offset(index((before + more) as i64)),
                ty: pointer.ty,
            });
        }
        Ok(
            if is_subscript
                && count.as_integer() == Some(0)
                && !matches!(pointer.expr.kind, ExprKind::AddressOf(_))
            {
                self.address_of(
                    pointer.expr.clone().index(count),
                    pointer.ty,
                    pointer.is_volatile(),
                )
            } else {
                Value { expr: pointer.expr.offset(count), ty: pointer.ty }
            },
        )
    }

    /// `getelementptr`.
    pub fn element(&mut self, instruction: &Instruction, source: &Ty) -> Step<Value> {
        let is_subscript = instruction
            .result
            .is_some_and(|result| self.source.names[result].starts_with("arrayidx"));
        let [pointer, first, rest @ ..] = &instruction.args[..] else {
            return self.operand(&instruction.args[0]);
        };
        let (mut pointer, mut ty) = (self.operand(pointer)?, source.clone());
        if ty.size() > 0 && (first.bits() != Some(0) || rest.is_empty()) {
            pointer = self.step(pointer, &ty, first, is_subscript)?;
        }
        for at in rest {
            let Some((part, offset)) = ty.member(at.bits().unwrap_or(0)) else {
                return refuse(Code::Type, "this indexes a vector type of clang's");
            };
            pointer = match ty {
                Ty::Struct(_) => {
                    let whole = self.view(pointer, &ty, false);
                    self.advance(whole, offset as i64, Some(&part))
                }
                _ if part.size() == 0 => pointer,
                _ => self.step(pointer, &part, at, is_subscript)?,
            };
            ty = part;
        }
        Ok(pointer)
    }

    /// A pointer through which to access a value of a type. `None` means byte by byte.
    fn locate(
        &mut self,
        pointer: &Value,
        ty: &Ty,
        is_bool: bool,
        align: u64,
        is_volatile: bool,
    ) -> Option<Value> {
        let is_bool = is_bool && !ty.is_aggregate() && ty.size() == 1;
        let truth =
            |types: &Types<'_>, id: TypeId| is_bool && *types.stored(id) == Scalar::Bool.into();
        let exact =
            |types: &Types<'_>, id: TypeId| types.fits(id, ty) && types.size(id) == ty.size();
        let sized = |types: &Types<'_>, id: TypeId| {
            !ty.is_aggregate()
                && types
                    .stored(id)
                    .as_scalar()
                    .is_some_and(|own| own != Scalar::Bool && own.size() == ty.size())
        };
        let wants: [Want<'_>; 3] = [&truth, &exact, &sized];
        let found = wants.into_iter().find_map(|want| self.descend(pointer, 0, want));
        let found = found.unwrap_or_else(|| self.view(pointer.clone(), ty, true));
        let place = found.expr.clone().pointee();
        if place.root().is_some() {
            return Some(found);
        }
        let is_float = place.ty.as_scalar().is_some_and(Scalar::is_float);
        self.lowerer.reinterprets |= is_float != matches!(ty, Ty::Float | Ty::Double);
        if !ty.is_aggregate() && (1..ty.size()).contains(&align) && !is_direct(&place) {
            return None;
        }
        Some(if is_volatile { self.repoint(found.clone(), found.ty, true) } else { found })
    }

    fn bytes_at(&mut self, pointer: Value, len: u64) -> impl Iterator<Item = (Expr, i128)> + use<> {
        let (byte, is_volatile) = (self.lowerer.types.scalar(Scalar::U8), pointer.is_volatile());
        let bytes = self.repoint(pointer, byte, is_volatile);
        let bytes = self.settled("bytes", bytes).expr;
        (0..len as i64)
            .map(move |at| (bytes.clone().offset(index(at)).pointee(), 8 * i128::from(at)))
    }

    pub fn load_operand(&mut self, load: &Instruction, is_volatile: bool) -> Step<Value> {
        if scalar_of(&load.ty).is_none() && load.ty != Ty::Ptr && !load.ty.is_aggregate() {
            return refuse(Code::Type, "this reads a type that OpenCL C lacks");
        }
        let is_plain = load.args[0].register().is_some_and(|slot| self.plain.contains_key(&slot));
        let is_number = load.result.is_some_and(|result| self.registers[result].is_number);
        let pointer = self.operand(&load.args[0])?;
        Ok(self.load(pointer, &load.ty, is_plain || !is_number, load.align, is_volatile))
    }

    pub fn load(
        &mut self,
        pointer: Value,
        ty: &Ty,
        is_bool: bool,
        align: u64,
        is_volatile: bool,
    ) -> Value {
        let scalar = scalar_of(ty).unwrap_or(Scalar::U64);
        let Some(pointer) = self.locate(&pointer, ty, is_bool, align, is_volatile) else {
            let bytes = self.bytes_at(pointer, ty.size());
            let parts =
                bytes.map(|(byte, shift)| byte.convert(Scalar::U64).with(BinaryOp::Shl, shift));
            let bits = parts.fold(Expr::number(Scalar::U64, 0), |bits, part| {
                bits.binary(BinaryOp::BitOr, part)
            });
            return self.scalar_value(recast(bits.convert(scalar.unsigned()), scalar));
        };
        let place = pointer.expr.pointee();
        match (ty, self.lowerer.types.pointee(pointer.ty)) {
            (Ty::Ptr, Some((ty, _))) if place.ty.as_pointer().is_some() => {
                Value { expr: place, ty }
            }
            (Ty::Ptr, Some((ty, is_volatile))) => {
                self.lowerer.loads_pointers = true;
                self.pointer_from(place, ty, is_volatile)
            }
            _ if ty.is_aggregate() => Value { expr: place, ty: pointer.ty },
            (Ty::Int(8), _) if place.scalar() == Scalar::Bool => {
                self.scalar_value(place.convert(Scalar::U8))
            }
            _ if place.scalar().is_float() == scalar.is_float() => {
                self.scalar_value(bits_of(place))
            }
            _ => self.scalar_value(recast(place, scalar)),
        }
    }

    pub fn store_operand(
        &mut self,
        value: &Operand,
        address: &Operand,
        align: u64,
        is_volatile: bool,
    ) -> Step<()> {
        let stored = self.operand(value)?;
        let slot = address.register();
        if let Some(slot) = slot.filter(|&slot| self.registers[slot].value.is_none()) {
            self.slot(slot, Some(&stored))?;
        }
        let is_plain = slot.is_some_and(|slot| self.plain.contains_key(&slot));
        let pointer = self.operand(address)?;
        self.store(pointer, stored, &value.ty, is_plain, align, is_volatile);
        if let Some(register) = value.register().filter(|_| is_plain) {
            self.read_back(register);
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        pointer: Value,
        value: Value,
        ty: &Ty,
        is_plain: bool,
        align: u64,
        is_volatile: bool,
    ) {
        let is_truth = uncast_bool(&value.expr).ty == Scalar::Bool.into()
            || matches!(value.expr.constant(), Some(0 | 1));
        let Some(pointer) = self.locate(&pointer, ty, is_plain || is_truth, align, is_volatile)
        else {
            let bits = bits_of(value.expr);
            let bits = self.scalar_value(recast(bits.clone(), bits.scalar().unsigned()));
            let bits = self.settled("bits", bits).expr;
            for (byte, shift) in self.bytes_at(pointer, ty.size()) {
                self.assign(byte, bits.clone().with(BinaryOp::Shr, shift).convert(Scalar::U8));
            }
            return;
        };
        let place = pointer.expr.pointee();
        let model = match (&place.ty, self.lowerer.types.kind(pointer.ty)) {
            (Type::Pointer(_), Kind::Pointer(_)) => self.value_of(place.clone(), pointer.ty),
            _ => Value { expr: place.clone(), ty: pointer.ty },
        };
        let value = self.like(value, &model);
        self.assign(place, value);
    }

    pub fn assign(&mut self, place: Expr, value: Expr) {
        if place != value || place.root().is_none() {
            self.flush(place.root().filter(|id| !self.exposed.contains(id)));
            self.out.push(Stmt::Assign(place, value));
        }
    }

    fn part(&mut self, whole: Value, mut ty: Ty, path: &[u64]) -> Value {
        let mut offset = 0;
        for &at in path {
            let step;
            (ty, step) = ty.member(at).unwrap_or((ty, 0));
            offset += step;
        }
        self.advance(whole, offset as i64, Some(&ty))
    }

    pub fn extract(&mut self, whole: &Operand, path: &[u64], ty: &Ty) -> Step<Value> {
        let value = self.operand(whole)?;
        let copy = self.addressable(value);
        let part = self.part(copy, whole.ty.clone(), path);
        Ok(self.load(part, ty, true, 0, false))
    }

    pub fn insert(&mut self, args: &[Operand], path: &[u64]) -> Step<Value> {
        let (whole, value) = (self.operand(&args[0])?, self.operand(&args[1])?);
        let copy = self.spill("value", whole);
        let part = self.part(
            Value { expr: copy.expr.clone().address(), ty: copy.ty },
            args[0].ty.clone(),
            path,
        );
        self.store(part, value, &args[1].ty, false, 0, false);
        Ok(copy)
    }
}

/// The truth value that a byte was made from, or the value itself.
fn uncast_bool(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert(_, inner) if inner.ty == Scalar::Bool.into() => inner,
        _ => expr,
    }
}
