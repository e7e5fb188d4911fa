/* The format of each type that a texture can hold. */
#include "cuda_runtime_api.h"

#if defined(__cplusplus) && !defined(__CHANNEL_DESCRIPTOR_H__)
#define __CHANNEL_DESCRIPTOR_H__
extern "C++" {

namespace __cuport {

template <class _T> struct channels {
    enum { count = 0, bits = 0, kind = cudaChannelFormatKindNone };
};

#define __CUPORT_CHANNELS(T, n, element, sort, as_floats)                            \
    template <> struct channels<T> {                                                 \
        typedef as_floats floats;                                                    \
        enum { count = n, bits = 8 * sizeof(element), kind = cudaChannelFormatKind##sort }; \
    };
#define __CUPORT_FAMILY(name, element, sort)             \
    __CUPORT_CHANNELS(element, 1, element, sort, float)  \
    __CUPORT_CHANNELS(name##1, 1, element, sort, float1) \
    __CUPORT_CHANNELS(name##2, 2, element, sort, float2) \
    __CUPORT_CHANNELS(name##4, 4, element, sort, float4)
#if CHAR_MIN < 0
__CUPORT_CHANNELS(char, 1, char, Signed, float)
#else
__CUPORT_CHANNELS(char, 1, char, Unsigned, float)
#endif
__CUPORT_FAMILY(char, signed char, Signed)
__CUPORT_FAMILY(uchar, unsigned char, Unsigned)
__CUPORT_FAMILY(short, short, Signed)
__CUPORT_FAMILY(ushort, unsigned short, Unsigned)
__CUPORT_FAMILY(int, int, Signed)
__CUPORT_FAMILY(uint, unsigned int, Unsigned)
__CUPORT_FAMILY(float, float, Float)
#undef __CUPORT_FAMILY
#undef __CUPORT_CHANNELS

inline cudaChannelFormatDesc format(int __count, int __bits, int __kind) {
    cudaChannelFormatDesc __made = {__bits, __count > 1 ? __bits : 0, __count > 2 ? __bits : 0,
                                    __count > 3 ? __bits : 0, cudaChannelFormatKind(__kind)};
    return __made;
}

} /* namespace __cuport */

template <class _T> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef __cuport::channels<_T> _Of;
    return __cuport::format(_Of::count, _Of::bits, _Of::kind);
}

#define __CUPORT_HALVES(name, count) \
    inline cudaChannelFormatDesc name() { return __cuport::format(count, 16, cudaChannelFormatKindFloat); }
__CUPORT_HALVES(cudaCreateChannelDescHalf, 1)
__CUPORT_HALVES(cudaCreateChannelDescHalf1, 1)
__CUPORT_HALVES(cudaCreateChannelDescHalf2, 2)
__CUPORT_HALVES(cudaCreateChannelDescHalf4, 4)
#undef __CUPORT_HALVES

}
#endif
