//! Random C++ functions, which must give the same on every device as on the host.
//!
//! They mix every kind of jump with narrow integers, bit-fields, and pointers that wander between
//! private, shared and global memory. Nothing in them is undefined.

use std::process::Command;

use cuport::{Device, DeviceKind};
use fastrand::Rng;

const FUNCTIONS: u64 = 10;
const LABELS: u32 = 3;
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

const PRELUDE: &str = r#"
#include <cstdio>
typedef unsigned long long Word;
struct Record { char c; int *p; unsigned bits : 5; int negative : 4; union { int whole; short halves[2]; }; };
__host__ __device__ int bump(int &x, int by) { return x = (unsigned)x * 3 + by; }
__host__ __device__ int *pick(bool first, int *a, int *b) { if (first) return a; return b; }
__host__ __device__ Record changed(Record r, int by) { r.bits += by & 7; r.halves[1] ^= by; return r; }
"#;

const VARIABLES: &str = "
    int own[4] = {t, -t, 7, 1 << 30}, *p = own, *q = far, fuel = 60;
    Record r = {1, near, 3, -2, {t}}, s = r;
    Word hash = 0;";

const MAIN: &str = r#"
__host__ __device__ void all(int t, int *near, int *far, Word *out) {
    for (int i = 0; i < 4; i++) near[i] = t + i, far[i] = t * i;
    CALLS
}
__global__ void run(int *far, Word *out) {
    __shared__ int near[32][4];
    all(threadIdx.x, near[threadIdx.x], far + 4 * threadIdx.x, out + COUNT * threadIdx.x);
}
int main() {
    Word *out, got[32][COUNT], want[COUNT];
    int *far, near[4], other[4];
    cudaMalloc(&out, sizeof got);
    cudaMalloc(&far, 32 * sizeof near);
    run<<<1, 32>>>(far, out);
    if (cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost)) return 2;
    for (int t = 0; t < 32; t++) {
        all(t, near, other, want);
        for (int f = 0; f < COUNT; f++)
            if (got[t][f] != want[f]) return printf("function %d differs in thread %d\n", f, t);
    }
    puts("PASS");
}
"#;

struct Generator {
    random: Rng,
    /// The labels that are yet to be placed.
    unplaced: Vec<u32>,
    has_gotos: bool,
    in_loop: bool,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn place(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 6 } else { 9 }) {
            ..4 => format!("v{}", self.random.usize(..TYPES.len())),
            4 | 5 => {
                self.pick(&["r.c", "r.bits", "r.negative", "r.whole", "s.halves[1]", "*p"]).into()
            }
            _ => format!(
                "{}[{} & 3]",
                self.pick(&["own", "p", "q", "r.p", "s.p"]),
                self.value(depth - 1)
            ),
        }
    }

    /// An expression without effects.
    fn value(&mut self, depth: u32) -> String {
        let kind = self.random.u8(..if depth == 0 { 3 } else { 12 });
        if kind < 3 {
            return if kind == 0 {
                self.pick(&["0", "1", "-1", "5", "200u", "t", "70000ll"]).into()
            } else {
                self.place(depth)
            };
        }
        let (a, b, ty) = (self.value(depth - 1), self.value(depth - 1), self.pick(&TYPES));
        match kind {
            3 | 4 => format!(
                "(({}){a} {} (unsigned){b})",
                self.pick(&["unsigned", "Word"]),
                self.pick(&["+", "-", "*"])
            ),
            5 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            6 => format!("({a} {} (({b} & 7) + 1))", self.pick(&["/", "%", ">>"])),
            7 => format!("((unsigned){a} << ({b} & 31))"),
            8 => format!("({a} {} {b})", self.pick(&["<", ">=", "==", "!=", "&&", "||"])),
            9 => format!("({} ? {a} : {b})", self.value(depth - 1)),
            10 => format!("({ty})({}{a})", self.pick(&["", "~", "!"])),
            _ => format!("((short){a} * (signed char){b} + (p == q))"),
        }
    }

    /// An expression whose effects are in sequence.
    fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 4 } else { 8 }) {
            0 | 1 => format!("({} & 1)", self.value(2)),
            2 => format!(
                "({} % 3)",
                self.pick(&["v1++", "--v3", "v5--", "bump(v4, t)", "bump(*q, 1)"])
            ),
            3 => format!("(v7 = {})", self.value(1)),
            4..7 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick(&["&&", "||", ",", "&& !"]),
                self.condition(depth - 1)
            ),
            _ => format!(
                "({} ? {} : {})",
                self.condition(0),
                self.condition(depth - 1),
                self.condition(0)
            ),
        }
    }

    fn pointer(&mut self) -> &'static str {
        self.pick(&[
            "own",
            "near",
            "far",
            "p",
            "q",
            "r.p",
            "pick(v8, p, far)",
            "(t & 2 ? s.p : own)",
        ])
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 10 } else { 18 }) {
            0 | 1 => format!(
                "{} {} {};",
                self.place(1),
                self.pick(&["=", "^=", "|=", "+= 0ull +"]),
                self.value(3)
            ),
            2 | 3 => format!("hash = hash * 31 + {};", self.value(2)),
            4 => format!("{} = {};", self.pick(&["p", "q", "r.p"]), self.pointer()),
            5 => self
                .pick(&["s = r;", "r = changed(s, t);", "v5 = v1++;", "v3 = v5 = v5 + 1;"])
                .into(),
            6 if self.in_loop => {
                format!("if ({}) {};", self.condition(1), self.pick(&["break", "continue"]))
            }
            7 if self.has_gotos => format!(
                "if ({} && --fuel > 0) goto l{};",
                self.condition(1),
                self.random.u32(..LABELS)
            ),
            8 if self.has_gotos => {
                self.unplaced.pop().map_or(";".into(), |label| format!("l{label}: hash++;"))
            }
            9 if self.random.u8(..4) == 0 => format!("if ({}) return hash;", self.condition(1)),
            ..10 => format!("hash += {};", self.condition(2)),
            10 | 11 => format!("if ({}) {{\n{}}}", self.condition(2), self.block(depth - 1)),
            12 | 13 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(2),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            14 => {
                let value = self.value(1);
                let case = |label| {
                    format!("{label}: {} {}\n", self.block(depth - 1), self.pick(&["", "break;"]))
                };
                format!(
                    "switch ({value} & 7) {{\n{}}}",
                    ["case 1", "case 2: case 5", "default", "case 0"].map(case).concat()
                )
            }
            kind => {
                let outer = std::mem::replace(&mut self.in_loop, true);
                let (test, body) =
                    (format!("--fuel > 0 && {}", self.condition(1)), self.block(depth - 1));
                self.in_loop = outer;
                match kind {
                    15 => format!("do {{\n{body}}} while ({test});"),
                    16 if !self.has_gotos => {
                        format!("for (int i = 0; i < t % 4; i++) {{\nhash += i;\n{body}}}")
                    }
                    _ => format!("for (v1 = t; {test}; v1 += 3) {{\n{body}}}"),
                }
            }
        }
    }
}

fn function(seed: u64) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        unplaced: (0..LABELS).collect(),
        has_gotos: seed % 2 == 1,
        in_loop: false,
    };
    let numbered = || TYPES.iter().enumerate();
    let variables: String =
        numbered().map(|(at, ty)| format!("{ty} v{at} = t * {};\n", 37 * at + 1)).collect();
    let body: String = (0..5).map(|_| generator.statement(3) + "\n").collect();
    let labels: String = generator.unplaced.iter().map(|label| format!("l{label}:;\n")).collect();
    let all: String = numbered().map(|(at, _)| format!("hash = hash * 31 + v{at};\n")).collect();
    let end =
        "return hash + r.bits + r.negative + r.whole + *p + q[1] + own[2] + near[3] + far[0];";
    format!(
        "__host__ __device__ Word f{seed}(int t, int *near, int *far) {{{VARIABLES}\n{variables}{body}{labels}{all}{end}\n}}\n"
    )
}

#[test]
fn random_functions_agree_with_the_host() {
    let start: u64 = std::env::var("CUPORT_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let seeds = start..start + FUNCTIONS;
    let calls: String =
        seeds.clone().map(|seed| format!("*out++ = f{seed}(t, near, far);\n")).collect();
    let main = MAIN.replace("CALLS", &calls).replace("COUNT", &FUNCTIONS.to_string());
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (source, program) = (folder.join("generated.cu"), folder.join("generated"));
    std::fs::write(&source, [PRELUDE.into(), seeds.map(function).collect(), main].concat())
        .unwrap();

    let mut build = Command::new(env!("CARGO_BIN_EXE_cuport"));
    build
        .env("XDG_CACHE_HOME", folder.join("cache"))
        .args(["cc", "-w", "-o"])
        .args([&program, &source]);
    assert!(build.status().unwrap().success(), "{} does not build", source.display());
    let present =
        Device::list().devices.into_iter().filter(|device| device.kind != DeviceKind::Emulator);
    let named = std::env::var("CUPORT_DEVICE").ok().filter(|spec| !spec.is_empty());
    for device in
        named.map_or_else(|| present.map(|device| device.selector).collect(), |spec| vec![spec])
    {
        let output = Command::new(&program).env("CUPORT_DEVICE", &device).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(text.ends_with("PASS\n"), "{} on {device}: {text}", source.display());
    }
}
