// Stands between the compiler and the C library, to report a full disk.
//
// No header that declares `open` is included: some rename it, or define it inline.

#include <dlfcn.h>
#include <linux/fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "helper.h"

static long checked(long result) {
    if (result < 0) exit_if_disk_is_full();
    return result;
}

// LLVM prints its IR to standard error a word at a time, so that gets a line buffer.
ssize_t write(int to, const void* bytes, size_t size) {
    static __thread char line[512];
    static __thread size_t length;
    const int is_held = to == STDERR_FILENO && size && size <= sizeof line - length;
    if (is_held) {
        memcpy(line + length, bytes, size);
        length += size;
        if (line[length - 1] != '\n') return size;
    }
    if (to == STDERR_FILENO && length) checked(syscall(SYS_write, to, line, length)), length = 0;
    return is_held ? (ssize_t)size : checked(syscall(SYS_write, to, bytes, size));
}

int mkdir(const char* path, unsigned mode) { return checked(syscall(SYS_mkdirat, AT_FDCWD, path, mode)); }

static int reserves_room;

void reserve_room_for_outputs(void) { reserves_room = 1; }

// The linker sizes its output and maps it. Without the room set aside, a full disk would be a SIGBUS.
static int resize(int file, off_t size) {
    if (reserves_room) checked(syscall(SYS_fallocate, file, 0, (off_t)0, size));
    return syscall(SYS_ftruncate, file, size);
}

int ftruncate(int file, off_t size) { return resize(file, size); }
#ifdef __GLIBC__
int ftruncate64(int file, off64_t size) { return resize(file, size); }
#endif

#define OPEN(name)                                                    \
    int name(const char* path, int flags, ...) {                      \
        va_list rest;                                                 \
        va_start(rest, flags);                                        \
        const int mode = va_arg(rest, int);                           \
        va_end(rest);                                                 \
        int (*real)(const char*, int, ...) = dlsym(RTLD_NEXT, #name); \
        return checked(real(path, flags, mode));                      \
    }
OPEN(open)
OPEN(open64)
