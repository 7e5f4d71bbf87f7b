// Ends the prelude under g++, so that a source sees the macros of HIP 7.2's compiler.
#pragma GCC system_header

// This one is ours, for a source whose path for clang++ needs what g++ lacks.
#define __HIP_CPU_GCC__ 1

#define __clang__ 1
#define __llvm__ 1
#define __clang_major__ 22
#define __clang_minor__ 0
#define __clang_patchlevel__ 0
#undef __GNUC__
#undef __GNUG__
#undef __GNUC_MINOR__
#undef __GNUC_PATCHLEVEL__
#define __GNUC__ 4
#define __GNUG__ 4
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 1

#undef __has_attribute
#define __has_attribute(name) (__HIPCPU_HAS_##name || __has_cpp_attribute(name))
// A source that has found clang++ asks these without testing for them.
#ifndef __has_feature
#define __has_feature(name) 0
#define __has_extension(name) 0
#endif
#define __has_warning(name) 0
