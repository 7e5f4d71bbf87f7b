//! Rust's view of a declaration, written as conditions for a C++ compiler.

use std::ffi::c_void;
use std::fmt::Display;

/// What the conditions need. `same` is type equality, but for integers that differ only in name,
/// such as `unsigned long` and `unsigned long long`.
pub(super) const PRELUDE: &str = r"
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
template <size_t Size, bool Signed> struct Integer;
template <class T, bool = std::is_integral_v<T>> struct Plain { using type = T; };
template <class T> struct Plain<T, true> { using type = Integer<sizeof(T), std::is_signed_v<T>>; };
template <class T> struct Abi : Plain<T> {};
template <class T> using abi = typename Abi<T>::type;
template <class T> struct Abi<T*> { using type = abi<T>*; };
template <class T> struct Abi<const T> { using type = const abi<T>; };
template <class... T> struct Function;
template <class R, class... A> struct Abi<R(A...)> { using type = Function<abi<R>, abi<A>...>; };
template <class T> using pointer = T*;
template <class A, class B> constexpr bool same = std::is_same_v<abi<A>, abi<B>>;
template <class F> constexpr bool exists(F) { return true; }
#define TEXT(name) std::string_view(#name)
#define SYMBOL(name) TEXT(name)
";

/// A type that C++ has too.
pub(super) trait Spell {
    fn spell() -> String;
}

macro_rules! spell {
    ($($type:ty => $spelling:expr),*) => {$(
        impl $crate::sys::spelling::Spell for $type {
            fn spell() -> String {
                $spelling.into()
            }
        }
    )*};
}

macro_rules! by_name {
    ($($name:ident)*) => { $crate::sys::spelling::spell!($($name => stringify!($name)),*); };
}

pub(super) use {by_name, spell};

spell!(i8 => "int8_t", u8 => "uint8_t", i32 => "int32_t", u32 => "uint32_t", u64 => "uint64_t");
spell!(i64 => "long long", f64 => "double", hip_sys::float2 => "float2", hip_sys::double2 => "double2");
spell!(usize => "size_t", f32 => "float", c_void => "void", () => "void");

impl<T: Spell> Spell for *mut T {
    fn spell() -> String {
        format!("{}*", T::spell())
    }
}

impl<T: Spell, const N: usize> Spell for [T; N] {
    fn spell() -> String {
        format!("{}[{N}]", T::spell())
    }
}

impl<T: Spell> Spell for *const T {
    fn spell() -> String {
        format!("{} const*", T::spell())
    }
}

impl<R: Spell, A: Spell> Spell for Option<unsafe extern "C" fn(A) -> R> {
    fn spell() -> String {
        function::<R>(&[A::spell()])
    }
}

impl<R: Spell, A: Spell, B: Spell, C: Spell> Spell for Option<unsafe extern "C" fn(A, B, C) -> R> {
    fn spell() -> String {
        function::<R>(&[A::spell(), B::spell(), C::spell()])
    }
}

/// The type of a pointer to a function that returns `R`.
pub(super) fn function<R: Spell>(arguments: &[String]) -> String {
    format!("pointer<{}({})>", R::spell(), arguments.join(", "))
}

#[derive(Default)]
pub(super) struct Claims {
    pub conditions: Vec<String>,
    pub symbols: Vec<&'static str>,
}

impl Claims {
    pub fn same_type<T: Spell>(&mut self, c_type: &str) {
        self.conditions
            .push(format!("same<{c_type}, {}>", T::spell()));
    }

    pub fn value(&mut self, expression: &str, value: impl Display) {
        self.conditions.push(format!("{expression} == {value}"));
    }

    pub fn constant<T: Spell>(&mut self, name: &str, value: u32) {
        self.same_type::<T>(&format!("decltype({name})"));
        self.value(name, value);
    }

    pub fn layout<T: Spell>(&mut self) {
        self.value(&format!("sizeof({})", T::spell()), size_of::<T>());
        self.value(&format!("alignof({})", T::spell()), align_of::<T>());
    }

    pub fn field<S: Spell, T: Spell>(&mut self, name: &str, offset: usize) {
        self.same_type::<T>(&format!("decltype({}::{name})", S::spell()));
        self.value(&format!("offsetof({}, {name})", S::spell()), offset);
    }

    pub fn function(&mut self, symbol: &'static str, pointer: &str) {
        // cuBLAS overloads its matrix products for C++.
        self.conditions
            .push(match symbol.starts_with("cublasGemm") {
                true => format!("exists<{pointer}>(&{symbol})"),
                false => format!("same<decltype(&{symbol}), {pointer}>"),
            });
        self.symbols.push(symbol);
    }
}
