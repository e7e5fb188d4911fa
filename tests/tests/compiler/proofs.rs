//! No check that the compiler drops, for all launches or for one, could have failed.

use cuport_compiler::interpret::{Arg, Interpreter, Launch};
use cuport_compiler::ir::BinaryOp::*;
use cuport_compiler::proof::{Input, Prover};
use cuport_compiler::report;
use fastrand::Rng;

use super::*;

const ARGUMENTS: usize = 3;

struct Generator<'a> {
    random: &'a mut Rng,
    module: &'a mut Module,
    function: Function,
    /// Narrow types make overflow likely.
    ty: Scalar,
    /// Variables in scope, and expressions that conditions have been about.
    known: Vec<Expr>,
    mutable: Vec<Expr>,
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn value(&mut self, depth: u32) -> Expr {
        let ty = self.ty;
        match self.random.u8(if depth == 0 { 0..6 } else { 0..14 }) {
            0 => Expr::number(ty, self.pick(&[0, 1, 2, 3, 8, 100, -1])),
            1 => {
                use Builtin::*;
                let axis = self.random.usize(..2);
                Expr::builtin(self.pick(&[
                    ThreadIdx(axis),
                    BlockIdx(axis),
                    GlobalIdx(axis),
                    BlockDim(axis),
                    GridDim(axis),
                    ThreadRank,
                ]))
                .convert(ty)
            }
            2..6 => self.pick(&self.known.clone()),
            6..10 => {
                let op =
                    self.pick(&[Add, Add, Add, Sub, Sub, Mul, BitAnd, BitOr, BitXor, Shl, Shr]);
                self.value(depth - 1).binary(op, self.value(depth - 1))
            }
            10 => self.value(depth - 1).with(self.pick(&[Div, Rem]), self.pick(&[1, 2, 7])),
            11 => {
                let function =
                    self.pick(&[Math::Min, Math::Max, Math::SaturatingAdd, Math::SaturatingSub]);
                self.value(depth - 1).math(function, [self.value(depth - 1)])
            }
            12 => self.condition().select(self.value(depth - 1), self.value(0).unary(UnaryOp::Neg)),
            _ => self
                .value(depth - 1)
                .convert(self.pick(&[Scalar::I8, Scalar::U8, Scalar::U64]))
                .convert(ty),
        }
    }

    fn condition(&mut self) -> Expr {
        let (left, op) = (self.value(1), self.pick(&[Lt, Lt, Le, Gt, Ge, Eq, Ne]));
        let test = left.clone().binary(op, self.value(0));
        self.known.push(left);
        match self.random.u8(..8) {
            0 => test.and(self.condition()),
            1 => test.or(self.condition()),
            _ => test,
        }
    }

    fn block(&mut self, depth: u32) -> Block {
        let scope = (self.known.len(), self.mutable.len());
        let block = (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect();
        self.known.truncate(scope.0);
        self.mutable.truncate(scope.1);
        block
    }

    fn statement(&mut self, depth: u32) -> Stmt {
        match self.random.u8(if depth == 0 { 0..7 } else { 0..12 }) {
            0 | 1 => {
                let (value, (id, place)) =
                    (self.value(2), self.function.add_local("x", self.ty.into()));
                self.known.push(place.clone());
                self.mutable.push(place);
                Stmt::Let(id, Some(value))
            }
            2 if !self.mutable.is_empty() => {
                let place = self.pick(&self.mutable.clone());
                Stmt::Assign(place.clone(), place.with(self.pick(&[Div, Shr, Add]), 2))
            }
            3 => Stmt::when(self.condition(), vec![Stmt::Return(None)]),
            4 if !self.module.functions.is_empty() => {
                let args = (0..ARGUMENTS).map(|_| self.value(1)).collect();
                Stmt::Eval(Expr::new(ExprKind::Call(FunctionId(0), args), Type::Void))
            }
            0..=2 | 4..7 => {
                let condition = self.value(2).binary(self.pick(&[Lt, Le, Ge, Ne]), self.value(0));
                check(self.module, condition)
            }
            7..10 => Stmt::If(self.condition(), self.block(depth - 1), self.block(depth - 1)),
            _ => self.repetition(depth - 1),
        }
    }

    /// The counter may wrap, so a second one ends the loop.
    fn repetition(&mut self, depth: u32) -> Stmt {
        let (start, step, end) = (self.value(0), self.value(0), self.value(1));
        let (local, counter) = self.function.add_local("i", self.ty.into());
        let (fuel_id, fuel) = self.function.add_local("fuel", Scalar::U32.into());
        let (next, test) = match self.random.u8(..3) {
            0 => (counter.clone().binary(Add, step), self.pick(&[Lt, Le])),
            1 => (counter.clone().math(Math::SaturatingAdd, [step]), Lt),
            _ => (counter.clone().binary(Sub, step), self.pick(&[Gt, Ge])),
        };
        let label = Label { id: local.0, name: "loop".into() };
        let mut body = vec![
            Stmt::Assign(fuel.clone(), fuel.clone().with(Add, 1)),
            Stmt::when(fuel.with(Gt, 4), vec![Stmt::Break(label.clone())]),
        ];
        let scope = self.known.len();
        self.known.extend(vec![counter.clone(); 3]);
        body.extend(self.block(depth));
        self.known.truncate(scope);
        let (condition, counter) =
            (Some(counter.binary(test, end)), Some(Counter { local, start, next }));
        let repeated = Stmt::Loop(Box::new(Loop::new(label, counter, condition, body)));
        Stmt::when(
            Expr::truth(true),
            vec![Stmt::Let(fuel_id, Some(Expr::number(Scalar::U32, 0))), repeated],
        )
    }
}

fn program(random: &mut Rng, ty: Scalar) -> Module {
    let mut module = Module::default();
    for depth in [0, 2] {
        let mut function = function("generated", Type::Void);
        let known = (0..ARGUMENTS).map(|_| parameter(&mut function, "n", ty)).collect();
        let mut generator =
            Generator { random, module: &mut module, function, ty, known, mutable: vec![] };
        let function = Function { body: generator.block(depth), ..generator.function };
        module.functions.push(function);
    }
    module
}

/// The line of the first check to fail.
fn failure(
    module: &Module,
    [blocks, threads]: [[u64; 3]; 2],
    args: &[Arg],
    report: &mut [u8],
) -> Option<u32> {
    let interpreter = Interpreter::new(module, true).unwrap();
    report[..report::HEADER_BYTES].fill(0);
    interpreter.run(Launch { blocks, threads, args, buffers: &mut [], report, tag: 0 }).unwrap();
    let entry = report::Header::parse(report.first_chunk().unwrap()).failure?;
    Some(interpreter.sites()[entry.site].span.line)
}

#[test]
fn a_waived_check_could_not_have_failed() {
    let (mut report, mut waived, mut failed) = (vec![0; report::BYTES], 0, 0);
    for seed in first_seed()..first_seed() + 3000 {
        let random = &mut Rng::with_seed(seed);
        let ty = [Scalar::U8, Scalar::I8, Scalar::I32, Scalar::Usize][seed as usize % 4];
        let module = program(random, ty);
        let prover = Prover::of(&module);
        for _ in 0..6 {
            let sizes = [(); 2].map(|()| [random.u64(1..4), random.u64(1..3), 1]);
            let extremes = [ty.limits().0, ty.limits().1 - 1, ty.limits().1, -1, 120];
            let numbers = [(); ARGUMENTS].map(|()| {
                ty.truncate(
                    extremes.get(random.usize(..16)).map_or(random.u64(..12), |&n| n as u64),
                )
            });
            let word = |input: &Input| match *input {
                Input::Blocks(axis) => sizes[0][axis],
                Input::Threads(axis) => sizes[1][axis],
                Input::Argument { param, .. } => numbers[param],
            };
            let proven = prover.prove(&prover.inputs().iter().map(word).collect::<Vec<_>>());
            let args =
                numbers.map(|number| Arg::Value(number.to_le_bytes()[..ty.size() as usize].into()));
            let expected = failure(&module, sizes, &args, &mut report);
            let actual = failure(&prover.waive(&module, proven), sizes, &args, &mut report);
            assert_eq!(actual, expected, "seed {seed}, with {numbers:?} on {sizes:?}");
            waived += proven.count();
            failed += u32::from(expected.is_some());
        }
    }
    assert!(
        waived > 3000 && failed > 3000,
        "{waived} checks were waived, and {failed} launches failed"
    );
}
