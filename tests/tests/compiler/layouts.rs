//! What C++ has and Rust kernels lack: unions, gaps in structs, volatile, casts and signed offsets.

use std::sync::Arc;

use super::*;

fn record(name: &str, size: u64, align: u64, is_union: bool, fields: &[(&str, Type, u64)]) -> Type {
    let fields = fields.iter().map(|(name, ty, offset)| Field {
        name: name.to_string(),
        ty: ty.clone(),
        offset: *offset,
    });
    Type::Struct(Arc::new(Struct {
        name: name.into(),
        fields: fields.collect(),
        size,
        align,
        is_union,
    }))
}

fn program() -> Lowered {
    let (word, byte) = (Type::from(Scalar::U32), Type::from(Scalar::U8));
    let bits = record(
        "Bits",
        4,
        4,
        true,
        &[("real", Scalar::F32.into(), 0), ("bytes", byte.clone().array(4), 0)],
    );
    let gapped =
        record("Gapped", 16, 4, false, &[("first", byte.clone(), 0), ("last", word.clone(), 8)]);

    let mut kernel = function("layouts", Type::Void);
    let out = parameter(&mut kernel, "out", word.clone().pointer(Space::Global, true));
    let n = parameter(&mut kernel, "n", Scalar::U32);
    let at = |index: i128| Expr::number(Scalar::I32, index);
    let (bits_id, bits_place) = kernel.add_local("bits", bits.clone());
    let real = Expr::new(ExprKind::Construct(vec![n.clone().convert(Scalar::F32)]), bits);
    let second = out.clone().bitcast(gapped.pointer(Space::Global, true)).index(at(1));
    let volatile = Pointer { pointee: word, space: Space::Global, writable: true, volatile: true };
    let behind =
        out.clone().offset(at(5)).bitcast(Type::Pointer(Arc::new(volatile))).offset(at(-4));
    kernel.body = vec![
        Stmt::Let(bits_id, Some(real)),
        Stmt::Assign(out.index(at(0)), bits_place.member(1).index(at(3)).convert(Scalar::U32)),
        Stmt::Assign(behind.pointee(), n.clone().with(BinaryOp::Add, 1)),
        Stmt::Assign(second.clone().member(0), n.clone().convert(Scalar::U8)),
        Stmt::Assign(second.member(1), n),
    ];
    Ok(Module { functions: vec![kernel], ..Module::default() })
}

#[dual_test]
fn explicit_layouts_hold_on_every_device(stream: &Stream) -> Result<()> {
    let top_byte = 258f32.to_bits() >> 24;
    assert_eq!(
        run(stream, program, true, Grid::new(1, 1), 8, 258)?,
        [top_byte, 259, 0, 0, 2, 0, 258, 0]
    );
    Ok(())
}
