//! What source is written for.

use serde::{Deserialize, Serialize};

/// The language to emit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// CUDA C++ for `sm_70` and later, with no headers.
    Cuda,
    /// OpenCL C 1.2, plus what the device offers.
    OpenCl(Capabilities),
}

/// What an OpenCL device offers beyond OpenCL C 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Capabilities {
    /// How lanes of a warp exchange values.
    pub warps: Warps,
    /// `cl_khr_fp64`.
    pub fp64: bool,
    /// `cl_khr_int64_base_atomics`.
    pub int64_atomics: bool,
    /// `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT` in single precision.
    pub correct_rounding: bool,
    /// A barrier may stand where a whole block skips it, as OpenCL allows. PoCL miscompiles that:
    /// it adds barriers of its own, and some land in branches that only part of the block takes.
    pub conditional_barriers: bool,
    /// A pointer may become an integer and then a pointer again. Intel's compiler takes the new one
    /// to point elsewhere, unless the old one has been stored where it cannot follow.
    pub follows_addresses: bool,
    /// A volatile access to a word is atomic, as on all hardware. OpenCL 1.2 does not promise it, and
    /// Oclgrind holds a program to that.
    pub atomic_volatile: bool,
    /// Present for an FPGA, whose source comes from [`crate::fpga::Design`].
    pub fpga: Option<ChannelNames>,
}

/// How an FPGA's compiler spells channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChannelNames {
    /// `cl_intel_channels`.
    #[default]
    Intel,
    /// `cl_altera_channels`, as before release 17.
    Altera,
}

impl Capabilities {
    /// For source that goes to an unknown device: it names an extension only if the kernel needs it.
    pub const PORTABLE: Self = Self {
        warps: Warps::LocalMemory,
        fp64: true,
        int64_atomics: true,
        correct_rounding: true,
        conditional_barriers: true,
        follows_addresses: true,
        atomic_volatile: true,
        fpga: None,
    };

    /// What every FPGA and the emulator offer.
    pub const fn fpga(names: ChannelNames) -> Self {
        Self {
            int64_atomics: false,
            correct_rounding: false,
            follows_addresses: false,
            fpga: Some(names),
            ..Self::PORTABLE
        }
    }
}

/// How 32-wide warps are provided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Warps {
    /// NVIDIA's own instructions, on compute capability 7.0 and later.
    InlinePtx,
    /// `cl_intel_subgroups`, with 32 among the sizes of `cl_intel_required_subgroup_size`.
    SubGroups,
    /// Local memory and barriers.
    LocalMemory,
}

impl Dialect {
    /// Its names for channels, if it is for an FPGA.
    pub fn fpga(self) -> Option<ChannelNames> {
        match self {
            Self::Cuda => None,
            Self::OpenCl(capabilities) => capabilities.fpga,
        }
    }

    /// How this dialect provides warps.
    pub fn warps(self) -> Warps {
        match self {
            Self::Cuda => Warps::InlinePtx,
            Self::OpenCl(capabilities) => capabilities.warps,
        }
    }
}

/// Which variant of a kernel to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Keep bounds checks, division checks and assertions.
    pub checked: bool,
    /// Memory that the kernel writes may overlap that of another argument.
    pub aliased: bool,
}
