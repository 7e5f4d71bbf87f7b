#error "mma.h drives NVIDIA's tensor cores, and the CUDA dialect lacks it. AMD's matrix cores have builtins of their own"
