//! Random control flow around barriers and warp operations, against the reference device, which
//! runs it with no predication.

use cuport::Error;
use fastrand::Rng;

use super::*;

const THREADS: i128 = 72;
/// The argument with which some threads fail a check.
const FAILING: u32 = 99;
/// The programs from this number on become loops on an FPGA.
const SERIAL: u64 = 100;

fn number(value: i128) -> Expr {
    Expr::number(Scalar::U32, value)
}

fn builtin(builtin: Builtin) -> Expr {
    Expr::builtin(builtin).convert(Scalar::U32)
}

fn rank() -> Expr {
    Expr::builtin(Builtin::ThreadRank)
}

fn tile(at: Expr) -> Expr {
    Expr::new(ExprKind::Global(GlobalId(0)), Type::from(Scalar::U32).array(THREADS as u64))
        .index(at)
}

struct Generator<'a> {
    random: &'a mut Rng,
    module: &'a mut Module,
    function: Function,
    /// A hash of all that the thread has seen.
    hash: Expr,
    /// The kernel's argument, and the counters of the enclosing loops.
    numbers: Vec<Expr>,
    loops: Vec<Label>,
    /// Where a kernel leaves its hash.
    output: Option<Expr>,
    statements_left: u32,
}

impl Generator<'_> {
    /// From 0 to 3, and the same in a block, in a warp, or in neither.
    fn small(&mut self) -> Expr {
        let value = match self.random.u8(..8) {
            0 => builtin(Builtin::BlockIdx(0)),
            1 => rank().with(BinaryOp::Div, 32).convert(Scalar::U32),
            2 => builtin(Builtin::ThreadRank),
            3 => self.hash.clone().with(BinaryOp::Shr, 7),
            _ => self.numbers[self.random.usize(..self.numbers.len())].clone(),
        };
        value.with(BinaryOp::Add, self.random.i128(0..4)).with(BinaryOp::Rem, 4)
    }

    /// A variable that all threads change alike on both sides of a barrier, and one that differs.
    fn common_round(&mut self) -> Block {
        let mut out = Block::new();
        let (step, own) = (self.small(), self.hash.clone());
        let [step, own] = [step, own].map(|value| self.function.declare("kept", value, &mut out));
        let tripled = Stmt::Assign(step.clone(), step.clone().with(BinaryOp::Mul, 3));
        let mixed = self.hash.clone().binary(BinaryOp::Add, own.binary(BinaryOp::Mul, step));
        let mixed = Stmt::Assign(self.hash.clone(), mixed);
        out.extend([mixed.clone(), tripled.clone(), Stmt::BARRIER, tripled, mixed]);
        out
    }

    fn condition(&mut self) -> Expr {
        self.small().with(BinaryOp::Lt, self.random.i128(1..4))
    }

    fn mix(&self, value: Expr) -> Stmt {
        Stmt::Assign(
            self.hash.clone(),
            self.hash.clone().with(BinaryOp::Mul, 31).binary(BinaryOp::Add, value),
        )
    }

    fn mix_effect(&mut self, kind: ExprKind) -> Block {
        let (id, place) = self.function.add_local("seen", Scalar::U32.into());
        vec![Stmt::Let(id, Some(Expr::new(kind, Scalar::U32))), self.mix(place)]
    }

    fn leave(&self) -> Block {
        match &self.output {
            Some(output) => {
                vec![Stmt::Assign(output.clone(), self.hash.clone()), Stmt::Return(None)]
            }
            None => vec![Stmt::Return(Some(self.hash.clone()))],
        }
    }

    fn block(&mut self, depth: u32) -> Block {
        (0..self.random.u8(1..4)).flat_map(|_| self.statements(depth)).collect()
    }

    fn statements(&mut self, depth: u32) -> Block {
        self.statements_left = self.statements_left.saturating_sub(1);
        let nests = depth > 0 && self.statements_left > 0;
        let (all, hash) = (Expr::truth(true), self.hash.clone());
        match self.random.u8(if nests { 0..18 } else { 0..10 }) {
            0 => {
                let vote = Box::new(self.condition());
                self.mix_effect(ExprKind::BlockCount(vote))
            }
            1 | 2 => {
                let other = rank().with(BinaryOp::Add, 37).with(BinaryOp::Rem, THREADS);
                vec![
                    Stmt::Assign(tile(rank()), hash),
                    Stmt::BARRIER,
                    self.mix(tile(other)),
                    Stmt::BARRIER,
                ]
            }
            3 if self.module.hardware.form == Form::Serial && self.random.bool() => {
                self.common_round()
            }
            3 => match self.random.u8(..3) {
                0 => self.mix_effect(ExprKind::Warp(WarpOp::Ballot, vec![all])),
                1 => self.mix_effect(ExprKind::Warp(WarpOp::Sum, vec![all, hash])),
                _ => {
                    self.mix_effect(ExprKind::Warp(WarpOp::ShuffleXor, vec![all, hash, number(5)]))
                }
            },
            4 if !self.loops.is_empty() => {
                let label = self.loops[self.random.usize(..self.loops.len())].clone();
                let jump =
                    if self.random.bool() { Stmt::Break(label) } else { Stmt::Continue(label) };
                vec![Stmt::when(self.condition(), vec![jump])]
            }
            5 => vec![Stmt::when(
                self.small().with(BinaryOp::Eq, 0).and(self.condition()),
                self.leave(),
            )],
            6 => {
                let spared = self.numbers[0].clone().with(BinaryOp::Ne, FAILING.into());
                vec![check(
                    self.module,
                    spared.or(hash.with(BinaryOp::Rem, 5).with(BinaryOp::Ne, 0)),
                )]
            }
            7 if !self.module.functions.is_empty() => {
                self.mix_effect(ExprKind::Call(FunctionId(0), vec![self.numbers[0].clone(), hash]))
            }
            7..10 => {
                let value = self.small();
                vec![self.mix(value)]
            }
            10..14 => {
                let (condition, yes) = (self.condition(), self.block(depth - 1));
                vec![Stmt::If(
                    condition,
                    yes,
                    if self.random.bool() { self.block(depth - 1) } else { vec![] },
                )]
            }
            14 => {
                let (value, case) =
                    (self.small(), Case { values: vec![0, 2], body: self.block(depth - 1) });
                vec![Stmt::Switch(value, vec![case], self.block(depth - 1))]
            }
            _ => self.repetition(depth - 1),
        }
    }

    fn repetition(&mut self, depth: u32) -> Block {
        let (end_id, end) = self.function.add_local("end", Scalar::U32.into());
        let (local, round) = self.function.add_local("round", Scalar::U32.into());
        let mut out = vec![Stmt::Let(end_id, Some(self.small()))];
        let label = Label { id: local.0, name: "loop".into() };
        self.loops.push(label.clone());
        self.numbers.push(round.clone());
        let mut body = self.block(depth);
        self.loops.pop();
        self.numbers.pop();

        let next = round.clone().with(BinaryOp::Add, 1);
        let counter = if self.random.bool() {
            Some(Counter { local, start: number(0), next })
        } else {
            out.push(Stmt::Let(local, Some(number(0))));
            body.insert(0, Stmt::Assign(round.clone(), next));
            None
        };
        let condition = Some(round.binary(BinaryOp::Lt, end));
        out.push(Stmt::Loop(Box::new(Loop::new(label, counter, condition, body))));
        out
    }
}

fn program<const N: u64>() -> Lowered {
    let random = &mut Rng::with_seed(first_seed() + N);
    let mut module = Module::default();
    if N >= SERIAL {
        module.hardware.form = Form::Serial;
        module.hardware.block = N.is_multiple_of(2).then_some([12, 6, 1]);
    }
    module.globals.push(Global {
        banks: None,
        name: "tile".into(),
        ty: Type::from(Scalar::U32).array(THREADS as u64),
        space: Space::Shared,
        bytes: vec![],
    });
    for is_kernel in [false, true] {
        let mut function = if is_kernel {
            function("generated", Type::Void)
        } else {
            function("helper", Scalar::U32.into())
        };
        let output = is_kernel.then(|| {
            let out = parameter(
                &mut function,
                "out",
                Type::from(Scalar::U32).pointer(Space::Global, true),
            );
            out.index(
                Expr::builtin(Builtin::BlockIdx(0))
                    .with(BinaryOp::Mul, THREADS)
                    .binary(BinaryOp::Add, rank()),
            )
        });
        let numbers = vec![parameter(&mut function, "n", Scalar::U32)];
        let (id, hash) = function.add_local("hash", Scalar::U32.into());
        let mut body = Block::new();
        if is_kernel {
            let first = builtin(Builtin::ThreadRank).with(BinaryOp::Mul, 2654435761);
            body.extend([
                Stmt::Let(id, Some(first)),
                Stmt::Assign(tile(rank()), number(1)),
                Stmt::BARRIER,
            ]);
        } else {
            function.params.push(id);
        }
        let statements_left = if is_kernel { 12 } else { 4 };
        let mut generator = Generator {
            random,
            module: &mut module,
            function,
            hash,
            numbers,
            loops: vec![],
            output,
            statements_left,
        };
        body.extend([generator.block(3), generator.block(3), generator.leave()].concat());
        let function = Function { body, ..generator.function };
        module.functions.push(function);
    }
    Ok(module)
}

fn agrees(stream: &Stream, programs: &[fn() -> Lowered]) -> Result<()> {
    let reference = Device::open("reference")?.stream()?;
    let (grid, len) = (Grid::new(4, (12, 6)), 4 * THREADS as usize);
    for &program in programs {
        for (n, checked) in
            [(0, true), (1, true), (FAILING, true), (2, true), (3, false), (0, false)]
        {
            match [&reference, stream].map(|stream| run(stream, program, checked, grid, len, n)) {
                [Ok(expected), Ok(actual)] if actual == expected => {}
                [Err(Error::CheckFailed { .. }), Err(Error::CheckFailed { .. })]
                    if n == FAILING => {}
                [expected, actual] => {
                    let source = cuport::__private::source_for(
                        KernelRef(program),
                        stream.device(),
                        checked,
                    )?;
                    panic!("with {n}, expected {expected:?}\nbut got {actual:?}\nfrom\n{source}");
                }
            }
        }
    }
    Ok(())
}

macro_rules! batches {
    ($($name:ident: $($seed:literal)*;)*) => {$(
        #[dual_test]
        fn $name(stream: &Stream) -> Result<()> {
            agrees(stream, &[$(program::<$seed>),*])
        }
    )*};
}

batches! {
    generated_programs_agree_a: 0 1;
    generated_programs_agree_b: 2 3;
    generated_programs_agree_c: 4 5;
    generated_programs_agree_d: 6 7;
    generated_programs_agree_e: 8 9;
    generated_programs_agree_f: 10 11;
    generated_programs_agree_g: 12 13;
    generated_programs_agree_h: 14 15;
}

#[dual_test]
fn generated_programs_agree_as_loops(stream: &Stream) -> Result<()> {
    let programs = [
        program::<100>,
        program::<101>,
        program::<102>,
        program::<103>,
        program::<104>,
        program::<105>,
    ];
    if !stream.device().info().fpga {
        return agrees(stream, &programs[..1]);
    }
    for program in programs {
        let source = cuport::__private::source_for(KernelRef(program), stream.device(), true)?;
        assert!(!source.contains("barrier(") && !source.contains("get_local_id"), "{source}");
    }
    agrees(stream, &programs)
}
