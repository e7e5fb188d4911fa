// Sampling a texture by arithmetic, on the description that the runtime keeps in device memory.
#pragma once
#pragma GCC system_header
#include "../channel_descriptor.h"
#include "base.h"

namespace __cuport {

// A handle is the address of one of these. It is `Descriptor` in the runtime.
struct texture_view {
    u64 data, row_pitch, layer_pitch;
    int size[3];
    int kind, bits, channels;
    // Whether integers are read as floats, samples are filtered, and coordinates run from 0 to 1.
    int scales, filters, normalized;
    int modes[3];
    unsigned border[4];
};

// The channels of a sample, as the bits of floats or of 32-bit integers.
template <int _Count> struct texel { unsigned bits[_Count]; };

__device__ __CUPORT_INLINE const texture_view *view_of(u64 handle) {
    return (const texture_view *)handle;
}

__device__ inline unsigned read_channel(const texture_view *view, u64 address, int channel) {
    if (channel >= view->channels) return 0;
    if (view->bits == 32) return ((const unsigned *)address)[channel];
    unsigned raw = view->bits == 16 ? ((const unsigned short *)address)[channel]
                                    : ((const unsigned char *)address)[channel];
    if (view->kind == cudaChannelFormatKindFloat) return bits_of(__cuport_half_to_f32(raw));
    bool is_signed = view->kind == cudaChannelFormatKindSigned;
    int greatest = (1 << (view->bits - is_signed)) - 1, value = raw;
    if (value > greatest) value -= 1 << view->bits;
    return view->scales ? bits_of(__builtin_fmaxf(float(value) / float(greatest), -1.0f)) : value;
}

// The element at a position, or the border if an index is negative.
template <int _Count>
__device__ inline texel<_Count> read_texel(const texture_view *view, int x, int y, int z) {
    texel<_Count> result;
    u64 address = view->data + u64(x) * (view->channels * view->bits >> 3) + y * view->row_pitch +
                  z * view->layer_pitch;
    for (int channel = 0; channel < _Count; channel++)
        result.bits[channel] =
            (x | y | z) < 0 ? view->border[channel] : read_channel(view, address, channel);
    return result;
}

template <int _Count> __device__ inline texel<_Count> fetch_texel(const texture_view *view, int x) {
    if (unsigned(x) < unsigned(view->size[0])) return read_texel<_Count>(view, x, 0, 0);
    return texel<_Count>{};
}

// Brings an index within an axis, or gives -1 for the border.
__device__ inline int texel_index(const texture_view *view, int axis, int index) {
    int size = view->size[axis], mode = view->modes[axis];
    if (unsigned(index) < unsigned(size)) return index;
    if (mode == cudaAddressModeBorder) return -1;
    if (mode == cudaAddressModeClamp) return index < 0 ? 0 : size - 1;
    if (mode == cudaAddressModeWrap) return (index + size) % size;
    index = (index + 2 * size) % (2 * size);
    return index < size ? index : 2 * size - 1 - index;
}

// A coordinate in 256ths of an element: from its edge, or for a blend from its centre.
__device__ inline int texel_position(const texture_view *view, int axis, float at, bool blends) {
    float size = view->size[axis];
    if (view->normalized) {
        if (view->modes[axis] == cudaAddressModeWrap) at -= __builtin_floorf(at);
        if (view->modes[axis] == cudaAddressModeMirror) at -= 2 * __builtin_floorf(at * 0.5f);
        at *= size;
    }
    at = at == at ? __builtin_fminf(__builtin_fmaxf(at, -1.0f), 2 * size + 1) : 0.0f;
    return blends ? int(__builtin_floorf(at * 256 + 0.5f)) - 128 : int(__builtin_floorf(at)) * 256;
}

// Samples along the first `_Axes` axes. With fewer than three, z is a layer.
template <int _Count, int _Axes>
__device__ inline texel<_Count> sample_texture(const texture_view *view, float x, float y, float z,
                                               int layer) {
    bool blends = view->filters;
    int u = texel_position(view, 0, x, blends);
    int v = _Axes > 1 ? texel_position(view, 1, y, blends) : 0;
    int w = _Axes > 2 ? texel_position(view, 2, z, blends) : 0;
    layer = __cuport_max_i32(0, __cuport_min_i32(layer, view->size[2] - 1));
    texel<_Count> sum = {};
    for (int corner = 0; corner < 1 << _Axes; corner++) {
        int right = corner & 1, down = corner >> 1 & 1, back = corner >> 2;
        int weight = (right ? u & 255 : 256 - (u & 255)) * (down ? v & 255 : 256 - (v & 255)) *
                     (back ? w & 255 : 256 - (w & 255));
        if (weight == 0) continue;
        texel<_Count> one = read_texel<_Count>(
            view, texel_index(view, 0, (u >> 8) + right),
            _Axes > 1 ? texel_index(view, 1, (v >> 8) + down) : 0,
            _Axes > 2 ? texel_index(view, 2, (w >> 8) + back) : layer);
        if (!blends) return one;
        for (int channel = 0; channel < _Count; channel++) {
            float part = float_of(one.bits[channel]) * (float(weight) * (1.0f / (1 << 24)));
            sum.bits[channel] = bits_of(float_of(sum.bits[channel]) + part);
        }
    }
    return sum;
}

// One channel of the four elements that a blend would read, anticlockwise from the bottom left.
__device__ inline texel<4> gather_texels(const texture_view *view, float x, float y, int channel) {
    int left = texel_position(view, 0, x, true) >> 8, top = texel_position(view, 1, y, true) >> 8;
    texel<4> result;
    for (int corner = 0; corner < 4; corner++) {
        int column = texel_index(view, 0, left + (corner == 1 || corner == 2));
        int row = texel_index(view, 1, top + (corner < 2));
        result.bits[corner] = read_texel<4>(view, column, row, 0).bits[channel & 3];
    }
    return result;
}

__device__ __CUPORT_INLINE void set_channel(float &to, unsigned bits) { to = float_of(bits); }
template <class _T> __device__ __CUPORT_INLINE void set_channel(_T &to, unsigned bits) {
    to = _T(bits);
}

// A sample as a number or a vector.
template <class _T, int _Count> __device__ inline _T texel_as(texel<_Count> from) {
    _T to;
    if constexpr (!__is_class(_T)) {
        set_channel(to, from.bits[0]);
    } else {
        set_channel(to.x, from.bits[0]);
        if constexpr (_Count > 1) set_channel(to.y, from.bits[1]);
        if constexpr (_Count > 2) set_channel(to.z, from.bits[2]), set_channel(to.w, from.bits[3]);
    }
    return to;
}

template <class _T> struct channel_count {
    static_assert(channels<_T>::count != 0, "a texture holds one, two or four integers of up to 32 "
                                            "bits or floats; read a double as an int2");
    enum { value = channels<_T>::count };
};

// In device code, a legacy reference is its handle.
template <class _Reference> __device__ __CUPORT_INLINE u64 handle_of(const _Reference &reference) {
    return *(const u64 *)&reference;
}

} // namespace __cuport
