//! Text that is nearly right, for parsers.

use fastrand::Rng;

/// What parsers get wrong: brackets, separators, huge numbers, and characters of several bytes.
const PIECES: [&str; 22] = [
    "",
    " ",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ",",
    "\"",
    "\\",
    "%",
    "=",
    "-",
    ".",
    "é",
    "0",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999999",
    "[4294967295 x ",
];

/// Copies of a text, each with a few changes to one of the lines that pass a test.
///
/// `CUPORT_TEST_SEED` gives other changes, and `CUPORT_TEST_SCALE` so many times as many copies.
pub fn mutations(
    text: &str,
    is_open: impl Fn(&str) -> bool,
    count: u64,
) -> impl Iterator<Item = String> {
    let setting = |name| std::env::var(name).ok().and_then(|it| it.parse::<u64>().ok());
    let own = text.bytes().take(200).fold(0u64, |all, byte| all.wrapping_mul(31) ^ u64::from(byte));
    let mut random = Rng::with_seed(own ^ setting("CUPORT_TEST_SEED").unwrap_or(0));
    let lines: Vec<&str> = text.lines().collect();
    let open: Vec<_> = (0..lines.len()).filter(|&at| is_open(lines[at])).collect();
    (0..count * setting("CUPORT_TEST_SCALE").unwrap_or(1)).map(move |_| {
        let [at, other] = [(); 2].map(|()| open[random.usize(..open.len())]);
        let mut line = lines[at].to_owned();
        for _ in 0..random.u8(1..4) {
            line = changed(&line, lines[other], &mut random);
        }
        [&lines[..at], &[line.as_str()], &lines[at + 1..]].concat().join("\n")
    })
}

/// Words, and each other character by itself.
fn tokens(line: &str) -> Vec<&str> {
    let parts = line.split_inclusive(|it: char| !it.is_alphanumeric());
    let apart = parts.flat_map(|part| {
        let (word, mark) =
            part.split_at(part.trim_end_matches(|it: char| !it.is_alphanumeric()).len());
        [word, mark]
    });
    apart.filter(|token| !token.is_empty()).chain([""]).collect()
}

fn changed(line: &str, other: &str, random: &mut Rng) -> String {
    let (mut own, other) = (tokens(line), tokens(other));
    let (at, piece) = (random.usize(..own.len()), PIECES[random.usize(..PIECES.len())]);
    match random.u8(..16) {
        0 => own.truncate(at),
        1 => _ = own.splice(at..at, [own[at]; 3000]),
        2..6 => own.insert(at, piece),
        6..11 => own[at] = piece,
        _ => own[at] = other[random.usize(..other.len())],
    }
    own.concat()
}
