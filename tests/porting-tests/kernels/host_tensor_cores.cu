#include <mma.h>

extern "C" void launch_on_tensor_cores() {}
