//! cuBLAS. `handle`, `vectors` and `matrices` export its functions, and the rest does their work.

mod array;
mod combine;
mod element;
mod fold;
mod givens;
mod handle;
mod matrices;
mod product;
mod vectors;

use std::fmt::Display;

use array::Operand;
use element::{Format, Value};

use super::{Turn, is_devices};
use crate::process;
use crate::status::{self, Status};

/// A `cublasStatus_t` other than success.
#[derive(Clone, Copy)]
enum Fault {
    NotInitialized = 1,
    AllocFailed = 3,
    InvalidValue = 7,
    MappingError = 11,
    ExecutionFailed = 13,
    Internal = 14,
    NotSupported = 15,
}

type Result<T = ()> = std::result::Result<T, Fault>;

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        if status == Status::MemoryAllocation { Self::AllocFailed } else { Self::ExecutionFailed }
    }
}

/// Exports functions whose first parameter is a handle. Each name has a format, and each body gets the
/// [`Call`] in the handle's place. Their callers keep cuBLAS's rules for them.
macro_rules! routines {
    ($([$($name:ident $format:ident),+] $parameters:tt $body:block)*) => {
        $($(routines!(@one $name $format $parameters $body);)+)*
    };
    (@one $name:ident $format:ident ($call:ident, $($arg:ident: $ty:ty),* $(,)?) $body:block) => {
        exports! {
            fn $name(handle: usize, $($arg: $ty),*) {
                let $call = &Call::begin(stringify!($name), handle, Format::$format)?;
                $body
            }
        }
    };
}
use routines;

/// One call of a routine, with its handle's settings.
#[derive(Clone, Copy)]
struct Call {
    function: &'static str,
    /// That of the routine's elements, unless its arguments name another.
    format: Format,
    stream: usize,
    /// Whether the pointer mode is the device's.
    has_device_scalars: bool,
}

/// A scalar argument. The host's is read during the call, and the device's in the stream's order.
#[derive(Clone, Copy)]
enum Factor {
    Known(Value),
    At(Operand),
}

impl Factor {
    fn get(&self, turn: &Turn<'_>) -> status::Result<Value> {
        match self {
            Self::Known(value) => Ok(*value),
            Self::At(place) => {
                Ok(place.format.decode(&turn.read(&place.reach(turn, false)?.span)?))
            }
        }
    }
}

impl Call {
    fn begin(function: &'static str, handle: usize, format: Format) -> Result<Self> {
        let function = function.trim_end_matches("_v2");
        let settings = handle::settings(handle).inspect_err(|_| {
            process::warn(format_args!("in {function}, the handle is not one from cublasCreate"));
        })?;
        let settings = settings.lock();
        let (stream, has_device_scalars) = (settings.stream, settings.pointer_mode != 0);
        Ok(Self { function, format, stream, has_device_scalars })
    }

    /// Refuses what cuBLAS refuses too. Many programs do not look at the status, so it says why.
    fn refuse(&self, fault: Fault, cause: impl Display) -> Fault {
        process::warn(format_args!("in {}, {cause}", self.function));
        fault
    }

    fn at_least(&self, name: &str, value: i32, least: i32) -> Result<usize> {
        let cause = format_args!("`{name}` is {value}, and has to be at least {least}");
        if value < least {
            Err(self.refuse(Fault::InvalidValue, cause))
        } else {
            Ok(value as usize)
        }
    }

    /// Whether a scalar or a result is the device's.
    fn is_on_device(&self, name: &str, address: usize) -> Result<bool> {
        if address == 0 {
            return Err(self.refuse(Fault::InvalidValue, format_args!("`{name}` is null")));
        }
        Ok(self.has_device_scalars || is_devices(address))
    }

    fn factor(&self, name: &'static str, address: usize, format: Format) -> Result<Factor> {
        if self.is_on_device(name, address)? {
            return Ok(Factor::At(Operand::vector(name, address, format, 1, 1)));
        }
        // SAFETY: cuBLAS's rules for the call.
        let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, format.bytes()) };
        Ok(Factor::Known(format.decode(bytes)))
    }

    fn vector(&self, name: &'static str, address: usize, len: i32, step: i32) -> Operand {
        Operand::vector(name, address, self.format, len, step)
    }

    fn enqueue(
        &self,
        work: impl Fn(&Turn<'_>) -> status::Result + Send + Sync + 'static,
    ) -> Result {
        Ok(super::enqueue(self.function, self.stream, work)?)
    }

    /// The same call for the elements that its `cudaDataType`s name, if `fits` takes those.
    fn typed<const N: usize>(
        &self,
        numbers: [i32; N],
        fits: impl Fn([Format; N]) -> bool,
    ) -> Result<(Self, [Format; N])> {
        let formats: Vec<_> = numbers.into_iter().filter_map(Format::from_number).collect();
        let formats = <[Format; N]>::try_from(formats).ok().filter(|&formats| fits(formats));
        let cause = format_args!("the data types {numbers:?} are not supported together");
        let formats = formats.ok_or_else(|| self.refuse(Fault::NotSupported, cause))?;
        Ok((Self { format: formats[0], ..*self }, formats))
    }
}
