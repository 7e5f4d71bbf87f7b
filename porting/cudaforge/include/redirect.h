// Sends a library's calls of HIP's runtime to the stand-in for cudarc, which has them in src/static_library.rs.
// The compiler itself writes the first calls, so only the assembler can rename them.
#ifndef __CUDA_ARCH__
#define __CUDAFORGE_REDIRECT(name) asm(".set " #name ", cudarc_" #name);
__CUDAFORGE_REDIRECT(__hipRegisterFatBinary)
__CUDAFORGE_REDIRECT(__hipRegisterFunction)
__CUDAFORGE_REDIRECT(__hipPushCallConfiguration)
__CUDAFORGE_REDIRECT(__hipPopCallConfiguration)
__CUDAFORGE_REDIRECT(hipLaunchKernel)
asm(".set __hipRegisterVar, cudarc_ignore");
asm(".set __hipUnregisterFatBinary, cudarc_ignore");

// A kernel has all of its shared memory without asking.
asm(".set hipFuncSetAttribute, cudarc_ignore");
asm(".set hipPeekAtLastError, cudarc_hipGetLastError");
__CUDAFORGE_REDIRECT(hipGetLastError)
__CUDAFORGE_REDIRECT(hipGetErrorString)
__CUDAFORGE_REDIRECT(hipGetDevice)
__CUDAFORGE_REDIRECT(hipMallocAsync)
__CUDAFORGE_REDIRECT(hipFreeAsync)
__CUDAFORGE_REDIRECT(hipMemsetAsync)
__CUDAFORGE_REDIRECT(hipStreamSynchronize)
#endif
