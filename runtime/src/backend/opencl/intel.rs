//! The variables without which Intel's runtime for CPUs, and its emulator, give wrong results.
//! One that the user has set stays.

use crate::os;

/// AMD's Zen 3 and Zen 4. Intel's own later processors are guessed from their features.
const LAST_KNOWN_FAMILY: u32 = 0x19;

/// Where an address in a private array is one of two, the vectoriser gives each work-item the other.
/// To be called before a context is made. An option that a release lacks would end the process.
pub fn restrain_vectoriser(driver: &str) {
    if driver.starts_with("2024.18.") {
        os::default_variable(c"CL_CONFIG_LLVM_OPTIONS=-vplan-enable-soa-phis=false");
    }
}

/// For a processor that they do not know, they compile for none in particular, but link the library
/// that fits its features. To be called before the drivers load.
pub fn name_processor() {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::__cpuid;
        #[allow(unused_unsafe, reason = "it is safe only in later releases of Rust")]
        // SAFETY: every x86-64 processor has these two leaves.
        let (maker, signature) = unsafe { (__cpuid(0), __cpuid(1).eax) };
        let maker = [maker.ebx, maker.edx, maker.ecx].map(u32::to_le_bytes);
        if !is_known(maker.as_flattened(), signature) {
            os::default_variable(match is_x86_feature_detected!("avx2") {
                true => c"CL_CONFIG_CPU_TARGET_ARCH=core-avx2",
                false => c"CL_CONFIG_CPU_TARGET_ARCH=corei7",
            });
        }
    }
}

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
fn is_known(maker: &[u8], signature: u32) -> bool {
    let family = match (signature >> 8) & 0xf {
        0xf => 0xf + ((signature >> 20) & 0xff),
        base => base,
    };
    maker == b"GenuineIntel" || maker == b"AuthenticAMD" && family <= LAST_KNOWN_FAMILY
}

#[test]
fn zen_5_is_unknown() {
    let (zen_4, zen_5, sapphire_rapids) = (0x00a1_0f11, 0x00b0_0f21, 0x0008_06f8);
    assert!(is_known(b"AuthenticAMD", zen_4) && is_known(b"GenuineIntel", sapphire_rapids));
    assert!(!is_known(b"AuthenticAMD", zen_5) && !is_known(b"HygonGenuine", 0x0090_0f01));
}
