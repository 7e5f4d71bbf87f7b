// What a device has of <stdio.h>, <stdlib.h> and <string.h>. The functions are built in.
#ifndef __HIP_RS_LIBRARY
#define __HIP_RS_LIBRARY

#include <__hip_rs/stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

namespace std {
using ::abs; using ::labs; using ::llabs;
using ::free; using ::malloc; using ::memcpy; using ::memset; using ::printf;
}  // namespace std

#endif
