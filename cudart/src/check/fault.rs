//! Explains the fault of a host that reaches through a device pointer.

use std::ffi::{c_int, c_void};

use cuport::__raw::Trace;
use cuport::__raw::check::{self, Kind};

use crate::{abi, process};

pub fn watch() {
    // SAFETY: all zeros are a `sigaction`, and the handler has the form that the flag states.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = explain as extern "C" fn(_, _, _) as usize;
        // Any other fault comes again when the handler returns, and then ends the process.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESETHAND;
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut old);
        if old.sa_sigaction == libc::SIG_DFL {
            libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
        }
    }
}

fn instruction(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc as usize;
}

/// It takes locks and allocates, which is sound enough for a fault in the program's own code. The
/// alarm ends the process if one of those locks is held.
extern "C" fn explain(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes both.
    let (address, instruction) = unsafe {
        libc::alarm(30);
        ((*info).si_addr() as usize, instruction(&*context.cast()))
    };
    abi::shield(|| {
        let Some((label, _)) = super::label_at(address) else { return Ok(()) };
        let kind = match crate::memory::map().near(address) {
            Some(region) if region.is_host() => Kind::OutOfRange,
            _ if label.is_freed() => Kind::UseAfterFree,
            _ => Kind::HostDereference,
        };
        let trace = Trace::interrupted(instruction);
        check::report(&super::on_host(kind, "reads or writes it", &trace, address));
        process::end(1)
    });
}
