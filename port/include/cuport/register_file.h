/* Tells the runtime how this file was compiled, before any static constructor can call it. */
#pragma once
#pragma GCC system_header

#if defined(__ELF__) && !defined(__CUDA_ARCH__)
#ifdef __cplusplus
extern "C" {
#endif

/* It is weak, so that a file which wants only the types need not be linked with the runtime. */
__attribute__((weak)) void cuportRegisterFile(void (*)(void), int, char *, char *);

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __CUPORT_PER_THREAD 1
#else
#define __CUPORT_PER_THREAD 0
#endif

#ifdef __CUDA__
/* clang's function that registers the file's kernels has no name in C++, and may not exist. */
__asm__(".weakref __cuport_clang_constructor, __cuda_module_ctor\n"
        ".pushsection .data\n"
        ".balign 8\n"
        "__cuport_register_kernels: .quad __cuport_clang_constructor\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) void (*__cuport_register_kernels)(void);
/* The linker marks the ends of the section of `__managed__` variables, if there is one. */
extern __attribute__((weak, visibility("hidden"))) char __start_cuport_managed[],
    __stop_cuport_managed[];
#define __CUPORT_KERNELS __cuport_register_kernels
#define __CUPORT_MANAGED __start_cuport_managed, __stop_cuport_managed
#else
#define __CUPORT_KERNELS 0
#define __CUPORT_MANAGED 0, 0
#endif

__attribute__((constructor(101))) static void __cuport_register_file(void) {
    if (cuportRegisterFile)
        cuportRegisterFile(__CUPORT_KERNELS, __CUPORT_PER_THREAD, __CUPORT_MANAGED);
}

#undef __CUPORT_KERNELS
#undef __CUPORT_MANAGED
#undef __CUPORT_PER_THREAD

#ifdef __cplusplus
}
#endif
#endif
