//! The names that C, C++, CUDA, OpenCL and their implicit headers already use.
//!
//! Both dialects avoid all of them, so that a kernel has the same names in both.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::namer::Role;

/// Keywords, types and macros, which no name may be.
const WORDS: &str = "
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval
    constexpr constinit continue decltype default defined delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if imaginary inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof union
    unsigned using virtual void volatile wchar_t while xor xor_eq
    global local constant kernel generic pipe channel read_only write_only read_write uniform half
    quad uchar ushort uint ulong vec_step dim3 f16
    linux unix i386 errno stdin stdout stderr assert offsetof math_errhandling
    NULL NAN INFINITY MAXFLOAT EOF BUFSIZ NDEBUG EDOM ERANGE CLOCKS_PER_SEC BIG_ENDIAN
    LITTLE_ENDIAN BYTE_ORDER MAX_WORK_DIM IMAGE_SUPPORT";

/// What emitted code calls or reads, which no variable may hide.
const USED: &str = "
    threadIdx blockIdx blockDim gridDim warpSize barrier status warp_scratch block_votes block_shape
    grid_shape
    min max clz popcount mul_hi mem_fence upsample printf isnan isinf isfinite";

/// The same, with and without the `f` of single precision.
const USED_MATH: &str = "
    fabs fmin fmax fmod sqrt floor ceil trunc round rint fma copysign pow exp exp2 expm1 log log1p
    log2 log10 cbrt hypot sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc
    tgamma lgamma exp10 sinpi cospi rsqrt remainder nextafter fdim logb ldexp";

/// Other library functions, which only a name at file scope clashes with.
const LIBRARY: &str = "
    main std abs abs_diff add_sat sub_sat hadd rhadd clamp ctz mad mad_hi mad_sat mad24 mul24
    rotate degrees radians mix step smoothstep sign cross dot distance length normalize
    fast_distance fast_length fast_normalize any all select bitselect shuffle shuffle2 prefetch
    isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isnormal isordered
    isunordered issubnormal iszero signbit fpclassify fract maxmag minmag pown powr rootn acospi
    asinpi atanpi atan2pi tanpi lgamma_r read_mem_fence write_mem_fence wait_group_events
    async_work_group_copy async_work_group_strided_copy to_global to_local to_private read_pipe
    write_pipe enqueue_kernel enqueue_marker retain_event release_event memory_order memory_scope
    labs llabs umin umax llmin llmax ullmin ullmax saturate mulhi mul64hi syncthreads trap brkpt
    malloc calloc realloc free alloca memcpy memmove memset memcmp memchr bcopy bzero bcmp ffs index
    rindex basename strlen strcmp strcpy strcat strstr strchr strtok abort exit atexit atoi atol
    atof div ldiv lldiv qsort bsearch rand srand random srandom drand48 system getenv time clock
    clock64 difftime timezone daylight tzname tm timespec timeval signgam remove rename puts putc
    getc getchar putchar getline scanf sprintf fprintf fopen fclose fread fwrite rewind FILE
    isalpha isdigit isalnum isspace isupper islower toupper tolower";

/// The same, with and without the suffixes of other precisions.
const LIBRARY_MATH: &str = "
    erfinv erfcinv erfcx frexp ilogb gamma modf nan nearbyint nexttoward nextup nextdown remquo
    drem scalb scalbn scalbln lrint llrint lround llround roundeven rcbrt rhypot sincos sincospi j0 j1 jn y0 y1 yn
    norm rnorm norm3d norm4d rnorm3d rnorm4d normcdf normcdfinv cyl_bessel_i0 cyl_bessel_i1 fdivide
    finite significand fadd fsub fmul fdiv dadd dsub dmul ddiv fsqrt ffma canonicalize totalorder";

/// Families of macros.
const MACRO_PREFIXES: &str = "
    CL_ CLK_ cl_ CUDA CU_ POCL LLVM_ M_ FLT_ DBL_ LDBL_ HALF_ FP_ HUGE_ CHAR_ SCHAR_ UCHAR_ SHRT_
    USHRT_ INT_ UINT_ LONG_ ULONG_ LLONG_ ULLONG_ ATOMIC_ EXIT_ SEEK_ RAND_ CLOCK_ MATH_";

/// Families of functions that emitted code calls, and of those that it does not.
const USED_PREFIXES: &str = "as_ get_ atomic atom_ native_ make_ vload vstore sub_group_ intel_";
const LIBRARY_PREFIXES: &str = "convert_ half_ work_group_ read_image write_image cuda tex1D tex2D tex3D texCube surf1D surf2D surf3D";

const VECTOR_ELEMENTS: &str =
    "bool char uchar short ushort int uint long ulong longlong ulonglong half float double";

/// Each listed name, with the least role that it is closed to.
static LISTED: LazyLock<HashMap<String, Role>> =
    LazyLock::new(|| {
        let groups: [(&str, &[&str], Role); 6] = [
            (LIBRARY, &[""], Role::Global),
            (LIBRARY_MATH, &["", "f", "l"], Role::Global),
            (USED_MATH, &["l"], Role::Global),
            (USED_MATH, &["", "f"], Role::Variable),
            (USED, &[""], Role::Variable),
            (VECTOR_ELEMENTS, &["1", "2", "3", "4", "8", "16"], Role::Field),
        ];
        let mut listed: HashMap<String, Role> = HashMap::new();
        for (names, suffixes, role) in groups.into_iter().chain([(WORDS, &[""][..], Role::Field)]) {
            listed.extend(names.split_whitespace().flat_map(|name| {
                suffixes.iter().map(move |suffix| (format!("{name}{suffix}"), role))
            }));
        }
        listed
    });

pub(super) fn is_listed(name: &str) -> bool {
    LISTED.contains_key(name)
}

pub(super) fn is_reserved(name: &str, role: Role) -> bool {
    let starts =
        |prefixes: &str| prefixes.split_whitespace().any(|prefix| name.starts_with(prefix));
    let is_type = name.ends_with("_t") && name.len() > 5;
    LISTED.get(name).is_some_and(|&least| role >= least)
        || is_type
        || starts(MACRO_PREFIXES)
        || role >= Role::Variable && starts(USED_PREFIXES)
        || role == Role::Global && starts(LIBRARY_PREFIXES)
}
