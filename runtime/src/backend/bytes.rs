//! Copying host bytes in ways that the standard library does not offer.

/// Copies bytes, and gives any uninitialised padding among them some fixed value.
///
/// # Safety
///
/// `from` has `to.len()` readable bytes.
pub unsafe fn copy_frozen(to: &mut [u8], from: *const u8) {
    let (start, len) = (to.as_mut_ptr(), to.len());
    // SAFETY: the caller vouches for the source. The compiler has to assume that the assembly,
    // which is empty, writes the destination, so afterwards all of that counts as initialised.
    unsafe {
        start.copy_from_nonoverlapping(from, len);
        std::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags));
    }
}

/// Copies bytes that will not be read soon, past the processor's caches where it can.
///
/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy_streaming(to: *mut u8, from: *const u8, bytes: usize) {
    const LINE: usize = 64;
    let head = to.align_offset(LINE).min(bytes);
    let body = if cfg!(target_arch = "x86_64") { (bytes - head) / LINE * LINE } else { 0 };
    // SAFETY: the three parts make up the caller's bytes, and the middle one is whole aligned lines.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        #[cfg(target_arch = "x86_64")]
        if body > 0 {
            std::arch::asm!(
                "2:",
                "prefetcht1 [{from} + {at} + 4096]",
                "movdqu {a}, [{from} + {at}]",
                "movdqu {b}, [{from} + {at} + 16]",
                "movntdq [{to} + {at}], {a}",
                "movntdq [{to} + {at} + 16], {b}",
                "add {at}, 32",
                "cmp {at}, {end}",
                "jb 2b",
                "sfence",
                from = in(reg) from, to = in(reg) to, at = inout(reg) head => _,
                end = in(reg) head + body, a = out(xmm_reg) _, b = out(xmm_reg) _,
                options(nostack),
            );
        }
        to.add(head + body).copy_from_nonoverlapping(from.add(head + body), bytes - head - body);
    }
}
