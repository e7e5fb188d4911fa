//! Rust's order of evaluation, where C has none or another.

use cuport::Result;
use cuport::prelude::*;

#[device]
fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

#[device]
fn digits(a: usize, b: usize, c: usize) -> usize {
    a * 100 + b * 10 + c
}

#[dual_test]
fn operands_go_from_left_to_right(stream: &Stream) -> Result<()> {
    agree!(stream, 0..3, |start: usize| -> [usize; 7] {
        let mut n = start;
        let sum = n * 100 + next(&mut n) * 10 + n;
        let call = digits(next(&mut n), n, next(&mut n));
        let pair = (n, {
            n += 5;
            n
        });
        let array = [n, next(&mut n), n];
        let skipped = n > 9 && next(&mut n) > 0 || next(&mut n) > 99;
        [sum, call, pair.0, pair.1, digits(array[0], array[1], array[2]), skipped as usize, n]
    });
    Ok(())
}

#[dual_test]
fn an_assignment_evaluates_its_right_side_first(stream: &Stream) -> Result<()> {
    agree!(stream, 0..2, |start: usize| -> [usize; 10] {
        let (mut n, mut cells) = (start, [0; 10]);
        cells[next(&mut n)] = next(&mut n) * 10;
        cells[next(&mut n)] += next(&mut n) * 100;
        cells[n] = {
            n += 1;
            7
        };
        cells[{
            n += 1;
            n
        }] = n;
        n += {
            n = 1;
            2
        };
        cells[0] = n;
        cells
    });
    Ok(())
}

#[dual_test]
fn a_generic_update_evaluates_its_left_side_first(stream: &Stream) -> Result<()> {
    #[device]
    fn update<T: Number>(start: usize) -> [T; 4] {
        let (mut n, mut cells) = (start, [T::ZERO; 4]);
        cells[next(&mut n)] += next(&mut n).cast::<T>();
        cells
    }
    agree!(stream, 0..2, update::<u32>: usize => [u32; 4]);
    Ok(())
}

#[dual_test]
fn a_value_is_read_before_it_is_overwritten(stream: &Stream) -> Result<()> {
    agree!(stream, [[1, 2], [5, 3]], |[x, y]: [u32; 2]| -> [u32; 7] {
        let (mut a, mut b) = (x, y);
        (a, b) = (b, a + b);
        let mut array = [a, b, 9];
        array = [array[2], array[0], array[1]];
        [array[0], _, array[2]] = [array[2], 0, array[0]];
        let mut pair = (a, b);
        pair = (pair.1, pair.0);
        let copy = array;
        array[1] = 77;
        let before = a;
        let alias = &mut a;
        *alias += 1;
        [array[0], array[2], copy[1], pair.0, pair.1, before, a]
    });
    Ok(())
}
