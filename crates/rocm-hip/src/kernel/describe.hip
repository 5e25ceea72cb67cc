#pragma clang diagnostic ignored "-Weverything"
#line 1 "rocm-hip-signatures.h"
namespace __rocm_hip {

// The code object gets this function's full name as a string, with the values of its parameters.
template <int __Kernel, int __Index, int __Form, int __IsEnum, long long __Size, class __Type>
__device__ constexpr const char* __rocm_hip_parameter() { return __PRETTY_FUNCTION__; }

template <class __Type, class = void> struct __size_of { static const long long __bytes = 0; };
template <class __Type> struct __size_of<__Type, decltype(void(sizeof(__Type)))> {
    static const long long __bytes = sizeof(__Type);
};

// The forms are 0 for a value, 1 for a pointer to const, and 2 for another pointer.
template <int __Form, class __Type> struct __element {
    template <int __Kernel, int __Index> __device__ static constexpr const char* __text() {
        return __rocm_hip_parameter<__Kernel, __Index, __Form, __is_enum(__Type), __size_of<__Type>::__bytes, __Type>();
    }
};
template <int __Form, class __Type> struct __element<__Form, const __Type> : __element<1, __Type> {};
template <int __Form, class __Type> struct __element<__Form, volatile __Type> : __element<__Form, __Type> {};
template <int __Form, class __Type> struct __element<__Form, const volatile __Type> : __element<1, __Type> {};

template <class __Type> struct __parameter : __element<0, __Type> {};
template <class __Type> struct __parameter<__Type*> : __element<2, __Type> {};
template <class __Type> struct __parameter<__Type&> : __element<2, __Type> {};

template <int __Count> struct __texts { const char* __each[__Count + 1]; };

template <class __Int, __Int... __Indices> struct __indices {
    template <int __Kernel, class... __Types> __device__ static constexpr __texts<sizeof...(__Types)> __all() {
        return {{__parameter<__Types>::template __text<__Kernel, __Indices>()...}};
    }
};

template <int __Kernel, class... __Types>
__device__ constexpr __texts<sizeof...(__Types)> __describe(void (*)(__Types...)) {
    return __make_integer_seq<__indices, int, sizeof...(__Types)>::template __all<__Kernel, __Types...>();
}

// A name may also be that of a variable.
template <int __Kernel> __device__ constexpr int __describe(const volatile void*) { return 0; }

}
