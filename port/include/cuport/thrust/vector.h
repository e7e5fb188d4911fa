// host_vector and device_vector, and memory on the device.
#pragma once
#pragma GCC system_header
#include "reductions.h"

#include <initializer_list>

namespace thrust {

template <class _Tp> struct device_allocator {
    typedef _Tp value_type;
    typedef device_ptr<_Tp> pointer;
    pointer allocate(size_t count) {
        _Tp *start = nullptr;
        if (count > PTRDIFF_MAX / sizeof(_Tp)) __algo::fail(std::bad_alloc());
        __algo::check(cudaMalloc((void **)&start, count * sizeof(_Tp)), "allocating");
        return pointer(start);
    }
    void deallocate(pointer start, size_t) { cudaFree((void *)start.get()); }
};
template <class _Tp> using device_malloc_allocator = device_allocator<_Tp>;

template <class _Tp = void> device_ptr<_Tp> device_malloc(size_t count) {
    typedef __algo::Choose<std::is_void<_Tp>::value, char, _Tp> _Element;
    return device_allocator<_Element>().allocate(count);
}
inline void device_free(device_ptr<void> start) { __algo::check(cudaFree(start.get()), "device_free"); }

// A new element is left as it is.
struct no_init_t {};
struct default_init_t {};
constexpr no_init_t no_init{};
constexpr default_init_t default_init{};

} // namespace thrust

namespace __algo {

// On the device, elements are moved as bytes and are not destroyed.
template <class _Tp, Place _Where, class _Allocator> class Vector {
public:
    typedef _Tp value_type;
    typedef _Allocator allocator_type;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;
    typedef Choose<_Where == on_device, thrust::device_ptr<_Tp>, _Tp *> pointer, iterator;
    typedef Choose<_Where == on_device, thrust::device_ptr<const _Tp>, const _Tp *> const_pointer, const_iterator;
    typedef ReferenceOf<iterator> reference;
    typedef ReferenceOf<const_iterator> const_reference;
    typedef thrust::reverse_iterator<iterator> reverse_iterator;
    typedef thrust::reverse_iterator<const_iterator> const_reverse_iterator;

    Vector() : start(), count(), room() {}
    explicit Vector(const _Allocator &allocator) : start(), count(), room(), allocator(allocator) {}
    explicit Vector(size_t size) : Vector() { resize(size); }
    Vector(size_t size, const _Tp &value) : Vector() { resize(size, value); }
    Vector(size_t size, thrust::no_init_t) : Vector() { reserve(size), count = size; }
    Vector(size_t size, thrust::default_init_t) : Vector(size) {}
    template <class _It, __CUPORT_IF(IsIterator<_It>::value)> Vector(_It first, _It last) : Vector() { append(first, last); }
    Vector(std::initializer_list<_Tp> values) : Vector(values.begin(), values.end()) {}
    Vector(const Vector &other) : Vector(other.allocator) { append(other.begin(), other.end()); }
    Vector(Vector &&other) noexcept : Vector(other.allocator) { swap(other); }
    ~Vector() {
        clear();
        if (room > 0) allocator.deallocate(start, room);
    }
    Vector &operator=(const Vector &other) {
        if (this != &other) assign(other.begin(), other.end());
        return *this;
    }
    Vector &operator=(Vector &&other) noexcept { return Vector(std::move(other)).swap(*this), *this; }

    size_t size() const { return count; }
    size_t capacity() const { return room; }
    size_t max_size() const { return PTRDIFF_MAX / sizeof(_Tp); }
    bool empty() const { return count == 0; }
    _Allocator get_allocator() const { return allocator; }

#define __CUPORT_ACCESS(Result, name, value)          \
    Result name { return value; }                     \
    const_##Result name const { return value; }
    __CUPORT_ACCESS(pointer, data(), start)
    __CUPORT_ACCESS(iterator, begin(), start)
    __CUPORT_ACCESS(iterator, end(), start + count)
    __CUPORT_ACCESS(reverse_iterator, rbegin(), thrust::make_reverse_iterator(end()))
    __CUPORT_ACCESS(reverse_iterator, rend(), thrust::make_reverse_iterator(begin()))
    __CUPORT_ACCESS(reference, operator[](size_t i), start[i])
    __CUPORT_ACCESS(reference, front(), start[0])
    __CUPORT_ACCESS(reference, back(), start[count - 1])
#undef __CUPORT_ACCESS
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    const_reverse_iterator crbegin() const { return rbegin(); }
    const_reverse_iterator crend() const { return rend(); }

    void swap(Vector &other) noexcept {
        std::swap(start, other.start), std::swap(count, other.count), std::swap(room, other.room);
        std::swap(allocator, other.allocator);
    }
    void clear() { truncate(0); }
    void pop_back() { truncate(count - 1); }
    void reserve(size_t size) {
        if (size > room) move_to(size);
    }
    void shrink_to_fit() {
        if (room > count) move_to(count);
    }

    void resize(size_t size) {
        if (size <= count) return truncate(size);
        grow(size);
        _Tp *fresh = raw() + count;
        if constexpr (_Where == on_device && std::is_trivially_default_constructible<_Tp>::value)
            check(cudaMemset((void *)fresh, 0, (size - count) * sizeof(_Tp)), "resize"), check(cudaStreamSynchronize(0), "resize");
        else policy().each(size - count, [=](Index i) { ::new ((void *)(fresh + i)) _Tp(); });
        count = size;
    }
    // The value is a copy, as it may be one of the elements.
    void resize(size_t size, _Tp value) {
        if (size <= count) return truncate(size);
        grow(size);
        thrust::uninitialized_fill_n(policy(), raw() + count, size - count, value);
        count = size;
    }
    void push_back(_Tp value) { append(&value, &value + 1); }
    void assign(size_t size, _Tp value) { clear(), resize(size, value); }
    template <class _It, __CUPORT_IF(IsIterator<_It>::value)> void assign(_It first, _It last) {
        // Only iterators from the other side, or into another array, cannot lead to these elements.
        bool is_apart = PlaceOf<_It>::value != _Where;
        if constexpr (Contiguous<_It>::value)
            is_apart |= size_t(Contiguous<_It>::address(first)) - size_t(raw()) >= room * sizeof(_Tp);
        if (is_apart) return clear(), append(first, last);
        Vector own(first, last);
        clear(), append(own.begin(), own.end());
    }

    template <class _It, __CUPORT_IF(IsIterator<_It>::value)> iterator insert(const_iterator place, _It first, _It last) {
        size_t before = place - cbegin();
        Vector tail(first, last);
        tail.append(begin() + before, end());
        truncate(before), append(tail.begin(), tail.end());
        return begin() + before;
    }
    iterator insert(const_iterator place, const _Tp &value) { return insert(place, &value, &value + 1); }
    iterator insert(const_iterator place, size_t size, const _Tp &value) {
        Vector values(size, value);
        return insert(place, values.begin(), values.end());
    }
    iterator erase(const_iterator first, const_iterator last) {
        size_t before = first - cbegin();
        Vector tail(last, cend());
        truncate(before), append(tail.begin(), tail.end());
        return begin() + before;
    }
    iterator erase(const_iterator place) { return erase(place, place + 1); }

private:
    pointer start;
    size_t count, room;
    _Allocator allocator;

    static Policy<_Where> policy() { return {nullptr, true}; }
    _Tp *raw() const { return thrust::raw_pointer_cast(start); }

    void truncate(size_t size) {
        if constexpr (_Where == on_host)
            while (count > size) start[--count].~_Tp();
        count = size;
    }
    void grow(size_t size) {
        if (size > room) move_to(most(size, 2 * room));
    }
    void move_to(size_t size) {
        Vector larger(allocator);
        if (size > 0) larger.start = pointer(larger.allocator.allocate(size)), larger.room = size;
        if constexpr (_Where == on_host)
            for (; larger.count < count; larger.count++) ::new ((void *)larger.end()) _Tp(std::move(start[larger.count]));
        else thrust::copy_n(start, count, larger.start), larger.count = count;
        swap(larger);
    }

    // The elements must not be this vector's own.
    template <class _It> void append(_It first, _It last) {
        if constexpr (!std::is_convertible<CategoryOf<_It>, std::forward_iterator_tag>::value) {
            std::vector<_Tp> all(first, last);
            append(all.begin(), all.end());
        } else {
            size_t size = count + __algo::length(first, last);
            grow(size);
            if constexpr (_Where == on_host && PlaceOf<_It>::value != on_device)
                for (; count < size; count++, ++first) ::new ((void *)end()) _Tp(*first);
            else thrust::copy_n(first, size - count, end()), count = size;
        }
    }
};

template <class _Left, class _Right> bool equal_vectors(const _Left &a, const _Right &b) {
    typedef typename _Left::value_type _Tp;
    typedef typename _Right::value_type _Up;
    if (a.size() != b.size()) return false;
    Vector<_Tp, on_host, std::allocator<_Tp>> left(a.begin(), a.end());
    Vector<_Up, on_host, std::allocator<_Up>> right(b.begin(), b.end());
    return std::equal(left.begin(), left.end(), right.begin());
}

#define __CUPORT_OWN_VECTOR Vector<_Tp, _Where, _Allocator>
#define __CUPORT_EQUALITY(Left, Right, ...)                                                             \
    template <class _Tp, Place _Where, class _Allocator, class _Up, __VA_ARGS__>                        \
    bool operator==(const Left &a, const Right &b) { return __algo::equal_vectors(a, b); }              \
    template <class _Tp, Place _Where, class _Allocator, class _Up, __VA_ARGS__>                        \
    bool operator!=(const Left &a, const Right &b) { return !__algo::equal_vectors(a, b); }
__CUPORT_EQUALITY(__CUPORT_OWN_VECTOR, Vector<_Up __CUPORT_COMMA _There __CUPORT_COMMA _Other>, Place _There, class _Other)
__CUPORT_EQUALITY(__CUPORT_OWN_VECTOR, std::vector<_Up __CUPORT_COMMA _Other>, class _Other)
__CUPORT_EQUALITY(std::vector<_Up __CUPORT_COMMA _Other>, __CUPORT_OWN_VECTOR, class _Other)
#undef __CUPORT_EQUALITY
#undef __CUPORT_OWN_VECTOR

} // namespace __algo

namespace thrust {

// Each converts from the other, and from `std::vector`, with any type of element.
#define __CUPORT_VECTOR(name, place, Allocator)                                                          \
    template <class _Tp, class _Allocator = Allocator<_Tp>>                                              \
    class name : public __algo::Vector<_Tp, place, _Allocator> {                                         \
        typedef __algo::Vector<_Tp, place, _Allocator> _Base;                                            \
                                                                                                         \
    public:                                                                                              \
        using _Base::_Base;                                                                              \
        name() {}                                                                                        \
        name(std::initializer_list<_Tp> values) : _Base(values) {}                                       \
        name(const name &other) : _Base(other) {}                                                        \
        name(name &&other) noexcept : _Base(std::move(other)) {}                                         \
        ~name() {}                                                                                       \
        template <class _Up, __algo::Place _Where, class _Other>                                         \
        name(const __algo::Vector<_Up, _Where, _Other> &other) : _Base(other.begin(), other.end()) {}    \
        template <class _Up, class _Other>                                                               \
        name(const std::vector<_Up, _Other> &other) : _Base(other.begin(), other.end()) {}               \
        name &operator=(const name &other) { return _Base::operator=(other), *this; }                    \
        name &operator=(name &&other) noexcept { return _Base::operator=(std::move(other)), *this; }     \
        template <class _Up, __algo::Place _Where, class _Other>                                         \
        name &operator=(const __algo::Vector<_Up, _Where, _Other> &other) {                              \
            return this->assign(other.begin(), other.end()), *this;                                      \
        }                                                                                                \
        template <class _Up, class _Other> name &operator=(const std::vector<_Up, _Other> &other) {      \
            return this->assign(other.begin(), other.end()), *this;                                      \
        }                                                                                                \
    };                                                                                                   \
    template <class _Tp, class _Allocator> void swap(name<_Tp, _Allocator> &a, name<_Tp, _Allocator> &b) { \
        a.swap(b);                                                                                       \
    }
__CUPORT_VECTOR(host_vector, __algo::on_host, std::allocator)
__CUPORT_VECTOR(device_vector, __algo::on_device, device_allocator)
#undef __CUPORT_VECTOR

} // namespace thrust
