#ifndef __HIP_RS_TYPE_TRAITS
#define __HIP_RS_TYPE_TRAITS

#include <__hip_rs/base.h>

namespace std {

template <class _T, _T __v> struct integral_constant {
    typedef _T value_type;
    typedef integral_constant type;
    static constexpr _T value = __v;
    __HIP_RS_FUNCTION operator _T() const noexcept { return __v; }
    __HIP_RS_FUNCTION _T operator()() const noexcept { return __v; }
};
template <bool __v> using bool_constant = integral_constant<bool, __v>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class _T> struct type_identity { typedef _T type; };
template <class...> struct __hip_void : type_identity<void> {};
template <class... _Ts> using void_t = typename __hip_void<_Ts...>::type;

template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> : type_identity<_T> {};
template <bool __if, class _T = void> using enable_if_t = typename enable_if<__if, _T>::type;
template <bool, class _T, class> struct conditional : type_identity<_T> {};
template <class _T, class _U> struct conditional<false, _T, _U> : type_identity<_U> {};
template <bool __if, class _T, class _U> using conditional_t = typename conditional<__if, _T, _U>::type;

// Variable templates came with C++14.
#if __cplusplus >= 201402L
#define __HIP_RS_V(__name) template <class... _Ts> constexpr auto __name##_v = __name<_Ts...>::value;
#else
#define __HIP_RS_V(__name)
#endif
#define __HIP_RS_T(__name) template <class _T> using __name##_t = typename __name<_T>::type;
#define __HIP_RS_TEST(__name, ...) \
    template <class _T> struct __name : bool_constant<(__VA_ARGS__)> {}; __HIP_RS_V(__name)
#define __HIP_RS_MATCH(__name, __pattern)                         \
    template <class> struct __name : false_type {};               \
    template <class _T> struct __name<__pattern> : true_type {}; __HIP_RS_V(__name)
#define __HIP_RS_MAKE(__name, ...) \
    template <class _T> struct __name : type_identity<__VA_ARGS__> {}; __HIP_RS_T(__name)
#define __HIP_RS_STRIP(__name, __pattern) \
    __HIP_RS_MAKE(__name, _T) template <class _T> struct __name<__pattern> : type_identity<_T> {};

__HIP_RS_T(type_identity)

template <class, class> struct is_same : false_type {};
template <class _T> struct is_same<_T, _T> : true_type {};
__HIP_RS_V(is_same)

template <class...> struct conjunction : true_type {};
template <class _T, class... _Ts>
struct conjunction<_T, _Ts...> : conditional_t<sizeof...(_Ts) != 0 && bool(_T::value), conjunction<_Ts...>, _T> {};
template <class...> struct disjunction : false_type {};
template <class _T, class... _Ts>
struct disjunction<_T, _Ts...> : conditional_t<sizeof...(_Ts) != 0 && !_T::value, disjunction<_Ts...>, _T> {};
__HIP_RS_V(conjunction) __HIP_RS_V(disjunction)
__HIP_RS_TEST(negation, !_T::value)

__HIP_RS_STRIP(remove_const, const _T)
__HIP_RS_STRIP(remove_volatile, volatile _T)
__HIP_RS_STRIP(remove_reference, _T&)
template <class _T> struct remove_reference<_T&&> : type_identity<_T> {};
__HIP_RS_STRIP(remove_extent, _T[])
template <class _T, size_t __n> struct remove_extent<_T[__n]> : type_identity<_T> {};
__HIP_RS_STRIP(__hip_pointee, _T*)
__HIP_RS_MAKE(remove_cv, remove_const_t<remove_volatile_t<_T>>)
__HIP_RS_MAKE(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
__HIP_RS_MAKE(add_const, const _T)
__HIP_RS_MAKE(add_volatile, volatile _T)
__HIP_RS_MAKE(add_cv, const volatile _T)
__HIP_RS_MAKE(add_pointer, remove_reference_t<_T>*)

template <class _T, class = void> struct __hip_references { typedef _T __left, __right; };
template <class _T> struct __hip_references<_T, void_t<_T&>> { typedef _T &__left, &&__right; };
__HIP_RS_MAKE(add_lvalue_reference, typename __hip_references<_T>::__left)
__HIP_RS_MAKE(add_rvalue_reference, typename __hip_references<_T>::__right)
template <class _T> __host__ __device__ add_rvalue_reference_t<_T> declval() noexcept;

template <class _T, class... _Ts> using __hip_is_one_of = disjunction<is_same<remove_cv_t<_T>, _Ts>...>;
__HIP_RS_MATCH(is_const, const _T)
__HIP_RS_MATCH(is_volatile, volatile _T)
__HIP_RS_MATCH(is_lvalue_reference, _T&)
__HIP_RS_MATCH(is_rvalue_reference, _T&&)
__HIP_RS_MATCH(__hip_is_pointer, _T*)
__HIP_RS_TEST(is_pointer, __hip_is_pointer<remove_cv_t<_T>>::value)
__HIP_RS_TEST(is_reference, !is_same<_T, remove_reference_t<_T>>::value)
__HIP_RS_TEST(is_array, !is_same<_T, remove_extent_t<_T>>::value)
__HIP_RS_TEST(is_function, !is_const<const _T>::value && !is_reference<_T>::value)
__HIP_RS_TEST(is_void, __hip_is_one_of<_T, void>::value)
__HIP_RS_TEST(is_null_pointer, __hip_is_one_of<_T, nullptr_t>::value)
__HIP_RS_TEST(is_floating_point, __hip_is_one_of<_T, float, double, long double>::value)
#ifdef __HIP_RS_BEFORE_7
// As in the traits that these versions have built in.
template <> struct is_floating_point<_Float16> : true_type {};
#endif
__HIP_RS_TEST(is_integral,
              __hip_is_one_of<_T, int, unsigned, long, unsigned long, long long, unsigned long long, short,
                              unsigned short, char, signed char, unsigned char, bool, wchar_t, char16_t,
                              char32_t, __hip_widest, __hip_unsigned_widest>::value)
__HIP_RS_TEST(is_arithmetic, is_integral<_T>::value || is_floating_point<_T>::value)
__HIP_RS_TEST(is_fundamental, is_arithmetic<_T>::value || is_void<_T>::value || is_null_pointer<_T>::value)
__HIP_RS_TEST(is_enum, __is_enum(_T))
__HIP_RS_TEST(is_class, __is_class(_T))
__HIP_RS_TEST(is_union, __is_union(_T))
__HIP_RS_TEST(is_empty, __is_empty(_T))
__HIP_RS_TEST(is_pod, __is_pod(_T))
__HIP_RS_TEST(is_trivial, __is_trivial(_T))
__HIP_RS_TEST(is_trivially_copyable, __is_trivially_copyable(_T))
__HIP_RS_TEST(is_standard_layout, __is_standard_layout(_T))
__HIP_RS_TEST(is_default_constructible, __is_constructible(_T))

template <class> struct __hip_is_member : false_type {};
template <class _T, class _U> struct __hip_is_member<_T _U::*> : true_type {};
__HIP_RS_TEST(is_member_pointer, __hip_is_member<remove_cv_t<_T>>::value)
__HIP_RS_TEST(is_scalar, is_arithmetic<_T>::value || is_enum<_T>::value || is_pointer<_T>::value ||
                             is_member_pointer<_T>::value || is_null_pointer<_T>::value)

template <class _T, bool = is_arithmetic<_T>::value> struct __hip_is_signed : false_type {};
template <class _T> struct __hip_is_signed<_T, true> : bool_constant<!(_T(-1) > _T(0))> {};
__HIP_RS_TEST(is_signed, __hip_is_signed<_T>::value)
__HIP_RS_TEST(is_unsigned, is_arithmetic<_T>::value && !is_signed<_T>::value)

template <class _T, class _U> struct is_base_of : bool_constant<__is_base_of(_T, _U)> {};
template <class _T, class... _Ts> struct is_constructible : bool_constant<__is_constructible(_T, _Ts...)> {};
template <class _T> __host__ __device__ void __hip_accept(_T);
template <class _T, class _U, class = void>
struct __hip_converts : bool_constant<is_void<_T>::value && is_void<_U>::value> {};
template <class _T, class _U>
struct __hip_converts<_T, _U, decltype(std::__hip_accept<_U>(std::declval<_T>()))>
    : bool_constant<!is_array<_U>::value && !is_function<_U>::value> {};
template <class _T, class _U> struct is_convertible : bool_constant<__hip_converts<_T, _U>::value> {};
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};
__HIP_RS_V(is_base_of) __HIP_RS_V(is_constructible) __HIP_RS_V(is_convertible) __HIP_RS_V(alignment_of)

__HIP_RS_MAKE(remove_pointer, conditional_t<is_pointer<_T>::value, __hip_pointee_t<remove_cv_t<_T>>, _T>)
__HIP_RS_MAKE(__hip_decay, conditional_t<is_array<_T>::value || is_function<_T>::value,
                                         remove_extent_t<_T>*, remove_cv_t<_T>>)
__HIP_RS_MAKE(decay, __hip_decay_t<remove_reference_t<_T>>)

template <class _T, bool = __is_enum(_T)> struct __hip_underlying {};
template <class _T> struct __hip_underlying<_T, true> : type_identity<__underlying_type(_T)> {};
template <class _T> struct underlying_type : __hip_underlying<_T> {};
__HIP_RS_T(underlying_type)

// The first of the types that is as large as _T, with _T's qualifiers.
template <class _T, class _First, class... _Rest>
struct __hip_sized : conditional_t<sizeof(_T) == sizeof(_First), __hip_sized<_T, _First>, __hip_sized<_T, _Rest...>> {};
template <class _T, class _Only> struct __hip_sized<_T, _Only> {
    typedef conditional_t<is_const<_T>::value, const _Only, _Only> __with_const;
    typedef conditional_t<is_volatile<_T>::value, volatile __with_const, __with_const> type;
};
template <class _T, class _LongLong, class _Widest, class... _Ts>
using __hip_with_sign = conditional_t<__hip_is_one_of<_T, long long, unsigned long long>::value,
                                      __hip_sized<_T, _LongLong>, __hip_sized<_T, _Ts..., _LongLong, _Widest>>;
template <class _T> struct make_signed : __hip_with_sign<_T, long long, __hip_widest, signed char, short, int, long> {
    static_assert(is_integral<_T>::value || is_enum<_T>::value, "make_signed needs an integer");
};
template <class _T>
struct make_unsigned : __hip_with_sign<_T, unsigned long long, __hip_unsigned_widest, unsigned char, unsigned short,
                                       unsigned, unsigned long> {
    static_assert(is_integral<_T>::value || is_enum<_T>::value, "make_unsigned needs an integer");
};
__HIP_RS_T(make_signed) __HIP_RS_T(make_unsigned)

template <class... _Ts> struct common_type {};
template <class... _Ts> using common_type_t = typename common_type<_Ts...>::type;
template <class _T, class _U, class = void> struct __hip_common {};
template <class _T, class _U>
struct __hip_common<_T, _U, void_t<decltype(true ? std::declval<_T>() : std::declval<_U>())>>
    : decay<decltype(true ? std::declval<_T>() : std::declval<_U>())> {};
template <class _T> struct common_type<_T> : decay<_T> {};
template <class _T, class _U> struct common_type<_T, _U> : __hip_common<decay_t<_T>, decay_t<_U>> {};
template <class _T, class _U, class _V, class... _Ts>
struct common_type<_T, _U, _V, _Ts...> : common_type<common_type_t<_T, _U>, _V, _Ts...> {};

}  // namespace std

#endif
