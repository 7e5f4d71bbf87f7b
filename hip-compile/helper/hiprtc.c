// Makes the hiprtc calls of one compilation or link. src/process/hiprtc.rs names the records' tags.

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "helper.h"

enum { LLVM_BITCODE = 100 };

struct job {
    char *source, *device;
    struct list header_names, header_texts, options, expressions, objects, object_ends;
    int wants_bitcode;
};

static int reply;
// hiprtc, and the runtime if this is a link.
static void *compiler, *runtime;

static _Noreturn void fail_to_load(void) {
    const char* cause = dlerror();
    fprintf(stderr, "%s\n", cause ? cause : "a library lacks a function");
    _exit(1);
}

static void* find(void* library, const char* name) {
    void* function = dlsym(library, name);
    if (!function) fail_to_load();
    return function;
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

// Reports a call for HIP_TRACE and for errors. Returns whether it succeeded.
static int report(const char* function, int status, long long start, const char* format, ...) {
    char arguments[256], line[384];
    va_list values;
    va_start(values, format);
    vsnprintf(arguments, sizeof arguments, format, values);
    va_end(values);
    const int length = snprintf(line, sizeof line, "%s\t%s\t%d\t%lld", function, arguments, status,
                                nanoseconds() - start);
    write_record(reply, 'c', line, length);
    return status == 0;
}

#define CALL(name, parameters, format, ...)                              \
    ({                                                                   \
        int(*function) parameters = find(compiler, name);                \
        const long long start = nanoseconds();                           \
        report(name, function(__VA_ARGS__), start, format, __VA_ARGS__); \
    })

// Passes on a result that hiprtc hands over in two calls: its size, then its bytes.
static int pass_on(void* program, char tag, const char* size_function, const char* bytes_function) {
    size_t size = 0;
    if (!CALL(size_function, (void*, size_t*), "prog=%p, size=%p", program, &size)) return 0;
    // Versions differ on whether the size counts a final NUL.
    char* bytes = calloc(size + 1, 1);
    if (size && !CALL(bytes_function, (void*, char*), "prog=%p, bytes=%p", program, bytes)) return 0;
    write_record(reply, tag, bytes, size);
    return 1;
}

static int compile(struct job* job) {
    void* program = NULL;
    if (!CALL("hiprtcCreateProgram", (void**, const char*, const char*, int, char**, char**),
              "prog=%p, src=%p, name=\"%s\", numHeaders=%d, headers=%p, includeNames=%p", &program,
              job->source, "kernel.hip", job->header_names.count, job->header_texts.items,
              job->header_names.items))
        return 0;
    for (int i = 0; i < job->expressions.count; ++i)
        if (!CALL("hiprtcAddNameExpression", (void*, const char*), "prog=%p, name_expression=%p", program,
                  job->expressions.items[i]))
            return 0;

    reserve_room_for_outputs();
    const int compiled = CALL("hiprtcCompileProgram", (void*, int, char**), "prog=%p, numOptions=%d, options=%p",
                              program, job->options.count, job->options.items);
    if (!pass_on(program, 'l', "hiprtcGetProgramLogSize", "hiprtcGetProgramLog") || !compiled) return 0;
    if (job->wants_bitcode ? !pass_on(program, 'b', "hiprtcGetBitcodeSize", "hiprtcGetBitcode")
                           : !pass_on(program, 'b', "hiprtcGetCodeSize", "hiprtcGetCode"))
        return 0;

    for (int i = 0; i < job->expressions.count; ++i) {
        const char* symbol = NULL;
        if (!CALL("hiprtcGetLoweredName", (void*, const char*, const char**),
                  "prog=%p, name_expression=%p, lowered_name=%p", program, job->expressions.items[i], &symbol) ||
            !symbol)
            return 0;
        write_record(reply, 'y', symbol, strlen(symbol));
    }
    return CALL("hiprtcDestroyProgram", (void**), "prog=%p", &program);
}

static int link_objects(struct job* job) {
    // The linker takes its target from the current device.
    int (*set_device)(int) = find(runtime, "hipSetDevice");
    const int status = set_device(atoi(job->device));
    if (status) {
        fprintf(stderr, "the linker cannot open device %s: hipSetDevice gave %d\n", job->device, status);
        return 0;
    }
    void *linker = NULL, *none = NULL, *image = NULL;
    if (!CALL("hiprtcLinkCreate", (unsigned, void*, void*, void**),
              "num_options=%u, option_ptr=%p, option_vals_pptr=%p, hip_link_state_ptr=%p", 0, none, none, &linker))
        return 0;
    for (int i = 0; i < job->objects.count; ++i) {
        // The linker writes each input to a file of this name.
        char name[32], *object = job->objects.items[i];
        snprintf(name, sizeof name, "object%d.bc", i);
        if (!CALL("hiprtcLinkAddData", (void*, int, void*, size_t, const char*, unsigned, void*, void*),
                  "hip_link_state=%p, input_type=%d, image=%p, image_size=%zu, name=\"%s\"", linker,
                  LLVM_BITCODE, object, job->object_ends.items[i] - object, name, 0, none, none))
            return 0;
    }
    reserve_room_for_outputs();
    size_t size = 0;
    if (!CALL("hiprtcLinkComplete", (void*, void**, size_t*), "hip_link_state=%p, bin_out=%p, size_out=%p",
              linker, &image, &size) ||
        !image)
        return 0;
    write_record(reply, 'b', image, size);
    return CALL("hiprtcLinkDestroy", (void*), "hip_link_state=%p", linker);
}

static void* load(const char* path) {
    void* library = dlopen(path, RTLD_LAZY);
    if (!library) fail_to_load();
    return library;
}

int run_hiprtc(const char* job_file, const char* reply_file) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int input = open(job_file, O_RDONLY | O_CLOEXEC);
    reply = open(reply_file, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (input < 0 || reply < 0) {
        perror("cannot open the job's files");
        return 1;
    }
    struct job job = {0};
    for (struct record record; read_record(input, &record);) switch (record.tag) {
            case 'L': load(record.bytes); break;
            case 'C': compiler = load(record.bytes); break;
            case 'R': runtime = load(record.bytes); break;
            case 's': job.source = record.bytes; break;
            case 'n': push(&job.header_names, record.bytes); break;
            case 't': push(&job.header_texts, record.bytes); break;
            case 'o': push(&job.options, record.bytes); break;
            case 'e': push(&job.expressions, record.bytes); break;
            case 'B': job.wants_bitcode = 1; break;
            case 'd': job.device = record.bytes; break;
            case 'b':
                push(&job.objects, record.bytes);
                push(&job.object_ends, record.bytes + record.size);
        }
    const int succeeded = job.device ? link_objects(&job) : compile(&job);
    fflush(NULL);
    write_record(reply, succeeded ? '+' : '-', NULL, 0);
    return 0;
}
