/* Reading textures in device code, through objects and through legacy references. */
#include "cuda_runtime.h"

#if defined(__CUDA__) && !defined(__TEXTURE_FETCH_FUNCTIONS_H__)
#define __TEXTURE_FETCH_FUNCTIONS_H__
#pragma GCC system_header
#include "cuda_texture_types.h"
#include "cuport/texel.h"
#include "surface_functions.h"

namespace __cuport {
template <class _T, cudaTextureReadMode> struct texture_result { typedef _T type; };
template <class _T> struct texture_result<_T, cudaReadModeNormalizedFloat> {
    typedef typename channels<_T>::floats type;
};
}

#define __CUPORT_LIST(...) __VA_ARGS__
/* The three forms of a fetch: from an object to a value or through a pointer, and from a reference.
 * `direct` and `position` are the shape and the coordinates for `__cuport_sample`. */
#define __CUPORT_FETCH(name, shape, parameters, arguments, direct, position, ...)                  \
    template <class _T>                                                                            \
    __device__ __CUPORT_INLINE _T name(cudaTextureObject_t __object, __CUPORT_LIST parameters) {   \
        const int _Count = __cuport::channel_count<_T>::value;                                     \
        if (__cuport_takes_texture(direct)) {                                                      \
            typedef __cuport::channels<_T> _Format;                                                \
            _T __sample;                                                                           \
            __cuport_sample(&__sample, __object, direct, _Format::kind, _Format::bits,             \
                            _Format::count, __CUPORT_LIST position);                               \
            return __sample;                                                                       \
        }                                                                                          \
        const __cuport::texture_view *__view = __cuport::view_of(__object);                        \
        return __cuport::texel_as<_T, _Count>(__cuport::__VA_ARGS__);                              \
    }                                                                                              \
    template <class _T>                                                                            \
    __device__ __CUPORT_INLINE void name(_T *__out, cudaTextureObject_t __object,                  \
                                         __CUPORT_LIST parameters) {                               \
        *__out = name<_T>(__object, __CUPORT_LIST arguments);                                      \
    }                                                                                              \
    template <class _T, cudaTextureReadMode _Mode>                                                 \
    __device__ __CUPORT_INLINE typename __cuport::texture_result<_T, _Mode>::type name(            \
        texture<_T, shape, _Mode> __texture, __CUPORT_LIST parameters) {                           \
        typedef typename __cuport::texture_result<_T, _Mode>::type _Result;                        \
        return name<_Result>(__cuport::handle_of(__texture), __CUPORT_LIST arguments);             \
    }

__CUPORT_FETCH(tex1Dfetch, cudaTextureType1D, (int __x), (__x), 0, (__x, 0, 0, 0),
               fetch_texel<_Count>(__view, __x))
__CUPORT_FETCH(tex1D, cudaTextureType1D, (float __x), (__x), 1, (0, __x, 0.5f, 0),
               sample_texture<_Count, 1>(__view, __x, 0, 0, 0))
__CUPORT_FETCH(tex2D, cudaTextureType2D, (float __x, float __y), (__x, __y), 1, (0, __x, __y, 0),
               sample_texture<_Count, 2>(__view, __x, __y, 0, 0))
__CUPORT_FETCH(tex3D, cudaTextureType3D, (float __x, float __y, float __z), (__x, __y, __z), 3,
               (0, __x, __y, __z), sample_texture<_Count, 3>(__view, __x, __y, __z, 0))
__CUPORT_FETCH(tex1DLayered, cudaTextureType1DLayered, (float __x, int __layer), (__x, __layer), 2,
               (0, __x, 0.5f, __layer), sample_texture<_Count, 1>(__view, __x, 0, 0, __layer))
__CUPORT_FETCH(tex2DLayered, cudaTextureType2DLayered, (float __x, float __y, int __layer),
               (__x, __y, __layer), 2, (0, __x, __y, __layer),
               sample_texture<_Count, 2>(__view, __x, __y, 0, __layer))
#undef __CUPORT_FETCH
#undef __CUPORT_LIST

template <class _T>
__device__ __CUPORT_INLINE _T tex2Dgather(cudaTextureObject_t __object, float __x, float __y,
                                          int __channel = 0) {
    return __cuport::texel_as<_T, 4>(
        __cuport::gather_texels(__cuport::view_of(__object), __x, __y, __channel));
}

#endif
