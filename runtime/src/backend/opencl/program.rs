//! Building an OpenCL program, from its source or from the binary that an earlier run kept.

use std::borrow::Cow;
use std::ffi::CString;
use std::ptr::null_mut;

use cl3::OpenCl;
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, get_program_build_data,
};

use super::ClContext;
use super::api::{Handle, Owned, call, create, query};
use crate::cache::Entry;
use crate::{Error, Result, os};

/// PoCL compiles a kernel a second time to give its binary, which for a long one takes far longer
/// than the cache ever saves. It keeps those in a cache of its own.
const MAX_POCL_SOURCE_BYTES: usize = 12 << 10;

/// `kernel` names the program in errors and in the profile.
pub(super) fn build(
    context: &ClContext,
    kernel: &str,
    source: &str,
    flags: &[String],
) -> Result<Owned> {
    let source = &*adapted(context, source);
    Entry::new(kernel, &[&context.traits.identity], source, flags).load_or_build(
        |binary| load(context, kernel, binary, flags),
        |is_wanted| {
            let built = compile(context, kernel, source, flags)?;
            let is_dear = context.traits.is_pocl && source.len() > MAX_POCL_SOURCE_BYTES;
            let binary = (is_wanted && !is_dear).then(|| binary(context, &built)).flatten();
            Ok((built, binary))
        },
    )
}

pub(super) fn load(
    context: &ClContext,
    kernel: &str,
    binary: &[u8],
    flags: &[String],
) -> Result<Owned> {
    let &ClContext { api, context: raw, device, .. } = context;
    let (bytes, len) = (binary.as_ptr(), binary.len());
    // SAFETY: there is one binary, of that length.
    let unbuilt = unsafe {
        create!(api.clCreateProgramWithBinary(raw.0, 1, &device.0, &len, &bytes, null_mut()))
    }?;
    finish(context, kernel, unbuilt, flags)
}

/// The binary of some source, if the driver gives one.
pub(super) fn compile_ahead(
    context: &ClContext,
    name: &str,
    source: &str,
) -> Result<Option<Vec<u8>>> {
    Ok(binary(context, &compile(context, name, &adapted(context, source), &[])?))
}

/// Intel's compiler for CPUs can lose a store to a private array that a vectorised loop then reads.
/// The emulator has that compiler too, and needs no speed, so a hint that a kernel is vector code
/// already stops all vectorising. Its source is
/// also a board's, which is why the emitter does not write this.
fn adapted<'a>(context: &ClContext, source: &'a str) -> Cow<'a, str> {
    if !context.traits.is_intel_on_cpu {
        return source.into();
    }
    let hint = |line: &str| match line.trim_start().split(' ').next() {
        Some("for" | "while") => "#pragma clang loop vectorize(disable)\n",
        Some("kernel") if context.traits.fpga.is_some() => {
            "__attribute__((vec_type_hint(float4)))\n"
        }
        _ => "",
    };
    source.split_inclusive('\n').flat_map(|line| [hint(line), line]).collect()
}

fn compile(context: &ClContext, kernel: &str, source: &str, flags: &[String]) -> Result<Owned> {
    let (api, text, len) = (context.api, source.as_ptr().cast(), source.len());
    // SAFETY: there is one string, of that length.
    let unbuilt =
        unsafe { create!(api.clCreateProgramWithSource(context.context.0, 1, &text, &len)) }?;
    // Drivers that are built on clang count their warnings on the program's standard error.
    finish(context, kernel, unbuilt, &[flags, &["-w".to_owned()]].concat())
}

fn finish(context: &ClContext, kernel: &str, unbuilt: Handle, flags: &[String]) -> Result<Owned> {
    let &ClContext { api, device, .. } = context;
    let unbuilt = Owned::new(api, unbuilt, OpenCl::clReleaseProgram);
    let flags = CString::new(flags.join(" ")).unwrap_or_default();
    // SAFETY: the list holds the context's one device. Without a callback, the call blocks.
    let status = os::keeping_random_state(|| unsafe {
        call!(api.clBuildProgram(unbuilt.raw(), 1, &device.0, flags.as_ptr(), None, null_mut()))
    });
    status.map_err(|error| {
        let log = get_program_build_data(unbuilt.raw(), device.0, CL_PROGRAM_BUILD_LOG);
        let log = log.unwrap_or_default();
        let log =
            format!("{}\n{error}", String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']));
        Error::Build { kernel: kernel.into(), compiler: "the OpenCL driver".into(), log }
    })?;
    Ok(unbuilt)
}

fn binary(context: &ClContext, built: &Owned) -> Option<Vec<u8>> {
    let (api, built) = (context.api, built.raw());
    // SAFETY: the program has one device, so each list has one entry, and the buffer has its size.
    unsafe {
        let len = query!(usize, api.clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES)).ok()?;
        let mut bytes = vec![0u8; len];
        let mut list = [bytes.as_mut_ptr()];
        let (size, list) = (size_of_val(&list), list.as_mut_ptr().cast());
        call!(api.clGetProgramInfo(built, CL_PROGRAM_BINARIES, size, list, null_mut())).ok()?;
        // PoCL aborts on a binary without bitcode, which it gives if its own cache is being written.
        let is_whole = !context.traits.is_pocl || bytes.windows(4).any(|it| it == b"BC\xc0\xde");
        (len > 0 && is_whole).then_some(bytes)
    }
}
