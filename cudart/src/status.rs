//! CUDA's error codes.

use std::ffi::CStr;

/// A `cudaError_t`. The driver API gives the same numbers to the errors that the two share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

pub type Result<T = ()> = std::result::Result<T, Status>;

/// Fails with `InvalidValue` unless a condition holds.
pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Status::InvalidValue) }
}

const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(string) => string,
        Err(_) => panic!("the text ends with its only zero"),
    }
}

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        #[allow(non_upper_case_globals, dead_code, reason = "they are CUDA's, and all have a text")]
        impl Status {
            pub const Success: Self = Self(0);
            $(pub const $name: Self = Self($code);)*

            /// Its name in C, and what it means.
            pub fn describe(self) -> Option<(&'static CStr, &'static CStr)> {
                Some(match self.0 {
                    0 => (c"cudaSuccess", c"no error"),
                    $($code => {
                        (const { c_string(concat!("cudaError", stringify!($name), "\0")) }, $text)
                    })*
                    _ => return None,
                })
            }
        }
    };
}

impl Status {
    /// Whether every later call on the device fails with it too, until the device is reset.
    pub fn is_sticky(self) -> bool {
        matches!(self, Self::Assert | Self::IllegalAddress | Self::LaunchFailure)
    }
}

errors! {
    InvalidValue = 1, c"invalid argument";
    MemoryAllocation = 2, c"out of memory";
    InitializationError = 3, c"initialization error";
    CudartUnloading = 4, c"the runtime is shutting down";
    ProfilerDisabled = 5, c"profiling is disabled";
    ProfilerNotInitialized = 6, c"the profiler is not initialized";
    ProfilerAlreadyStarted = 7, c"the profiler has already started";
    ProfilerAlreadyStopped = 8, c"the profiler has already stopped";
    InvalidConfiguration = 9, c"invalid configuration argument";
    InvalidPitchValue = 12, c"invalid pitch argument";
    InvalidSymbol = 13, c"invalid device symbol";
    InvalidHostPointer = 16, c"invalid host pointer";
    InvalidDevicePointer = 17, c"invalid device pointer";
    InvalidTexture = 18, c"invalid texture reference";
    InvalidTextureBinding = 19, c"the texture is not bound";
    InvalidChannelDescriptor = 20, c"invalid channel descriptor";
    InvalidMemcpyDirection = 21, c"invalid direction of a copy";
    AddressOfConstant = 22, c"invalid address of a constant";
    TextureFetchFailed = 23, c"a texture fetch failed";
    TextureNotBound = 24, c"a fetch from an unbound texture";
    SynchronizationError = 25, c"invalid synchronization";
    InvalidFilterSetting = 26, c"only floats can be filtered";
    InvalidNormSetting = 27, c"this format cannot be read as normalized floats";
    MixedDeviceExecution = 28, c"mixed device and emulated execution";
    NotYetImplemented = 31, c"not implemented";
    MemoryValueTooLarge = 32, c"a size or a pointer is too large";
    StubLibrary = 34, c"the driver is a stub";
    InsufficientDriver = 35, c"the driver is too old";
    CallRequiresNewerDriver = 36, c"the call needs a newer driver";
    InvalidSurface = 37, c"invalid surface reference";
    DuplicateVariableName = 43, c"two variables have one name";
    DuplicateTextureName = 44, c"two textures have one name";
    DuplicateSurfaceName = 45, c"two surfaces have one name";
    DevicesUnavailable = 46, c"the device is busy or unavailable";
    IncompatibleDriverContext = 49, c"incompatible driver context";
    MissingConfiguration = 52, c"the launch is not configured";
    PriorLaunchFailure = 53, c"an earlier launch failed";
    LaunchMaxDepthExceeded = 65, c"launches nest too deeply";
    LaunchFileScopedTex = 66, c"a nested launch uses a texture reference";
    LaunchFileScopedSurf = 67, c"a nested launch uses a surface reference";
    SyncDepthExceeded = 68, c"synchronization nests too deeply";
    LaunchPendingCountExceeded = 69, c"too many launches are pending";
    InvalidDeviceFunction = 98, c"invalid device function";
    NoDevice = 100, c"no device was found";
    InvalidDevice = 101, c"invalid device ordinal";
    DeviceNotLicensed = 102, c"the device is not licensed";
    StartupFailure = 127, c"the runtime could not start";
    InvalidKernelImage = 200, c"invalid kernel image";
    DeviceUninitialized = 201, c"invalid device context";
    MapBufferObjectFailed = 205, c"a buffer could not be mapped";
    UnmapBufferObjectFailed = 206, c"a buffer could not be unmapped";
    ArrayIsMapped = 207, c"the array is mapped";
    AlreadyMapped = 208, c"already mapped";
    NoKernelImageForDevice = 209, c"the kernel could not be built for this device";
    AlreadyAcquired = 210, c"already acquired";
    NotMapped = 211, c"not mapped";
    NotMappedAsArray = 212, c"not mapped as an array";
    NotMappedAsPointer = 213, c"not mapped as a pointer";
    ECCUncorrectable = 214, c"uncorrectable memory error";
    UnsupportedLimit = 215, c"unsupported limit";
    DeviceAlreadyInUse = 216, c"the device is in use";
    PeerAccessUnsupported = 217, c"these devices cannot reach each other's memory";
    InvalidPtx = 218, c"invalid PTX";
    InvalidGraphicsContext = 219, c"invalid graphics context";
    NvlinkUncorrectable = 220, c"uncorrectable link error";
    JitCompilerNotFound = 221, c"the PTX compiler is missing";
    UnsupportedPtxVersion = 222, c"unsupported version of PTX";
    JitCompilationDisabled = 223, c"the PTX compiler is disabled";
    InvalidSource = 300, c"invalid kernel source";
    FileNotFound = 301, c"file not found";
    SharedObjectSymbolNotFound = 302, c"a shared object lacks a symbol";
    SharedObjectInitFailed = 303, c"a shared object could not start";
    OperatingSystem = 304, c"a call to the operating system failed";
    InvalidResourceHandle = 400, c"invalid resource handle";
    IllegalState = 401, c"the call is not allowed in this state";
    SymbolNotFound = 500, c"symbol not found";
    NotReady = 600, c"device not ready";
    IllegalAddress = 700, c"illegal memory access";
    LaunchOutOfResources = 701, c"the launch needs too many resources";
    LaunchTimeout = 702, c"the launch timed out";
    LaunchIncompatibleTexturing = 703, c"incompatible texturing mode";
    PeerAccessAlreadyEnabled = 704, c"peer access is already on";
    PeerAccessNotEnabled = 705, c"peer access is not on";
    SetOnActiveProcess = 708, c"the device is already active";
    ContextIsDestroyed = 709, c"the context is destroyed";
    Assert = 710, c"device-side assert triggered";
    TooManyPeers = 711, c"too many peers";
    HostMemoryAlreadyRegistered = 712, c"some of the memory is already registered";
    HostMemoryNotRegistered = 713, c"the memory is not registered";
    HardwareStackError = 714, c"stack error";
    IllegalInstruction = 715, c"illegal instruction";
    MisalignedAddress = 716, c"misaligned address";
    InvalidAddressSpace = 717, c"invalid address space";
    InvalidPc = 718, c"invalid program counter";
    LaunchFailure = 719, c"unspecified launch failure";
    CooperativeLaunchTooLarge = 720, c"the cooperative launch is too large";
    NotPermitted = 800, c"operation not permitted";
    NotSupported = 801, c"operation not supported";
    SystemNotReady = 802, c"the system is not ready";
    SystemDriverMismatch = 803, c"the drivers do not match";
    CompatNotSupportedOnDevice = 804, c"the device has no forward compatibility";
    StreamCaptureUnsupported = 900, c"the call is not allowed during a capture";
    StreamCaptureInvalidated = 901, c"an earlier error ended the capture";
    StreamCaptureMerge = 902, c"two captures would merge";
    StreamCaptureUnmatched = 903, c"the capture began in another stream";
    StreamCaptureUnjoined = 904, c"a stream has not rejoined the capture";
    StreamCaptureIsolation = 905, c"a capture would depend on work outside it";
    StreamCaptureImplicit = 906, c"the default stream would depend on a capture";
    CapturedEvent = 907, c"the event belongs to a capture";
    StreamCaptureWrongThread = 908, c"the capture began in another thread";
    Timeout = 909, c"timed out";
    GraphExecUpdateFailure = 910, c"the graph could not be updated";
    Unknown = 999, c"unknown error";
    ApiFailureBase = 10000, c"internal error";
}
