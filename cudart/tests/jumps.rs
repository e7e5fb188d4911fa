//! The tables by which `curand_kernel.h` skips ahead are what the library's own algebra gives.

#[path = "../src/libraries/rand/jump.rs"]
mod jump;

use jump::{Jump, Shifts, Terms};

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../port/include/cuport/random_jumps.h");

fn header() -> String {
    let mut text = "\
// The remainders of powers of x by the characteristic polynomials of cuRAND's generators. This file is
// generated, by `INSTA_UPDATE=always cargo test -p cuport-cudart --test jumps`.
#pragma once
#pragma GCC system_header
#include \"base.h\"

// For 2^76 and 2^127 steps of MRG32k3a.
"
    .to_owned();
    for power in [76, 127] {
        let numbers =
            Terms::STEP.repeated(1 << power).0.concat().into_iter().map(|it| format!("{it}u"));
        text += &format!("#define __CUPORT_MRG_{power} {}\n", Vec::from_iter(numbers).join(", "));
    }
    text += "
namespace __cuport {

// For XORWOW: the digits 1 to 15 at each of 16 hexadecimal places of a count of steps, and then the same
// for a count of subsequences, which are 2^67 steps long.
__CUPORT_HD_FUNCTION unsigned xorwow_remainder(unsigned jump, unsigned word) {
    static const unsigned words[2 * 16 * 15 * 5] = {
";
    let mut words = Vec::new();
    for unit in [1, 1 << 67] {
        let mut place = Shifts::STEP.repeated(unit);
        for _ in 0..16 {
            words.extend(
                (1..16).flat_map(|digit| place.repeated(digit).0).map(|it| format!("{it:#x},")),
            );
            place = place.repeated(16);
        }
    }
    words.chunks(10).for_each(|line| text += &format!("{}\n", line.concat()));
    text + "    };\n    return words[jump * 5 + word];\n}\n\n} // namespace __cuport\n"
}

#[test]
fn the_tables_are_current() {
    let text = header();
    if std::env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always") {
        std::fs::write(HEADER, &text).unwrap();
    }
    assert!(std::fs::read_to_string(HEADER).is_ok_and(|old| old == text), "{HEADER} is stale");
}

#[test]
fn a_jump_is_so_many_steps() {
    let (words, terms) = ([9, 8, 7, 6, 5], [[1, 2, 3], [4, 5, 6]]);
    let stepped = (0..1000).fold(words, |state, _| Shifts::STEP.apply(state));
    assert_eq!(Shifts::STEP.repeated(1000).apply(words), stepped);
    let stepped = (0..1000).fold(terms, |state, _| Terms::STEP.apply(state));
    assert_eq!(Terms::STEP.repeated(1000).apply(terms), stepped);
}
