//! What is refused, and that every translation is valid IR. `tests/programs` checks the values.

use cuport_compiler::ir::Scalar::{F32, F64, U16, U32, U64};
use cuport_compiler::ir::{
    Expr, ExprKind, Function, LocalId, Module, Ported, Space, Span, Stmt, Type, walk_exprs,
};

use super::{PTX_FORMS, Result, Translator};

/// Operands 0 to 2 are words, 3 is a `u64`, 4 a float, 5 a double, 6 a `u16`, and 7 a pointer.
const SAMPLES: &[&str] = &[
    "",
    " // nothing\n /* at all */ ;",
    "mov.u32 $0, %laneid; mov.b32 ${1:x}, %lanemask_le; mov.u32 $2, %ctaid.y;",
    "mov.b64 {$0, _}, $5; mov.b64 $3, {$1, $4}; mov.f32 $4, 0f3F800000; mov.f64 $5, -1.5e-3;",
    "add.cc.u32 $0, $1, $2; addc.cc.u32 $0, $0, 1; madc.hi.u32 $0, $1, $2, 0; add.sat.s32 $0, $1, -1;",
    "sub.cc.u64 $3, $3, 010; subc.u64 $3, $3, 0xffU;",
    "mul.wide.s32 $3, $0, $1; mul.hi.s16 $6, $6, $6; mad.wide.u16 $0, $6, $6, $1;",
    "mul24.hi.s32 $0, $1, $2; mad24.lo.u32 $0, $1, $2, 3; sad.s32 $0, $1, $2, $0;",
    "div.s32 $0, $1, $2; rem.u64 $3, $3, 7; min.s16 $6, $6, 1; max.u32 $0, $0, $1;",
    "abs.s32 $0, $1; neg.s64 $3, $3; dp4a.u32.s32 $0, $1, $2, 0; dp2a.hi.s32.s32 $0, $1, $2, $0;",
    "and.b32 $0, $1, $4; or.b64 $3, $3, 1; xor.b16 $6, $6, $6; not.b32 $0, $1; cnot.b32 $0, $1;",
    "lop3.b32 $0, $0, $1, $2, 0xe8; shl.b32 $0, $1, $2; shr.s64 $3, $3, 70;",
    "shf.l.wrap.b32 $0, $1, $2, 5; prmt.b32 $0, $1, $2, 0x7a10; prmt.b32 $0, $1, $2, $0;",
    "popc.b64 $0, $3; clz.b32 $0, $1; brev.b32 $0, $1; bfind.shiftamt.s32 $0, $1;",
    "bfe.s32 $0, $1, $2, 4; bfi.b64 $3, $3, 0, $1, $2;",
    "add.f32 $4, $4, 1.0; sub.ftz.sat.f32 $4, $4, $4; mul.rn.f64 $5, $5, $5; copysign.f32 $4, $4, $4;",
    "fma.rn.f16x2 $0, $0, $1, $2; mad.rn.f32 $4, $4, $4, $4; max.NaN.bf16 $6, $6, $6;",
    "div.full.f32 $4, $4, $4; rcp.approx.ftz.f64 $5, $5; sqrt.rn.f32 $4, $4; abs.f64 $5, $5;",
    "neg.f16 $6, $6; min.f32 $4, $4, $4; rsqrt.approx.f32 $4, $4; ex2.approx.f16x2 $0, $1;",
    "lg2.approx.f32 $4, $4; sin.approx.f32 $4, $4; cos.approx.f32 $4, $4; tanh.approx.f16 $6, $6;",
    "{ .reg .pred p, q<2>; setp.ltu.and.f32 p|q0, $4, $4, !q1; @!p selp.b32 $0, 1, $1, q0; }",
    "set.hs.f32.u32 $4, $0, $1; slct.u32.f32 $0, $1, $2, $4;",
    "cvt.rni.s64.f32 $3, $4; cvt.sat.u8.s32 $0, $1; cvt.rn.bf16x2.f32 $0, $4, $4; cvt.f64.f16 $5, $6;",
    "ld.global.nc.L2::128B.v2.u32 {$0, $1}, [$7+8]; st.release.gpu.v2.f32 [$7], {$4, $4};",
    "ldu.global.s8 $0, [$7 + -1]; st.v2.b32 [$7], {$0, 5}; cvta.to.global.u64 $3, $3;",
    "atom.acq_rel.global.cas.b32 $0, [$7], $1, $2; red.add.f32 [$7+4], $4;",
    "membar.gl; fence.sc.cta; prefetch.global.L2 [$7]; prefetchu.L1 [$7]; nanosleep.u32 1; pmevent 1;",
    "bar.sync 0; barrier.sync.aligned 1; bar.warp.sync -1; activemask.b32 $0;",
    "{.reg.pred %p; shfl.sync.up.b32 $4|%p, $4, 1, 0, $1; vote.uni.pred %p, %p; shfl.idx.b32 $0, $0, 1, 31;}",
    "trap; brkpt;",
];

fn translated(statements: &[&str], is_native: bool) -> Result<Module> {
    let mut function = Function {
        name: "sample".into(),
        docs: Vec::new(),
        span: Span { file: "sample.cu".into(), line: 1 },
        params: (0..8).map(LocalId).collect(),
        result: Type::Void,
        locals: Vec::new(),
        body: Vec::new(),
    };
    let scalars = [U32, U32, U32, U64, F32, F64, U16].map(Type::from);
    let types = scalars.into_iter().chain([Type::from(U32).pointer(Space::Global, true)]);
    let operands: Vec<Expr> = types.map(|ty| function.add_local("operand", ty).1).collect();
    let mut translator = Translator::new(is_native);
    let mut body = Vec::new();
    for text in statements {
        body.extend(translator.translate(&mut function, text, &operands, &mut || Stmt::Fence)?);
    }
    let declarations =
        (operands.len()..function.locals.len()).map(|id| Stmt::Let(LocalId(id), None));
    function.body = declarations.chain(body).collect();
    let ported = Some(Ported { is_native, ..Ported::default() });
    Ok(Module { functions: vec![function], ported, ..Module::default() })
}

#[test]
fn every_instruction_becomes_valid_ir() {
    for name in PTX_FORMS.iter().flat_map(|form| form.instructions) {
        let has_it = |text: &&str| text.split([' ', '.', ';']).any(|word| word == *name);
        assert!(SAMPLES.iter().any(has_it), "no sample has {name}");
    }
    for text in SAMPLES {
        for is_native in [false, true] {
            let module = translated(&[text], is_native).unwrap();
            cuport_compiler::validate(&module).unwrap_or_else(|error| panic!("{text}: {error}"));
            walk_exprs(&module.kernel().body, &mut |expr| {
                assert!(!is_native || !matches!(expr.kind, ExprKind::Warp(..)), "{text}");
            });
        }
    }
}

#[test]
fn a_carry_lasts_between_statements() {
    let module = translated(&["add.cc.u32 $0, $0, $2;", "addc.u32 $1, $1, 0;"], false).unwrap();
    cuport_compiler::validate(&module).unwrap();
}

#[test]
fn refusals_name_the_instruction_and_the_cause() {
    for (text, cause) in [
        (
            "cp.async.commit_group;",
            "`cp.async.commit_group` cannot be translated: it has no portable",
        ),
        ("add.rz.f32 $4, $4, $4;", "`.rz` is not supported"),
        ("cvt.rz.f32.f64 $4, $5;", "`.rz` is not supported"),
        ("prmt.b32.f4e $0, $1, $2, 0;", "`.f4e` is not supported"),
        ("addc.u32 $0, $0, 0;", "nothing before it in this function sets the carry"),
        ("sub.cc.u32 $0, $0, 1; addc.u32 $0, $0, 0;", "mixes sums and differences"),
        ("mov.u32 $0, %smid;", "`%smid` is neither declared"),
        ("{ .reg .u32 t; } mov.u32 $0, t;", "`t` is neither declared"),
        ("ld.shared.u32 $0, [$1];", "not a 64-bit pointer"),
        ("bar.sync 1, 64;", "a part of the block"),
        ("again: bra again;", "the PTX `again: bra again` is not a form"),
        ("mov.u32 $9, 1;", "there is no operand %9"),
        ("mov.u32 %laneid, 1;", "writes to a constant"),
        ("add.u32 $0, $1;", "it has 2 operands, not 3"),
        ("add.f64 $5, $4, $4;", "not of the instruction's size"),
        (".reg .u32 r<99999999>;", "is not a form"),
        ("}", "closes a brace"),
    ] {
        let error = translated(&[text], false).map(drop).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn damaged_text_is_refused_or_valid() {
    for text in SAMPLES {
        for (start, _) in text.char_indices() {
            for (removed, added) in [(1, ""), (4, ""), (1, "6"), (0, "é")] {
                let rest = text.get(start + removed..).unwrap_or_default();
                let damaged = format!("{}{added}{rest}", &text[..start]);
                if let Ok(module) = translated(&[&damaged], false) {
                    let checked = cuport_compiler::validate(&module);
                    assert!(checked.is_ok(), "{damaged}: {checked:?}");
                }
            }
        }
    }
}
