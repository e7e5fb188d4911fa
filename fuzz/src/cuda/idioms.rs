//! What a translation to Rust rewrites: counted loops, variables that are declared long before
//! they have a value, pointers that move, arguments that overlap, and conversions on the way.

use super::Generator;
use crate::collective::{Group, Scope};
use crate::tree::{Node, Role};

impl Generator {
    /// Gives each `$` a value.
    fn filled(&mut self, text: &str, depth: u32) -> Vec<Node> {
        text.matches('$').map(|_| self.value(depth)).collect()
    }

    /// `w0` and `w3` are not part of the result, so some of their values go unread.
    pub(super) fn idiomatic_place(&mut self, depth: u32) -> Node {
        let plain = ["w0", "w3", "spare[5]", "(*(q + 1))", "((unsigned *)q)[2]", "near[1]"];
        let indexed = [
            "(q + 3)[-(int)($ & 3)]",
            "(*(p + 3 - ($ & 3)))",
            "own[((unsigned)$ - 1) % 4]",
            "spare[(unsigned char)$ % 6]",
            "q[(short)$ % 2 + 1]",
            "near[(unsigned)($ & 3) - 1 + 1]",
            "($ ? own : p)[1]",
        ];
        let text = self.pick(if depth == 0 { &plain } else { &indexed });
        Node::new(Role::Fixed, text, self.filled(text, depth.saturating_sub(1)))
    }

    pub(super) fn idiomatic_value(&mut self, depth: u32) -> &'static str {
        if depth == 0 {
            return self.pick(&[
                "threadIdx.x",
                "(threadIdx.x - 3)",
                "(blockIdx.x * blockDim.x + threadIdx.x)",
                "(threadIdx.y - blockDim.x)",
                "sizeof(Record)",
                "0xffffffff",
                "'a'",
                "true",
            ]);
        }
        self.pick(&[
            "((short)$ - (unsigned short)$)",
            "((unsigned char)$ * 300 - 7)",
            "(-(signed char)$)",
            "(-(unsigned)$)",
            "((size_t)$ - (short)$)",
            "((long long)(int)$ + (unsigned)$)",
            "((unsigned char)$ << ($ & 15))",
            "($ / (signed char)(-2 - ($ & 3)))",
            "($ % 3u)",
            "($ > (unsigned short)$)",
            "($ <= 2.5f)",
            "abs((short)$)",
            "behind(q + 2, $)",
            "behind(&own[1], $)",
        ])
    }

    pub(super) fn idiom(&mut self, scope: Scope) -> Node {
        match self.random.u8(..8) {
            0..3 if scope.depth > 0 => self.counted(scope),
            3 if scope.depth > 0 => {
                let (name, inner) = (self.pick(&["w0", "w1", "w2"]), scope.branch(Group::Thread));
                let start = self.pick(&["W = $;", "if (t & 1) W = $; else W = 2;"]);
                let text = format!("{start}\n$hash = hash * 3 + W;").replace('W', name);
                Node::statement(text, [self.value(1), self.block(inner)])
            }
            4 if scope.depth > 0 => {
                self.skips += 1;
                let text = format!("if ($) goto skip{0};\n{{\n$}}\nskip{0}:;", self.skips);
                Node::statement(text, [self.condition(1), self.block(scope.branch(Group::Thread))])
            }
            5 => {
                let op = self.pick(&[
                    "/= (short)(-2 - ($ & 7))",
                    "/= ($ & 7) + 1",
                    "%= ($ & 7) + 1",
                    ">>= $ & 7",
                    "&= $",
                    "*= 3ull | $",
                    "-= 1ull * $",
                ]);
                Node::statement(format!("$ {op};"), [self.place(1), self.value(1)])
            }
            _ => {
                let text = self.pick(&[
                    "for (int *e = q; e < q + 4; e++) *e ^= $;",
                    "{ int *e = p + 3, by = $; *e-- = by; hash += e[-1] ^ *e; }",
                    "{ int *e = own + ($ & 3); while (e != own) hash = hash * 5 + *--e; hash += e - own; }",
                    "{ int &e = p[$ & 3]; p = spare; e ^= $; }",
                    "{ int at = $ & 1; own[at++] = t; own[++at] ^= 9; hash += at; }",
                    "{ int v4 = v1; v4 ^= 3; { short v1 = v4; hash += v1; } hash += v1 + v4; }",
                    "mix(own + 1, own + ($ & 1), $);",
                    "mix(q + ($ & 1), q + 1, $);",
                    "mix(p, q, $);",
                    "exchange(own[$ & 3], own[$ & 3]);",
                    "exchange(v4, near[$ & 3]);",
                    "hash += walk(q + 1, $ & 3);",
                    "x *= y, y -= $;",
                    "w0 = v0++, hash += ++v2;",
                    "v8 = v0 = $;",
                ]);
                Node::statement(text, self.filled(text, 1))
            }
        }
    }

    /// A loop of a few rounds, whose bound its body may change.
    fn counted(&mut self, scope: Scope) -> Node {
        let head = self.pick(&[
            "I = $ & 3; I < ($ & 3) + 2; I++",
            "I = 0; I <= (int)($ & 3); I += 2",
            "I = 1; I < (unsigned)($ & 7); I = I + 3",
            "I = 0; I < (size_t)($ & 3); ++I",
            "I = -1; I < 2u + ($ & 1); I++",
            "I = -2; I < (long long)($ & 1); I += 1 + (t & 1)",
            "I = $ & 3; I < 4u; I += lane % 2 * 2 - 1",
            "I = $ & 3; I > 0; I--",
            "I = 3; (int)I >= (int)($ & 1); I -= 2",
            "I = (int)($ & 3) - 1; I != 3; I++",
            "I = 4; I > 1 + ($ & 1); I >>= 1",
        ]);
        // A counter that outlives its loop is the only one of its depth.
        let outer = format!("c{}", scope.depth);
        let (ty, name, after) = match self.random.u8(..4) {
            0 => ("", &*outer, "hash += I;"),
            1 => ("", &*outer, ""),
            _ => (self.pick(&["int", "int", "unsigned", "short", "size_t", "long long"]), "i", ""),
        };
        let text = format!("for ({ty} {head}) {{ hash = hash * 3 + I;\n$}} {after}");
        let mut parts = self.filled(head, 1);
        parts.push(self.block(scope.repeat(Group::Thread)));
        Node::statement(text.replace('I', name), parts)
    }
}
