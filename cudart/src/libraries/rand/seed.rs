//! The first states of a generator's lanes, which are those that `curand_init` gives its subsequences.

use super::draw::{MRG, State, XORWOW, XORWOW_INCREMENT};
use super::jump::{Jump, MODULI, Shifts, Terms};

/// The states of so many lanes, once they have given `items` in turn.
pub fn states(engine: u32, seed: u64, lanes: usize, items: u64) -> Vec<State> {
    let (low, high) = (seed as u32, (seed >> 32) as u32);
    let (rounds, ahead) = (items / lanes as u64, (items % lanes as u64) as usize);
    let drawn = |lane: usize| rounds + u64::from(lane < ahead);
    match engine {
        XORWOW => {
            let p = (low ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
            let q = (high ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
            let [a, c, e] = [(123_456_789, p), (521_288_629, q), (5_783_321, p)]
                .map(|(x, y)| y.wrapping_add(x));
            let first = [a, 362_436_069 ^ p, c, 88_675_123 ^ q, e];
            let state = |([a, b, c, d, e], lane): ([u32; 5], usize)| {
                let added = XORWOW_INCREMENT.wrapping_mul(drawn(lane) as u32);
                [a, b, c, d, e, p.wrapping_add(q).wrapping_add(6_615_241).wrapping_add(added)]
            };
            spread(first, 67, rounds, ahead, Shifts::apply).zip(0..lanes).map(state).collect()
        }
        MRG => {
            let [p, q] = if seed == 0 { [1; 2] } else { [low ^ 0x5555_5555, high ^ 0xaaaa_aaaa] };
            let half =
                |at: usize, words: [u32; 3]| words.map(|it| u64::from(it) * 12345 % MODULI[at]);
            let all =
                spread([half(0, [p, q, p]), half(1, [q, p, q])], 76, rounds, ahead, Terms::apply);
            all.take(lanes)
                .map(|halves| std::array::from_fn(|at| halves[at / 3][at % 3] as u32))
                .collect()
        }
        _ => {
            let state =
                |lane| [drawn(lane) as u32, (drawn(lane) >> 32) as u32, lane as u32, 0, low, high];
            (0..lanes).map(state).collect()
        }
    }
}

/// States that are `2^power` steps apart, after so many steps, and one more for the first few.
fn spread<J: Jump, S: Copy>(
    first: S,
    power: u32,
    rounds: u64,
    ahead: usize,
    apply: fn(J, S) -> S,
) -> impl Iterator<Item = S> {
    let (first, apart) =
        (apply(J::STEP.repeated(rounds.into()), first), J::STEP.repeated(1 << power));
    let all = std::iter::successors(Some(first), move |&state| Some(apply(apart, state)));
    all.enumerate()
        .map(move |(lane, state)| if lane < ahead { apply(J::STEP, state) } else { state })
}
