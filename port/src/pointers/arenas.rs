//! Functions that translate between the host's addresses and the device's.

use cuport_compiler::ir::{BinaryOp::*, Block, Expr, Function, Scalar, Span, Stmt, Type};

use crate::{ARENA_BITS, ARENAS};

/// Where each arena is on the device, and then where the first is on the host.
pub fn table() -> Type {
    let names = (0..ARENAS).map(|at| format!("base_{at}")).chain(["host_start".to_owned()]);
    Type::record("Arenas".to_owned(), names.map(|name| (name, Scalar::U64.into())))
}

fn start(at: usize) -> i128 {
    (at as i128) << ARENA_BITS
}

/// A function of an address and the table, and those two.
fn translator(name: &str, docs: &str, span: &Span) -> (Function, Expr, Expr) {
    let mut function = Function {
        name: name.to_owned(),
        docs: vec![docs.to_owned()],
        span: span.clone(),
        params: Vec::new(),
        result: Scalar::U64.into(),
        locals: Vec::new(),
        body: Block::new(),
    };
    let (address, table) =
        (function.add_local("address", Scalar::U64.into()), function.add_local("arenas", table()));
    function.params = vec![address.0, table.0];
    (function, address.1, table.1)
}

pub fn to_device(span: &Span) -> Function {
    let (mut function, address, table) =
        translator("device_address", "Where an address of the host's is on the device.", span);
    let (id, offset) = function.add_local("offset", Scalar::U64.into());
    function
        .body
        .push(Stmt::Let(id, Some(address.clone().binary(Sub, table.clone().member(ARENAS)))));
    let chosen = (0..ARENAS).rev().fold(address, |otherwise, at| {
        let inside = table.clone().member(at).binary(Add, offset.clone().with(Sub, start(at)));
        offset.clone().with(Lt, start(at + 1)).select(inside, otherwise)
    });
    function.body.push(Stmt::Return(Some(chosen)));
    function
}

pub fn to_host(span: &Span) -> Function {
    let docs = "The host's address for one of the device's: it lies in the nearest arena below it.";
    let (mut function, address, table) = translator("host_address", docs, span);
    let [(nearest_id, nearest), (result_id, result)] =
        ["nearest", "result"].map(|name| function.add_local(name, Scalar::U64.into()));
    function.body.push(Stmt::Let(nearest_id, Some(Expr::number(Scalar::U64, start(1)))));
    function.body.push(Stmt::Let(result_id, Some(address.clone())));
    for at in 0..ARENAS {
        let base = table.clone().member(at);
        let offset = address.clone().binary(Sub, base.clone());
        let on_host =
            table.clone().member(ARENAS).with(Add, start(at)).binary(Add, nearest.clone());
        function.body.push(Stmt::when(
            base.with(Ne, 0).and(offset.clone().binary(Lt, nearest.clone())),
            vec![Stmt::Assign(nearest.clone(), offset), Stmt::Assign(result.clone(), on_host)],
        ));
    }
    function.body.push(Stmt::Return(Some(address.clone().with(Eq, 0).select(address, result))));
    function
}
