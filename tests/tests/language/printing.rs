//! `print!` and `println!`.

use cuport::Result;
use cuport::prelude::*;

#[dual_test]
fn a_kernel_prints_as_rust_does(stream: &Stream) -> Result<()> {
    macro_rules! both {
        ($a:ident, $x:ident, $($format:literal $(, $arg:expr)*;)*) => {{
            #[kernel]
            fn show($a: i32, $x: f32) {
                $(println!($format $(, $arg)*);)*
            }
            let ($a, $x) = (-42i32, 0.1f32);
            show::launch(stream, Grid::new(1, 1), $a, $x)?;
            [$(format!($format $(, $arg)*) + "\n"),*].concat()
        }};
    }

    let expected = both! {
        a, x,
        "plain %d %s \"quoted\" \\ {{}} é";
        "{} {a} {0:?} {1}", a, a < 0;
        "{a:5}|{a:<5}|{a:*^7}|{a:05}|{:+}|{a:#x}|{:08b}|{:o}", -a, a as u8, a as i8;
        "{x} {x:?} {x:.3} {x:10.2e} {} {} {:?}", x as f64, f32::NAN, 1e30 * x;
        "{} {}", u64::MAX, i64::MIN;
    };
    let mut text = String::new();
    stream.synchronize_into(&mut text)?;
    assert_eq!(text, expected);
    Ok(())
}

#[dual_test]
fn each_thread_prints_whole_lines(stream: &Stream) -> Result<()> {
    #[kernel]
    fn greet() {
        let i = global_idx().x;
        if i % 3 == 0 {
            print!("thread {i} of {}\n", grid_dim().x * block_dim().x);
        }
    }

    greet::launch(stream, Grid::new(3, 50))?;
    let mut text = String::new();
    stream.synchronize_into(&mut text)?;
    let mut lines: Vec<&str> = text.lines().collect();
    let mut expected: Vec<String> =
        (0..150).step_by(3).map(|i| format!("thread {i} of 150")).collect();
    lines.sort();
    expected.sort();
    assert_eq!(lines, expected);
    Ok(())
}
