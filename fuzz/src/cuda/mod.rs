//! Kernels in CUDA C++. They mix every kind of jump with narrow integers, floats, bit-fields,
//! barriers, warp functions, and pointers that wander between private, shared and global memory.
//!
//! A *plain* kernel keeps to what Rust can say, and has more of C's `idioms` instead.

mod idioms;

use fastrand::Rng;

use crate::collective::{Group, SHAPES, Scope, agreed, pick};
use crate::tree::{Node, Role};

const LABELS: u32 = 2;
const TYPES: [&str; 9] = [
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long long",
    "Word",
    "bool",
];
const INTEGER: Role = Role::Value("1");
const REAL: Role = Role::Value("1.5f");
const CONDITION: Role = Role::Value("true");

struct Generator {
    random: Rng,
    /// The labels that are yet to be placed.
    unplaced: Vec<u32>,
    has_gotos: bool,
    is_plain: bool,
    /// How many labels the idioms have made.
    skips: u32,
    /// If so, a thread returns only after it has told its warp.
    has_warps: bool,
    /// The statement that ends a thread.
    leave: &'static str,
}

pub fn kernel(seed: u64, is_plain: bool) -> Node {
    let mut random = Rng::with_seed(seed);
    let (kind, is_called, shape) = (random.u8(..4), random.bool(), pick(&mut random, &SHAPES));
    let mut generator = Generator {
        random,
        unplaced: (0..LABELS).filter(|_| kind == 0).collect(),
        has_gotos: kind == 0,
        is_plain,
        skips: 0,
        has_warps: kind == 3,
        leave: if is_called { "return hash;" } else { "{ *out = hash; return; }" },
    };
    let scope = Scope::outermost(if kind < 2 { Group::Thread } else { Group::Block });
    let mut body: Vec<_> = (0..3).map(|_| generator.statement(scope)).collect();
    body.extend(generator.unplaced.iter().map(|&number| label(number)));
    let function = match is_called {
        true => {
            "__device__ Word NAME_body(PASSED) {\nVARIABLES\n$RESULT\nreturn hash;\n}\n\
                 __global__ void NAME(PARAMETERS) {\nSTART\n*out = NAME_body(ARGUMENTS);\n}"
        }
        false => "__global__ void NAME(PARAMETERS) {\nSTART\nVARIABLES\n$RESULT\n*out = hash;\n}",
    };
    let text = format!("const dim3 NAME_block({shape});\n{function}\n");
    Node::new(Role::Fixed, text, [Node::list(body)])
}

fn label(number: u32) -> Node {
    Node::new(Role::Label, format!("l{number}: hash++;\n"), [])
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(&mut self.random, choices)
    }

    fn place(&mut self, depth: u32) -> Node {
        let (text, children) = match self.random.u8(..if depth == 0 { 6 } else { 9 }) {
            4.. if self.is_plain && self.random.bool() => return self.idiomatic_place(depth),
            ..4 => (format!("v{}", self.random.usize(..TYPES.len())), vec![]),
            4 | 5 => {
                let fields = ["r.c", "r.bits", "r.negative", "r.whole", "s.halves[1]", "*p"];
                (self.pick(&fields).into(), vec![])
            }
            _ => {
                let arrays = ["own", "p", "q", "r.p", "s.p"];
                let array = self.pick(if self.is_plain { &arrays[..3] } else { &arrays });
                (format!("{array}[$ & 3]"), vec![self.value(depth - 1)])
            }
        };
        Node::new(Role::Fixed, text, children)
    }

    /// An integer without effects.
    fn value(&mut self, depth: u32) -> Node {
        let text = match self.random.u8(..if depth == 0 { 3 } else { 15 }) {
            _ if self.is_plain && self.random.u8(..5) == 0 => self.idiomatic_value(depth).into(),
            0 => self.pick(&["0", "1", "(-1)", "5", "200u", "t", "n", "70000ll"]).into(),
            1 | 2 => {
                // As an arm of `?:`, an unsigned bit-field is `int` to nvcc and `unsigned` to g++.
                let place = self.place(depth);
                let text = if place.to_string() == "r.bits" { "(+$)" } else { "($)" };
                return Node::new(INTEGER, text, [place]);
            }
            3 | 4 => {
                let (ty, op) = (self.pick(&["unsigned", "Word"]), self.pick(&["+", "-", "*"]));
                format!("(({ty})$ {op} (unsigned)$)")
            }
            5 => format!("($ {} $)", self.pick(&["&", "|", "^"])),
            6 => format!("($ {} (($ & 7) + 1))", self.pick(&["/", "%", ">>"])),
            7 => self.pick(&["((unsigned)$ << ($ & 31))", "((Word)$ << ($ & 63))"]).into(),
            8 => format!("($ {} $)", self.pick(&["<", ">=", "==", "!=", "&&", "||"])),
            9 => "($ ? $ : $)".into(),
            10 | 11 => format!("(({})({}$))", self.pick(&TYPES), self.pick(&["", "~", "!"])),
            12 if self.is_plain => "((short)$ * (signed char)$ + (q == far))".into(),
            12 => "((short)$ * (signed char)$ + (p == q))".into(),
            13 => self
                .pick(&[
                    "min((int)$, (int)$)",
                    "max((unsigned)$, (unsigned)$)",
                    "__popc($)",
                    "__clz($)",
                    "__umulhi($, $)",
                    "table[$ & 7]",
                ])
                .into(),
            _ => {
                let text = self.pick(&["whole($)", "bits($)", "($ < $)", "(!($ >= $))"]);
                let reals = Vec::from_iter(text.matches('$').map(|_| self.real(depth - 1)));
                return Node::new(INTEGER, text, reals);
            }
        };
        let operands = Vec::from_iter(text.matches('$').map(|_| self.value(depth - 1)));
        Node::new(INTEGER, text, operands)
    }

    /// A `float` or a `double`, made by operations that round correctly.
    fn real(&mut self, depth: u32) -> Node {
        let text = match self.random.u8(..if depth == 0 { 2 } else { 7 }) {
            0 | 1 => self.pick(&["x", "y", "x", "y", "0.1f", "(-3.0)", "1e9f"]),
            2 => {
                let text = self.pick(&["((float)$)", "((double)$)"]);
                return Node::new(REAL, text, [self.value(depth - 1)]);
            }
            3 => self.pick(&["(-$)", "((float)$)", "sqrtf(fabsf($))", "floor((double)$)"]),
            _ => self.pick(&["($ + $)", "($ - $)", "($ * $)", "($ / $)"]),
        };
        Node::new(REAL, text, Vec::from_iter(text.matches('$').map(|_| self.real(depth - 1))))
    }

    /// An expression whose effects are in sequence.
    fn condition(&mut self, depth: u32) -> Node {
        match self.random.u8(..if depth == 0 { 4 } else { 7 }) {
            0 | 1 => Node::new(CONDITION, "(($ ^ t >> 1) & 1)", [self.value(2)]),
            2 => {
                let effect = self.pick(&["v1++", "--v3", "v5--", "bump(v4, t)", "bump(*q, 1)"]);
                Node::new(CONDITION, format!("({effect} % 3)"), [])
            }
            3 => Node::new(CONDITION, "(v7 = $)", [self.value(1)]),
            _ => {
                let text =
                    self.pick(&["($ && $)", "($ || $)", "($, $)", "($ && !$)", "($ ? $ : $)"]);
                let parts = Vec::from_iter(text.matches('$').map(|_| self.condition(depth - 1)));
                Node::new(CONDITION, text, parts)
            }
        }
    }

    /// A condition on which a group agrees.
    fn test(&mut self, group: Group) -> Node {
        if group == Group::Thread {
            return self.condition(1);
        }
        let (number, other) = (agreed(&mut self.random, group), self.random.u8(1..4));
        Node::new(CONDITION, format!("({number} != {other})"), [])
    }

    fn block(&mut self, scope: Scope) -> Node {
        Node::list((0..self.random.u8(1..4)).map(|_| self.statement(scope)).collect())
    }

    fn statement(&mut self, scope: Scope) -> Node {
        match self.random.u8(..8) {
            _ if self.is_plain && self.random.u8(..3) == 0 => self.idiom(scope),
            ..4 if self.random.u32(..3) < scope.depth => self.compound(scope),
            4 | 5 if scope.group == Group::Block && self.random.bool() => self.barrier(),
            2..6 if scope.group > Group::Thread && self.has_warps => self.warp_function(scope),
            6 => self.jump(scope),
            _ => self.simple(),
        }
    }

    fn simple(&mut self) -> Node {
        match self.random.u8(..9) {
            0..3 => {
                let op = self.pick(&["=", "^=", "|=", "+= 0ull +"]);
                Node::statement(format!("$ {op} $;"), [self.place(1), self.value(3)])
            }
            3 => Node::statement("hash = hash * 31 + $;", [self.value(2)]),
            4 if self.is_plain => {
                let pointers = ["own", "spare + 2", "v8 ? p : spare", "t & 2 ? &spare[1] : own"];
                Node::statement(format!("p = {};", self.pick(&pointers)), [])
            }
            4 => {
                let pointers = [
                    "own",
                    "near",
                    "far",
                    "p",
                    "q",
                    "r.p",
                    "pick(v8, p, far)",
                    "t & 2 ? s.p : own",
                ];
                let (to, from) = (self.pick(&["p", "q", "r.p"]), self.pick(&pointers));
                Node::statement(format!("{to} = {from};"), [])
            }
            5 => {
                let all = ["s = r;", "r = changed(s, t);", "v5 = v1++;", "v3 = v5 = v5 + 1;"];
                Node::statement(self.pick(&all), [])
            }
            6 => Node::statement(self.pick(&["x = $;", "y = $;", "x += $;"]), [self.real(2)]),
            7 => {
                let all = [
                    "atomicAdd(total, $);",
                    "atomicMax(total + 1, $);",
                    "atomicXor(total + 2, $);",
                ];
                Node::statement(self.pick(&all).replace('$', "(unsigned)$"), [self.value(1)])
            }
            _ => Node::statement("hash += $;", [self.condition(2)]),
        }
    }

    fn jump(&mut self, scope: Scope) -> Node {
        match (self.random.u8(..4), scope.jumpers()) {
            (1.., _) if self.has_gotos && !self.is_plain && self.random.bool() => {
                match self.unplaced.pop() {
                    Some(number) => label(number),
                    None => self.simple(),
                }
            }
            (1 | 2, _) if self.has_gotos => {
                let text = format!("if ($ && --fuel > 0) goto l{};", self.random.u32(..LABELS));
                Node::statement(text, [self.condition(1)])
            }
            (1.., Some(group)) => {
                let text = format!("if ($) {};", self.pick(&["break", "continue"]));
                Node::statement(text, [self.test(group)])
            }
            _ if !self.has_warps => {
                Node::statement(format!("if (t % 3 == 1 && $) {}", self.leave), [self.condition(1)])
            }
            _ if scope.group >= Group::Warp => {
                let vote = "m0 = __ballot_sync(m0, t % 3 != 1 || $);";
                let text = format!("{vote} if (!has(m0, lane)) {}", self.leave);
                Node::statement(text, [self.condition(1)])
            }
            _ => self.simple(),
        }
    }

    fn barrier(&mut self) -> Node {
        let text = self.pick(&[
            "tile[t] = $; __syncthreads(); hash = hash * 7 + tile[$ & 63]; __syncthreads();",
            "board[t] = $; __syncthreads(); v4 ^= board[$ & 63]; __syncthreads();",
            "hash = hash * 7 + __syncthreads_count($ & 1);",
            "v1 += __syncthreads_or($ == 5);",
        ]);
        Node::statement(text, Vec::from_iter(text.matches('$').map(|_| self.value(1))))
    }

    fn warp_function(&mut self, scope: Scope) -> Node {
        let text = self.pick(&[
            "hash = hash * 5 + __ballot_sync(MASK, $ & 1);",
            "v3 += __any_sync(MASK, $ == 1);",
            "v6 ^= __shfl_sync(MASK, (long long)$, among(MASK, $, lane));",
            "x = __shfl_sync(MASK, x, among(MASK, $, lane));",
            "{ int got = __shfl_down_sync(MASK, (int)$, 3, 8); if (lane % 8 > 4 || has(MASK, lane + 3)) hash += got; }",
            "{ int got = __shfl_up_sync(MASK, (int)$, 2); if (lane < 2 || has(MASK, lane - 2)) hash += got; }",
            "if (MASK == ~0u) v5 += __shfl_xor_sync(MASK, (unsigned)$, 5);",
            "hash ^= __match_any_sync(MASK, (int)($ & 3));",
            "lanes[t] = $; __syncwarp(MASK); hash += lanes[t - lane + among(MASK, $, lane)]; __syncwarp(MASK);",
        ]);
        if self.is_plain && text.contains("match_any") {
            return self.simple();
        }
        let text = text.replace("MASK", &format!("m{}", scope.mask));
        let operands = Vec::from_iter(text.matches('$').map(|_| self.value(1)));
        Node::statement(text, operands)
    }

    fn compound(&mut self, scope: Scope) -> Node {
        let group = scope.choose_group(&mut self.random);
        let inner = scope.branch(group);
        match self.random.u8(..8) {
            0 | 1 => {
                Node::new(Role::Branch, "if ($) {\n$}\n", [self.test(group), self.block(inner)])
            }
            2 | 3 if self.has_warps && scope.group > Group::Thread => {
                let (outer, inner) = (scope.mask, scope.masked());
                let vote = format!("unsigned m{} = __ballot_sync(m{outer}, $ != 0);", inner.mask);
                let other = format!("m{0} = m{outer} & ~m{0};", inner.mask);
                let text = format!(
                    "{{ {vote} if (has(m{}, lane)) {{\n$}} else {{ {other}\n$}} }}",
                    inner.mask
                );
                Node::statement(text, [self.condition(1), self.block(inner), self.block(inner)])
            }
            2 | 3 => {
                let parts = [self.test(group), self.block(inner), self.block(inner)];
                Node::new(Role::Branch, "if ($) {\n$} else {\n$}\n", parts)
            }
            4 => {
                // A `break` in it would leave the switch.
                let inner = Scope {
                    depth: 0,
                    looping: inner.looping.filter(|_| group == Group::Thread),
                    ..inner
                };
                let mut parts = vec![match group {
                    Group::Thread => self.value(1),
                    _ => Node::new(INTEGER, agreed(&mut self.random, group), []),
                }];
                let mut text = "switch ($ & 7) {\n".to_owned();
                for case in ["case 1", "case 2: case 5", "default", "case 3"] {
                    let may_fall = !self.is_plain || inner.group == Group::Thread;
                    let ends = &["", "break;"][usize::from(!may_fall)..];
                    text += &format!("{case}:; ${}\n", self.pick(ends));
                    parts.push(self.statement(inner));
                }
                Node::statement(text + "}", parts)
            }
            _ if group > Group::Thread => {
                let count = agreed(&mut self.random, group);
                let text = format!("for (int i = 0; i < {count}; i++) {{ hash += i;\n$}}");
                Node::statement(text, [self.block(scope.repeat(group))])
            }
            kind => {
                let (test, body) = (self.condition(1), self.block(scope.repeat(group)));
                match kind {
                    5 => Node::statement("do {\n$} while (--fuel > 0 && $);", [body, test]),
                    6 if !self.has_gotos => {
                        Node::statement("for (int i = 0; i < t % 4; i++) { hash += i;\n$}", [body])
                    }
                    _ => Node::statement(
                        "for (v1 = t; --fuel > 0 && $; v1 += 3) {\n$}",
                        [test, body],
                    ),
                }
            }
        }
    }
}
