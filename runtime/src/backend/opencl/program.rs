//! Building an OpenCL program, from its source or from the binary that an earlier run kept.

use std::ffi::CString;
use std::ptr::null_mut;

use cl3::OpenCl;
use cuport_compiler::Program;
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, get_program_build_data,
};

use super::ClContext;
use super::api::{Owned, call, create, query};
use crate::cache::Entry;
use crate::{Error, Result};

/// PoCL compiles a kernel a second time to give its binary, which for a long one takes far longer
/// than the cache ever saves. It keeps those in a cache of its own.
const MAX_POCL_SOURCE_BYTES: usize = 12 << 10;

pub(super) fn build(context: &ClContext, kernel: &str, program: &Program) -> Result<Owned> {
    let &ClContext { api, context: raw, device, traits, .. } = context;
    let finish = |unbuilt| {
        let unbuilt = Owned::new(api, unbuilt, OpenCl::clReleaseProgram);
        compile(context, kernel, program, &unbuilt).map(|()| unbuilt)
    };
    Entry::new(kernel, &[&traits.identity], program).load_or_build(
        |binary| {
            let (bytes, len) = (binary.as_ptr(), binary.len());
            // SAFETY: there is one binary, of that length, which this driver made for this device.
            finish(unsafe {
                create!(api.clCreateProgramWithBinary(
                    raw.0,
                    1,
                    &device.0,
                    &len,
                    &bytes,
                    null_mut()
                ))
            }?)
        },
        |is_wanted| {
            let (text, len) = (program.source.as_ptr().cast(), program.source.len());
            // SAFETY: there is one string, of that length.
            let unbuilt = unsafe { create!(api.clCreateProgramWithSource(raw.0, 1, &text, &len)) }?;
            let built = finish(unbuilt)?;
            let is_dear = traits.is_pocl && len > MAX_POCL_SOURCE_BYTES;
            let binary = (is_wanted && !is_dear).then(|| binary(context, &built)).flatten();
            Ok((built, binary))
        },
    )
}

fn compile(context: &ClContext, kernel: &str, program: &Program, unbuilt: &Owned) -> Result<()> {
    let &ClContext { api, device, .. } = context;
    let flags = CString::new(program.flags.join(" ")).unwrap_or_default();
    // SAFETY: the list holds the context's one device. Without a callback, the call blocks.
    let status = unsafe {
        call!(api.clBuildProgram(unbuilt.raw(), 1, &device.0, flags.as_ptr(), None, null_mut()))
    };
    status.map_err(|error| {
        let log = get_program_build_data(unbuilt.raw(), device.0, CL_PROGRAM_BUILD_LOG);
        let log = log.unwrap_or_default();
        let log =
            format!("{}\n{error}", String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']));
        Error::Build { kernel: kernel.into(), compiler: "the OpenCL driver".into(), log }
    })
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
