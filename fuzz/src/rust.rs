//! Kernels in Rust. They mix every width of number with structs, slices of each kind of memory,
//! effects within expressions, labelled jumps, barriers and warp functions.

use fastrand::Rng;

use crate::collective::{Group, SHAPES, Scope, agreed, pick};
use crate::tree::{Node, Role};

/// A type, and its plainest value. It has a variable whose name is `v_` and the type.
type Type = (&'static str, &'static str);

const I32: Type = ("i32", "1i32");
const U32: Type = ("u32", "1u32");
const INTEGERS: [Type; 9] = [
    ("i8", "1i8"),
    ("u8", "1u8"),
    ("i16", "1i16"),
    ("u16", "1u16"),
    I32,
    U32,
    ("i64", "1i64"),
    ("u64", "1u64"),
    ("usize", "1usize"),
];
const FLOATS: [Type; 2] = [("f32", "1f32"), ("f64", "1f64")];
const CONDITION: Role = Role::Value("true");

const START: &str = "\
let (t, block, lane, warp) = (thread_rank(), block_idx().x, thread_rank() % 32, thread_rank() / 32);
let (rows, tile, g) = (shared::<i32, 256>(), shared::<i32, 64>(), 64 * block + t);
let (near, far) = (&mut rows[4 * t..4 * t + 4], &mut all[4 * g..4 * g + 4]);
let (mut own, mut fuel, mut hash, mut m0) = ([t as i32, -5, 7, 1 << 30], 40, 0u64, !0u32);
let mut r = Record { small: t as i8, wide: 9, pair: [3, t as u16], real: 0.3 };
let mut s = r;
fill(near, t);
tile[t] = 0;
";

struct Generator {
    random: Rng,
    /// If so, a thread returns only after it has told its warp.
    has_warps: bool,
    /// The variables that the kernel uses.
    used: Vec<&'static str>,
    labels: u32,
}

pub fn kernel(seed: u64) -> Node {
    let mut random = Rng::with_seed(seed);
    let (kind, shape) = (random.u8(..4), pick(&mut random, &SHAPES));
    let mut generator = Generator { random, has_warps: kind == 3, used: Vec::new(), labels: 0 };
    let scope = Scope::outermost(if kind < 2 { Group::Thread } else { Group::Block });
    let body = Node::list((0..3).map(|_| generator.statement(scope)).collect());
    let (mut start, mut end) = (START.to_owned(), String::new());
    for (at, ty) in generator.used.iter().enumerate() {
        start += &format!("let mut v_{ty} = (t as i64 * {} - 70) as {ty};\n", 37 * at + 1);
        let value = if ty.starts_with('f') { "bits(v_T as f64)" } else { "v_T as u64" };
        end += &format!("hash = hash * 31 + {};\n", value.replace('T', ty));
    }
    let text = format!(
        "const NAME_BLOCK: Shape = ({shape});\n#[cfg_attr(not(oracle), kernel)]\n\
         fn NAME(n: usize, all: &mut [i32], total: &[Atomic<u32>], out: &mut [u64]) {{\n{start}${end}\
         out[g] = hash + r.digest() + s.digest() + (own[1] ^ own[2] ^ near[0] ^ near[3]) as u64;\n}}\n"
    );
    Node::new(Role::Fixed, text, [body])
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(&mut self.random, choices)
    }

    fn any_type(&mut self) -> Type {
        if self.random.u8(..6) == 0 { self.pick(&FLOATS) } else { self.pick(&INTEGERS) }
    }

    fn variable(&mut self, (name, _): Type) -> String {
        if !self.used.contains(&name) {
            self.used.push(name);
        }
        format!("v_{name}")
    }

    fn place(&mut self, ty: Type, depth: u32) -> Node {
        let text = match (ty.0, self.random.bool()) {
            ("i32", _) if depth > 0 => self.pick(&["own[$]", "near[$]", "far[$]"]).into(),
            ("i8", true) => self.pick(&["r.small", "s.small"]).into(),
            ("i64", true) => "r.wide".into(),
            ("u16", true) => self.pick(&["r.pair[0]", "s.pair[t % 2]"]).into(),
            ("f32", true) => "s.real".into(),
            _ => self.variable(ty),
        };
        let index = Vec::from_iter(text.matches('$').map(|_| self.value(U32, depth - 1)));
        Node::new(Role::Fixed, text.replace('$', "$ as usize % 4"), index)
    }

    /// In a template, `$` is of the type itself, `#` a `u32`, `?` a condition and `~` of any type.
    fn fill(&mut self, role: Role, template: &str, ty: Type, depth: u32) -> Node {
        let mut children = Vec::new();
        for hole in template.chars() {
            children.push(match hole {
                '$' => self.value(ty, depth),
                '#' => self.value(U32, depth),
                '?' => self.condition(depth),
                '~' => {
                    let other = self.any_type();
                    self.value(other, depth)
                }
                _ => continue,
            });
        }
        Node::new(role, template.replace(['#', '?', '~'], "$").replace("TYPE", ty.0), children)
    }

    fn value(&mut self, ty: Type, depth: u32) -> Node {
        let (role, is_float) = (Role::Value(ty.1), FLOATS.contains(&ty));
        let template = match self.random.u8(..if depth == 0 { 3 } else { 14 }) {
            0 => self.pick(&[
                "0TYPE",
                "3TYPE",
                "100TYPE",
                "TYPE::MAX",
                "TYPE::MIN",
                "(t as TYPE)",
                "(n as TYPE)",
            ]),
            1 | 2 => return Node::new(role, "$", [self.place(ty, depth)]),
            3 | 4 => self.pick(&["($ + $)", "($ - $)", "($ * $)"]),
            5 | 6 => "(~ as TYPE)",
            7 => self.pick(&[
                "(if ? { $ } else { $ })",
                "(match # % 8 { 0 | 5 => $, 1..=3 if ? => $, _ => $ })",
                "choose(?, $, $)",
            ]),
            8 => {
                let template = format!("({{ {} = $; $ }})", self.variable(ty));
                return self.fill(role, &template, ty, depth - 1);
            }
            _ if is_float => {
                self.pick(&["($ / $)", "(-$)", "$.abs().sqrt()", "$.floor()", "$.mul_add($, $)"])
            }
            9 => self.pick(&["($ & $)", "($ | $)", "($ ^ $)", "(!$)", "(? as TYPE)"]),
            10 => self.pick(&[
                "($ / (($ & 7) + 1))",
                "($ % (($ & 7) + 1))",
                "$.rem_euclid(($ & 7) + 1)",
            ]),
            11 => self.pick(&["($ << #)", "($ >> #)", "$.rotate_left(#)"]),
            _ => self.pick(&[
                "$.min($)",
                "$.max($)",
                "$.saturating_add($)",
                "$.saturating_mul($)",
                "$.wrapping_neg()",
                "$.swap_bytes()",
                "($.leading_zeros() as TYPE)",
                "($.abs_diff($) as TYPE)",
                "(TABLE[# as usize % 8] as TYPE)",
            ]),
        };
        self.fill(role, template, ty, depth.saturating_sub(1))
    }

    fn condition(&mut self, depth: u32) -> Node {
        let template = match self.random.u8(..if depth == 0 { 3 } else { 5 }) {
            0 => "((# ^ t as u32 >> 1) & 1 == 0)",
            1 | 2 => self.pick(&["($ < $)", "($ >= $)", "($ != $)"]),
            _ => self.pick(&["(? && ?)", "(? || ?)", "(!?)", "(? ^ ?)"]),
        };
        let ty = self.any_type();
        self.fill(CONDITION, template, ty, depth.saturating_sub(1))
    }

    /// A condition on which a group agrees.
    fn test(&mut self, group: Group) -> Node {
        if group == Group::Thread {
            return self.condition(2);
        }
        let (number, other) = (agreed(&mut self.random, group), self.random.u8(1..4));
        Node::new(CONDITION, format!("({number} != {other})"), [])
    }

    fn line(&mut self, template: &str, ty: Type, depth: u32) -> Node {
        self.fill(Role::Statement, &format!("{template}\n"), ty, depth)
    }

    fn block(&mut self, scope: Scope) -> Node {
        Node::list((0..self.random.u8(1..4)).map(|_| self.statement(scope)).collect())
    }

    fn statement(&mut self, scope: Scope) -> Node {
        match self.random.u8(..8) {
            ..4 if self.random.u32(..3) < scope.depth => self.compound(scope),
            4 | 5 if scope.group == Group::Block && self.random.bool() => {
                let template = self.pick(&[
                    "sync_threads(); tile[t] = $; sync_threads(); hash = hash * 7 + tile[# as usize % 64] as u64;",
                    "hash = hash * 7 + sync_threads_count(?) as u64;",
                ]);
                self.line(template, I32, 1)
            }
            2..6 if scope.group > Group::Thread && self.has_warps => {
                let template = self.pick(&[
                    "hash = hash * 5 + ballot(MASK, ?) as u64;",
                    "hash = hash * 5 + shuffle(MASK, ~ as u64, # as usize);",
                    "own[1] ^= shuffle_down(MASK, $, # as usize % 40);",
                    "far[2] ^= sum(MASK, $);",
                ]);
                self.line(&template.replace("MASK", &format!("m{}", scope.mask)), I32, 1)
            }
            6 => self.jump(scope),
            _ => self.simple(),
        }
    }

    fn simple(&mut self) -> Node {
        let ty = if self.random.u8(..4) == 0 { I32 } else { self.any_type() };
        let template = match self.random.u8(..8) {
            0..4 => {
                let text = self.pick(&["$ = $;", "$ = $;", "$ += $;", "$ *= $;"]);
                return Node::statement(text, [self.place(ty, 1), self.value(ty, 3)]);
            }
            4 => "hash = hash * 31 + ~ as u64;",
            5 => self.pick(&["s = r;", "r = s.changed(#);", "r.bump(#);", "(r, s) = (s, r);"]),
            6 => self.pick(&[
                "mix(&mut own, near, #);",
                "mix(near, &far[1..], #);",
                "mix(&mut far[..3], &own, #);",
                "near.swap(1, t % 4);",
            ]),
            _ => self.pick(&["total[0].fetch_add(#);", "total[1].fetch_max(#);"]),
        };
        self.line(template, ty, 2)
    }

    fn jump(&mut self, scope: Scope) -> Node {
        match (self.random.u8(..4), scope.jumpers()) {
            (1.., Some(group)) => {
                let text = format!("if $ {{ {}; }}", self.pick(&["break", "continue"]));
                Node::statement(text, [self.test(group)])
            }
            _ if !self.has_warps => self.line("if t % 3 == 1 && ? { out[g] = hash; return; }", I32, 1),
            _ if scope.group >= Group::Warp => self.line(
                "m0 = ballot(m0, t % 3 != 1 || ?); if m0 >> lane & 1 == 0 { out[g] = hash; return; }",
                I32,
                1,
            ),
            _ => self.simple(),
        }
    }

    fn compound(&mut self, scope: Scope) -> Node {
        let group = scope.choose_group(&mut self.random);
        let inner = scope.branch(group);
        match self.random.u8(..9) {
            0 | 1 => Node::new(Role::Branch, "if $ {\n$}\n", [self.test(group), self.block(inner)]),
            2 | 3 if self.has_warps && scope.group > Group::Thread => {
                let (outer, inner) = (scope.mask, scope.masked());
                let text = format!(
                    "{{ let m{0} = ballot(m{outer}, $); if m{0} >> lane & 1 == 1 {{\n$}} \
                     else {{ let m{0} = m{outer} & !m{0};\n$}} }}",
                    inner.mask
                );
                Node::statement(text, [self.condition(2), self.block(inner), self.block(inner)])
            }
            2 | 3 => {
                let parts = [self.test(group), self.block(inner), self.block(inner)];
                Node::new(Role::Branch, "if $ {\n$} else {\n$}\n", parts)
            }
            4 => {
                self.labels += 1;
                // An unlabelled jump may not leave a labelled block.
                let (label, inner) = (self.labels, Scope { looping: None, ..inner });
                let text =
                    format!("'l{label}: {{\n$for i in 0..2 {{ if $ {{ break 'l{label}; }} }}\n$}}");
                Node::statement(text, [self.block(inner), self.test(group), self.block(inner)])
            }
            5 if group == Group::Thread => {
                let text = "while { fuel -= 1; fuel > 0 } && $ {\n$}";
                Node::statement(text, [self.condition(2), self.block(scope.repeat(group))])
            }
            _ => {
                let count = match group {
                    Group::Thread => "t % 4",
                    _ => agreed(&mut self.random, group),
                };
                let range =
                    self.pick(&["0..N", "(0..N).rev()", "(1..=N).step_by(2)"]).replace('N', count);
                let text = format!("for i in {range} {{ hash = hash * 3 + i as u64;\n$}}");
                Node::statement(text, [self.block(scope.repeat(group))])
            }
        }
    }
}
