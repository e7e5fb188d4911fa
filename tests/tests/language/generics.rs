//! Type and const parameters, traits, and helpers in other modules and crates.

use cuport::Result;
use cuport::prelude::*;

mod helpers {
    pub mod inner {
        #[cuport::device]
        pub fn twice<T: cuport::Number>(value: T) -> T {
            value + value
        }
    }

    /// It has the name of the other, and another meaning.
    #[cuport::device]
    pub fn twice(value: u32) -> u32 {
        self::inner::twice(value) + 1000
    }
}

#[dual_test]
fn helpers_are_found_as_rustc_finds_them(stream: &Stream) -> Result<()> {
    use helpers::inner::twice as doubled;
    agree!(stream, 0..200, |a: u8| -> [f32; 5] {
        #[device]
        fn nested(a: u8) -> f32 {
            a as f32 + 0.25
        }
        let (own, foreign) =
            (helpers::twice(a as u32), cuport_tests::polynomial(a as f32, [1.0, 0.5, 2.0]));
        [doubled(a) as f32, doubled::<f32>(a.into()), own as f32, nested(a), foreign]
    });
    Ok(())
}

#[dual_test]
fn a_kernel_from_another_crate_launches(stream: &Stream) -> Result<()> {
    let mut values = stream.upload(&[1i64, 2, 3])?;
    cuport_tests::evaluate::launch(stream, Grid::cover(3), [5, 0, 1], &mut values)?;
    assert_eq!(stream.download(&values)?, [6, 9, 14]);
    Ok(())
}

#[device]
trait Fold {
    const START: i32;
    fn combine(&self, a: i32, b: i32) -> i32;

    fn fold(&self, values: &[i32]) -> i32 {
        let mut result = Self::START;
        for i in 0..values.len() {
            result = self.combine(result, values[i]);
        }
        result
    }
}

#[derive(Clone, Copy, DeviceStruct)]
struct Greatest;

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Horner<T: Integer> {
    base: T,
}

#[device]
impl Fold for Greatest {
    const START: i32 = i32::MIN;
    fn combine(&self, a: i32, b: i32) -> i32 {
        a.max(b)
    }
}

#[device]
impl<T: Integer> Fold for Horner<T> {
    const START: i32 = 0;
    fn combine(&self, a: i32, b: i32) -> i32 {
        a * (self.base << 1).cast::<i32>() + b
    }
}

#[dual_test]
fn a_trait_chooses_the_operation(stream: &Stream) -> Result<()> {
    #[kernel]
    fn fold<F: Fold>(operation: F, values: &[i32], result: &mut [i32]) {
        result[0] = operation.fold(values);
        result[1] = F::combine(&operation, 1, 2);
    }

    let (values, mut result) = (stream.upload(&[4, 9, 2])?, stream.zeros(2)?);
    fold::launch(stream, Grid::new(1, 1), Greatest, &values, &mut result)?;
    assert_eq!(stream.download(&result)?, [9, 2]);
    fold::launch(stream, Grid::new(1, 1), Horner { base: 5u8 }, &values, &mut result)?;
    assert_eq!(stream.download(&result)?, [492, 12]);
    Ok(())
}

#[dual_test]
fn each_instance_is_its_own_kernel(stream: &Stream) -> Result<()> {
    #[kernel]
    fn constant<T: Number, const N: i32, const NEGATE: bool>(out: &mut [T]) {
        out[0] = if NEGATE { T::ZERO - N.cast() } else { N.cast() };
    }

    let (mut whole, mut real) = (stream.zeros::<i16>(2)?, stream.zeros::<f64>(1)?);
    constant::launch::<_, -3, false>(stream, Grid::new(1, 1), whole.view_mut(..1)?)?;
    constant::launch::<_, -3, true>(stream, Grid::new(1, 1), whole.view_mut(1..)?)?;
    constant::launch::<_, 8, true>(stream, Grid::new(1, 1), &mut real)?;
    assert_eq!((stream.download(&whole)?, stream.download(&real)?), (vec![-3, 3], vec![-8.0]));
    Ok(())
}

#[test]
fn a_plain_function_never_runs_as_the_device_function_that_it_hides() {
    fn thread_rank() -> usize {
        7
    }

    #[kernel]
    fn hidden(out: &mut [usize]) {
        out[0] = thread_rank();
    }

    let error = hidden::source(Target::Cuda).unwrap_err().to_string();
    assert!(error.contains("thread_rank` is not a device function"), "{error}");
}

#[test]
fn recursion_is_refused() {
    #[device]
    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    #[kernel]
    fn recursive(out: &mut [u32]) {
        out[0] = factorial(out[0]);
    }

    let error = recursive::source(Target::OpenCl).unwrap_err().to_string();
    assert!(error.contains("generics.rs") && error.contains("`factorial` is recursive"), "{error}");
}
