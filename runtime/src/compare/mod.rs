//! Comparing the results of two devices, for `cuport diff` and for tests.

mod order;
mod tolerance;

use std::cell::LazyCell;

use cuport_compiler::ir::{Scalar, Type};

pub use order::Order;
use tolerance::Floats;
pub use tolerance::Tolerance;

use crate::backend::word_of;

/// How many elements tell what is typical.
const SAMPLES: usize = 1024;

/// The type of what some bytes hold.
pub struct Elements {
    /// It is absent where that is unknown. Words then agree if they do as either kind of float.
    ty: Option<Type>,
    size: usize,
    /// The offset of each scalar, and its type unless it is in a union.
    leaves: Vec<(usize, Option<Scalar>)>,
}

/// How two lists of elements differ.
#[derive(Default)]
pub struct Verdict {
    /// The first element that differs.
    pub first: Option<Difference>,
    /// How many do.
    pub count: u64,
    /// How many more differ only by what the order of atomics may bring about.
    pub excused: u64,
    /// How many more differ within the tolerance.
    pub close: u64,
}

/// One element of two lists.
pub struct Difference {
    /// Its position.
    pub element: usize,
    /// The way to the part of it that differs, as in `.velocity[2]`.
    pub field: String,
    /// That part on each side.
    pub values: [String; 2],
    /// The steps between them, if they are finite floats.
    pub ulps: Option<u64>,
}

fn add_leaves(ty: &Type, start: usize, leaves: &mut Vec<(usize, Option<Scalar>)>) {
    match ty {
        Type::Scalar(scalar) => leaves.push((start, Some(*scalar))),
        Type::Struct(record) if record.is_union => {
            let size = record.size as usize;
            leaves.extend((0..size / 4).map(|word| (start + 4 * word, None)));
            leaves.extend((size / 4 * 4..size).map(|byte| (start + byte, Some(Scalar::U8))));
        }
        _ => ty.members().for_each(|(ty, offset)| add_leaves(&ty, start + offset as usize, leaves)),
    }
}

fn path(ty: &Type, offset: u64) -> String {
    let mut members = ty.members().enumerate();
    let found = members.find(|(_, (ty, start))| (*start..start + ty.size()).contains(&offset));
    let Some((at, (member, start))) = found else { return String::new() };
    let step = match ty {
        Type::Struct(record) if record.is_union => return String::new(),
        Type::Struct(record) => format!(".{}", record.fields[at].name),
        Type::Vector(..) => format!(".{}", Type::LANES[at]),
        _ => format!("[{at}]"),
    };
    step + &path(&member, offset - start)
}

fn show(ty: Option<Scalar>, bits: u64) -> String {
    match ty {
        None => format!("{bits:#010x}"),
        Some(Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
        Some(ty) if ty.is_float() => format!("{:?}", tolerance::value(ty, bits) as f32),
        Some(ty) => ty.integer(bits).to_string(),
    }
}

impl Elements {
    /// Elements of a type, or words if that is unknown.
    pub fn of(ty: Option<&Type>) -> Self {
        let (ty, mut leaves) = (ty.filter(|ty| ty.size() > 0).cloned(), Vec::new());
        match &ty {
            Some(ty) => add_leaves(ty, 0, &mut leaves),
            None => leaves.push((0, None)),
        }
        Self { size: ty.as_ref().map_or(4, |ty| ty.size() as usize), ty, leaves }
    }

    /// The bytes of one.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The sizes of the finite floats in every so many elements.
    fn magnitudes<'a>(&'a self, bytes: &'a [u8], step: usize) -> impl Iterator<Item = f64> + 'a {
        let floats = |element: &'a [u8]| {
            self.leaves.iter().filter_map(move |&(at, ty)| {
                let ty = ty.filter(|ty| ty.is_float())?;
                Some(tolerance::value(ty, word_of(&element[at..][..ty.size() as usize])).abs())
            })
        };
        bytes.chunks_exact(self.size).step_by(step).flat_map(floats).filter(|it| it.is_finite())
    }

    /// The size of the largest finite float.
    pub fn largest(&self, bytes: &[u8]) -> f64 {
        self.magnitudes(bytes, 1).fold(0.0, f64::max)
    }

    fn median(&self, bytes: &[u8]) -> f64 {
        let step = (bytes.len() / self.size / SAMPLES) | 1;
        let mut sizes: Vec<_> = self.magnitudes(bytes, step).filter(|&size| size > 0.0).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }

    /// Compares two lists of one length.
    pub fn compare(&self, sides: [&[u8]; 2], tolerance: &Tolerance, order: &Order) -> Verdict {
        let (typical, mut verdict) = (LazyCell::new(|| self.median(sides[0])), Verdict::default());
        let bits =
            |at: usize, len: usize| sides.map(|side| word_of(&side[at..side.len().min(at + len)]));
        let pairs = sides[0].chunks(self.size).zip(sides[1].chunks(self.size));
        for (element, (own, _)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            let (mut is_excused, mut is_close) = (false, false);
            let wrong = self.leaves.iter().filter(|(offset, _)| *offset < own.len()).find(
                |&&(offset, ty)| {
                    let at = element * self.size + offset;
                    let pair = bits(at, ty.map_or(4, |ty| ty.size() as usize));
                    let readings = match ty {
                        _ if pair[0] == pair[1] => return false,
                        Some(ty) if ty.is_float() => vec![Floats(ty, pair)],
                        Some(_) => return true,
                        // Small integers would pass for denormals, and negative ones for NaNs.
                        None => {
                            [Floats(Scalar::F32, pair), Floats(Scalar::F64, bits(at / 8 * 8, 8))]
                                .into_iter()
                                .filter(|it| {
                                    it.values().iter().all(|it| (1e-30..1e30).contains(&it.abs()))
                                })
                                .collect()
                        }
                    };
                    if readings.iter().any(|&pair| tolerance.allows(pair, || *typical)) {
                        is_close = true;
                        return false;
                    }
                    let is_allowed = readings.iter().any(|&pair| order.allows(pair));
                    is_excused |= is_allowed;
                    !is_allowed
                },
            );
            let Some(&(offset, ty)) = wrong else {
                verdict.excused += u64::from(is_excused);
                verdict.close += u64::from(is_close && !is_excused);
                continue;
            };
            verdict.count += 1;
            verdict.first.get_or_insert_with(|| {
                let pair =
                    bits(element * self.size + offset, ty.map_or(4, |ty| ty.size() as usize));
                let floats = ty.filter(|ty| ty.is_float()).map(|ty| Floats(ty, pair));
                Difference {
                    element,
                    field: self.ty.as_ref().map_or(String::new(), |ty| path(ty, offset as u64)),
                    values: pair.map(|bits| show(ty, bits)),
                    ulps: floats
                        .filter(|it| it.values().iter().all(|it| it.is_finite()))
                        .map(Floats::ulps),
                }
            });
        }
        if verdict.count > 0 && order.places && self.sorted(sides[0]) == self.sorted(sides[1]) {
            return Verdict { excused: verdict.count + verdict.excused, ..Verdict::default() };
        }
        verdict
    }

    fn sorted<'a>(&self, bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut elements: Vec<_> = bytes.chunks(self.size).collect();
        elements.sort_unstable();
        elements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(a: &[f32], b: &[f32], tolerance: Tolerance, order: Order) -> Verdict {
        let [a, b] = [a, b].map(|all| Vec::from_iter(all.iter().flat_map(|it| it.to_le_bytes())));
        Elements::of(Some(&Scalar::F32.into())).compare([&a, &b], &tolerance, &order)
    }

    fn agree(a: f32, b: f32, tolerance: Tolerance) -> bool {
        compare(&[a], &[b], tolerance, Order::default()).count == 0
    }

    #[test]
    fn each_allowance_has_an_edge() {
        let (exact, next) = (Tolerance::EXACT, |steps| f32::from_bits(1f32.to_bits() + steps));
        assert!(!agree(1.0, next(1), exact));
        assert!(agree(1.0, next(3), exact.ulps(3)) && !agree(1.0, next(4), exact.ulps(3)));
        assert!(agree(f32::from_bits(1), -f32::from_bits(1), exact.ulps(2)));
        assert!(
            agree(100.0, 101.0, exact.relative(0.01)) && !agree(100.0, 102.0, exact.relative(0.01))
        );
        assert!(agree(0.0, 0.5, exact.absolute(0.5)) && !agree(0.0, 0.6, exact.absolute(0.5)));
        assert!(
            agree(1.0, next(256), Tolerance::ROUNDING)
                && !agree(1.0, next(258), Tolerance::ROUNDING)
        );
    }

    #[test]
    fn special_values_agree_only_with_their_like() {
        let wide = Tolerance::ROUNDING.ulps(u64::MAX).absolute(f64::INFINITY);
        assert!(agree(f32::NAN, -f32::NAN, Tolerance::EXACT) && agree(0.0, -0.0, Tolerance::EXACT));
        assert!(!agree(f32::NAN, 1.0, wide) && !agree(f32::INFINITY, f32::MAX, wide));
        assert!(!agree(f32::INFINITY, f32::NEG_INFINITY, wide));
    }

    #[test]
    fn rounding_is_judged_by_typical_values_and_not_by_the_largest() {
        let count = |small| {
            let (a, b) = ([8.0, 9.0, f32::MAX, 1e-7], [8.0, 9.0, f32::MAX, small]);
            compare(&a, &b, Tolerance::ROUNDING, Order::default()).count
        };
        assert_eq!((count(-1e-5), count(1e-2)), (0, 1));
    }

    #[test]
    fn atomics_excuse_another_order_and_nothing_more() {
        let sums = Order { sums: true, terms: 1 << 16, scale: 1.0, ..Order::default() };
        let verdict = compare(&[1000.0, 0.0, 7.0], &[1000.1, 0.001, 8.0], Tolerance::EXACT, sums);
        assert_eq!((verdict.excused, verdict.count, verdict.first.unwrap().element), (2, 1, 2));
        let places = Order { places: true, ..Order::default() };
        assert_eq!(compare(&[1.0, 2.0], &[2.0, 1.0], Tolerance::EXACT, places).excused, 2);
        assert_eq!(compare(&[1.0, 2.0], &[2.0, 2.0], Tolerance::EXACT, places).count, 1);
    }

    #[test]
    fn structs_name_the_field_and_leave_padding_out() {
        let fields = [("tag", Scalar::U8.into()), ("at", Type::from(Scalar::I32).array(2))];
        let ty = Type::record("Node".into(), fields.map(|(name, ty)| (name.to_owned(), ty)));
        let (a, mut b) = ([0u8; 24], [0u8; 24]);
        (b[1], b[20]) = (9, 5);
        let verdict =
            Elements::of(Some(&ty)).compare([&a, &b], &Tolerance::EXACT, &Order::default());
        let Difference { element, field, values, .. } = verdict.first.unwrap();
        assert_eq!(
            (verdict.count, element, &*field, values),
            (1, 1, ".at[1]", ["0".into(), "5".into()])
        );
    }

    #[test]
    fn untyped_words_pass_as_floats_but_not_as_small_integers() {
        let count = |a: u32, b: u32| {
            let sides = [&a.to_le_bytes()[..], &b.to_le_bytes()];
            Elements::of(None).compare(sides, &Tolerance::ROUNDING, &Order::default()).count
        };
        assert_eq!([count(0x3f80_0000, 0x3f80_0001), count(1000, 1001), count(!0, !1)], [0, 1, 1]);
    }
}
