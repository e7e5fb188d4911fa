/* Reading and writing surfaces in device code. A position along x counts bytes. */
#include "cuda_runtime.h"

#if defined(__CUDA__) && !defined(__SURFACE_FUNCTIONS_H__)
#define __SURFACE_FUNCTIONS_H__
#pragma GCC system_header
#include "cuda_texture_types.h"
#include "cuport/texel.h"

namespace __cuport {

// The address of some bytes, or 0 if the mode says to skip them.
__device__ inline u64 surface_address(u64 handle, int x, int y, int z, int bytes, int mode) {
    const texture_view *view = view_of(handle);
    int near_x = __cuport_max_i32(0, __cuport_min_i32(x, int(view->row_pitch) - bytes));
    int near_y = __cuport_max_i32(0, __cuport_min_i32(y, view->size[1] - 1));
    int near_z = __cuport_max_i32(0, __cuport_min_i32(z, view->size[2] - 1));
    if ((x != near_x || y != near_y || z != near_z) && mode != cudaBoundaryModeClamp) {
        if (mode == cudaBoundaryModeTrap) __builtin_trap();
        return 0;
    }
    return view->data + near_x + near_y * view->row_pitch + near_z * view->layer_pitch;
}

// An object or a legacy reference.
struct any_surface {
    u64 handle;
    __device__ __CUPORT_INLINE any_surface(cudaSurfaceObject_t object) : handle(object) {}
    template <class _T, int _Shape>
    __device__ __CUPORT_INLINE any_surface(surface<_T, _Shape> reference)
        : handle(handle_of(reference)) {}
};

} // namespace __cuport

#define __CUPORT_LIST(...) __VA_ARGS__
#define __CUPORT_MODE cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap
#define __CUPORT_SURFACE(name, parameters, arguments, ...)                                         \
    template <class _T>                                                                            \
    __device__ inline _T name##read(__cuport::any_surface __from, __CUPORT_LIST parameters,        \
                                    __CUPORT_MODE) {                                               \
        __cuport::u64 __at = __cuport::surface_address(__from.handle, __VA_ARGS__, sizeof(_T), __mode); \
        return __at ? *(const _T *)__at : _T();                                                    \
    }                                                                                              \
    template <class _T>                                                                            \
    __device__ __CUPORT_INLINE void name##read(_T *__out, __cuport::any_surface __from,            \
                                               __CUPORT_LIST parameters, __CUPORT_MODE) {          \
        *__out = name##read<_T>(__from, __CUPORT_LIST arguments, __mode);                          \
    }                                                                                              \
    template <class _T>                                                                            \
    __device__ inline void name##write(_T __value, __cuport::any_surface __to,                     \
                                       __CUPORT_LIST parameters, __CUPORT_MODE) {                  \
        __cuport::u64 __at = __cuport::surface_address(__to.handle, __VA_ARGS__, sizeof(_T), __mode); \
        if (__at) *(_T *)__at = __value;                                                           \
    }

__CUPORT_SURFACE(surf1D, (int __x), (__x), __x, 0, 0)
__CUPORT_SURFACE(surf2D, (int __x, int __y), (__x, __y), __x, __y, 0)
__CUPORT_SURFACE(surf3D, (int __x, int __y, int __z), (__x, __y, __z), __x, __y, __z)
__CUPORT_SURFACE(surf1DLayered, (int __x, int __layer), (__x, __layer), __x, 0, __layer)
__CUPORT_SURFACE(surf2DLayered, (int __x, int __y, int __layer), (__x, __y, __layer), __x, __y, __layer)
#undef __CUPORT_SURFACE
#undef __CUPORT_MODE
#undef __CUPORT_LIST

#endif
