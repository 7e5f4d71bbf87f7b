#error "the CPU device does not have rocWMMA, which is built on ROCm's own headers. It runs the builtins beneath it: __builtin_amdgcn_wmma_* and __builtin_amdgcn_mfma_*"
