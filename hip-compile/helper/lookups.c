// Stands between the compiler and the C library, to report each file that it looks for, and a full disk.
//
// No header that declares these functions is included: some rename them, or define them inline.

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/fcntl.h>
#include <linux/stat.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "helper.h"

static int reply = -1;

void report_lookups(int to) { reply = to; }

// Reports what is at `path`, before the compiler reads it. Returns the file's type, or 0.
static int report(char tag, const char* path) {
    const size_t length = reply < 0 ? 0 : strlen(path);
    if (!length || length > PATH_MAX) return 0;
    struct statx found = {0};
    // Where the call is forbidden, a type that nothing has keeps the result out of the cache.
    if (syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BASIC_STATS, &found) &&
        (errno == ENOSYS || errno == EPERM))
        found.stx_mode = 0170000;
    const int type = found.stx_mode & 0170000;
    struct {
        uint64_t stamp[5];
        char path[PATH_MAX];
    } lookup = {{type, found.stx_ino, found.stx_size, found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec}, ""};
    memcpy(lookup.path, path, length);
    write_record(reply, tag, &lookup, sizeof lookup.stamp + length);
    return type;
}

// Reading a pipe or a device may never end.
static int is_endless(int type, const char* path) {
    enum { PIPE = 0010000, DEVICE = 0020000 };
    return type == PIPE || (type == DEVICE && strcmp(path, "/dev/null") && strcmp(path, "/dev/urandom"));
}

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

#define OPEN(name)                                                                 \
    int name(const char* path, int flags, ...) {                                   \
        va_list rest;                                                              \
        va_start(rest, flags);                                                     \
        const int mode = va_arg(rest, int);                                        \
        va_end(rest);                                                              \
        if ((flags & O_ACCMODE) == O_RDONLY && is_endless(report('O', path), path)) { \
            fprintf(stderr, "%s is a pipe or a device, not a file\n", path);       \
            errno = EINVAL;                                                        \
            return -1;                                                             \
        }                                                                          \
        int (*real)(const char*, int, ...) = dlsym(RTLD_NEXT, #name);              \
        return checked(real(path, flags, mode));                                   \
    }
OPEN(open)
OPEN(open64)

#define STAT(name)                                                  \
    int name(const char* path, void* status) {                      \
        report('S', path);                                          \
        int (*real)(const char*, void*) = dlsym(RTLD_NEXT, #name);  \
        return real(path, status);                                  \
    }
STAT(stat)
STAT(stat64)

// What programs built for a glibc before 2.33 call in place of stat.
#define OLD_STAT(name)                                                          \
    int name(int version, const char* path, void* status) {                     \
        report('S', path);                                                      \
        int (*real)(int, const char*, void*) = dlsym(RTLD_NEXT, #name);         \
        return real ? real(version, path, status)                               \
                    : syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);       \
    }
#ifdef SYS_newfstatat
OLD_STAT(__xstat)
OLD_STAT(__xstat64)
#endif
