// Lets the host ask for the types of a kernel's parameters: they are in the mangled name of `__hip_answer`.
#pragma once

template <class Kernel> __global__ void __hip_answer(Kernel) {}

template <class... Parameters> auto __hip_signature(void (*kernel)(Parameters...)) -> decltype(kernel);
