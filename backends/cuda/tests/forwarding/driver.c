// A CUDA driver with two devices and no GPU. It keeps track of memory and logs other calls.
// All state belongs to the calling thread, so each test has a driver of its own.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_REGISTERED = 713 };
enum Kind { NONE, DEVICE, POOL, MANAGED, PINNED, REGISTERED };

static _Thread_local struct Block { char *start; size_t bytes; enum Kind kind; } blocks[16];
static _Thread_local char calls[4096];
static _Thread_local int without_concurrent_access, full;

#define LOG(...) (snprintf(calls + strlen(calls), sizeof calls - strlen(calls), __VA_ARGS__), 0)
#define EACH(block) for (struct Block *block = blocks; block < blocks + 16; block++)

char *fake_calls(void) { return calls; }
void fake_deny_concurrent_access(int device) { without_concurrent_access |= 1 << device; }
void fake_fill_device(void) { full = 1; }
int fake_live_blocks(void) {
    int count = 0;
    EACH(block) count += block->kind != NONE;
    return count;
}

static int add(void *start, size_t bytes, enum Kind kind) {
    EACH(block) if (block->kind == NONE) {
        *block = (struct Block){start, bytes, kind};
        return 0;
    }
    abort();
}

static int allocate(void **start, size_t bytes, enum Kind kind) {
    *start = malloc(bytes);
    return *start ? add(*start, bytes, kind) : OUT_OF_MEMORY;
}

static int release(void *start, enum Kind first, enum Kind last) {
    EACH(block) if (block->start == start && block->kind >= first && block->kind <= last) {
        // Never freed, so that no other test is given the address.
        block->kind = NONE;
        return 0;
    }
    return first == REGISTERED ? NOT_REGISTERED : INVALID_VALUE;
}

static enum Kind kind_of(char *address) {
    EACH(block) if (block->kind != NONE && (uintptr_t)address - (uintptr_t)block->start < block->bytes)
        return block->kind;
    return NONE;
}

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { return *version = 12000, 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
// A handle is not its ordinal, so that a mix-up shows.
int cuDeviceGet(int *device, int ordinal) { return *device = 10 + ordinal, 0; }
int cuDeviceGetName(char *name, int length, int device) { return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return 0; }
int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = device, 0; }
int cuCtxGetCurrent(void **context) { return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxSynchronize(void) { return LOG("CtxSynchronize\n"); }

static _Thread_local unsigned context_flags = 24;
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { return *flags = context_flags, 0; }
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    return context_flags = flags, LOG("DevicePrimaryCtxSetFlags %d flags %u\n", device, flags);
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { CONCURRENT_MANAGED_ACCESS = 89, COOPERATIVE_LAUNCH = 95 };
    enum { PCI_BUS = 33, PCI_DEVICE = 34, PCI_DOMAIN = 50 };
    if (attribute == PCI_BUS) return *value = 0xb0 + device, 0;
    if (attribute == PCI_DEVICE) return *value = 3, 0;
    if (attribute == PCI_DOMAIN) return *value = 2, 0;
    *value = attribute == CONCURRENT_MANAGED_ACCESS ? !(without_concurrent_access >> (device - 10) & 1)
                                                    : attribute == COOPERATIVE_LAUNCH && device == 10;
    return 0;
}

int cuMemAlloc_v2(void **start, size_t bytes) {
    LOG("MemAlloc %zu\n", bytes);
    return full ? OUT_OF_MEMORY : allocate(start, bytes, DEVICE);
}
int cuMemAllocAsync(void **start, size_t bytes, void *stream) { return allocate(start, bytes, POOL); }
int cuMemAllocManaged(void **start, size_t bytes, unsigned flags) {
    return LOG("MemAllocManaged %zu\n", bytes), allocate(start, bytes, MANAGED);
}
int cuMemHostAlloc(void **start, size_t bytes, unsigned flags) {
    return LOG("MemHostAlloc %zu flags %u\n", bytes, flags), allocate(start, bytes, PINNED);
}
int cuMemHostRegister_v2(void *start, size_t bytes, unsigned flags) {
    return LOG("MemHostRegister %zu flags %u\n", bytes, flags), add(start, bytes, REGISTERED);
}
int cuMemFree_v2(void *start) { return LOG("MemFree\n"), release(start, DEVICE, MANAGED); }
int cuMemFreeHost(void *start) { return LOG("MemFreeHost\n"), release(start, PINNED, PINNED); }
int cuMemHostUnregister(void *start) {
    return LOG("MemHostUnregister\n"), release(start, REGISTERED, REGISTERED);
}
// As if the devices could reach pageable memory too.
int cuMemHostGetDevicePointer_v2(void **address, void *host, unsigned flags) { return *address = host, 0; }
int cuMemPrefetchAsync(void *start, size_t bytes, int device, size_t stream) {
    return LOG("MemPrefetchAsync %zu to %d on %zu\n", bytes, device, stream);
}

int cuMemcpyAsync(void *to, void *from, size_t bytes, size_t stream) {
    return LOG("MemcpyAsync %zu on %zu\n", bytes, stream);
}

int cuPointerGetAttributes(unsigned count, int *which, void **values, char *address) {
    enum { MEMORY_TYPE = 2, DEVICE_POINTER = 3, HOST_POINTER = 4, IS_MANAGED = 8, MEMPOOL_HANDLE = 17 };
    enum Kind kind = kind_of(address);
    for (unsigned i = 0; i < count && kind != NONE; i++) switch (which[i]) {
        case MEMORY_TYPE: *(int *)values[i] = kind >= PINNED ? 1 : 2; break;
        case DEVICE_POINTER: *(char **)values[i] = address; break;
        case HOST_POINTER: *(char **)values[i] = kind >= MANAGED ? address : NULL; break;
        case IS_MANAGED: *(int *)values[i] = kind == MANAGED; break;
        case MEMPOOL_HANDLE: *(size_t *)values[i] = kind == POOL; break;
    }
    return 0;
}

int cuDeviceGetMemPool(size_t *pool, int device) { return *pool = 100 + device, 0; }
int cuDeviceGetDefaultMemPool(size_t *pool, int device) { return *pool = 200 + device, 0; }
int cuMemPoolTrimTo(size_t pool, size_t bytes) { return LOG("MemPoolTrimTo %zu keep %zu\n", pool, bytes); }
int cuMemPoolSetAccess(size_t pool, const int (*access)[3], size_t count) {
    for (size_t i = 0; i < count; i++)
        LOG("MemPoolSetAccess %zu kind %d id %d flags %d\n", pool, access[i][0], access[i][1], access[i][2]);
    return 0;
}

int cuStreamCreateWithPriority(size_t *stream, unsigned flags, int priority) {
    return *stream = 7, LOG("StreamCreateWithPriority flags %u priority %d\n", flags, priority);
}
int cuStreamGetPriority(size_t stream, int *priority) { return *priority = -(int)stream, 0; }
int cuCtxGetStreamPriorityRange(int *least, int *greatest) { return *least = 0, *greatest = -5, 0; }
int cuStreamIsCapturing(size_t stream, int *status) { return *status = stream ? 2 : 0, 0; }
int cuStreamWaitEvent(size_t stream, size_t event, unsigned flags) { return LOG("StreamWaitEvent flags %u\n", flags); }
int cuStreamSynchronize(size_t stream) { return LOG("StreamSynchronize %zu\n", stream); }
int cuStreamGetCaptureInfo_v2(size_t stream, int *status, uint64_t *id, size_t *graph, const size_t **nodes,
                              size_t *count) {
    static const size_t last[] = {31, 32};
    return *status = 1, *id = 20, *graph = 30, *nodes = last, *count = 2, 0;
}

int cuGraphGetNodes(size_t graph, size_t *nodes, size_t *count) {
    if (nodes && *count != 2) return INVALID_VALUE;
    if (nodes) nodes[0] = graph + 1, nodes[1] = graph + 2;
    return *count = 2, 0;
}
int cuGraphNodeGetType(size_t node, int *type) { return *type = node - 100, 0; }
int cuGraphUpload(size_t graph, size_t stream) { return LOG("GraphUpload %zu on %zu\n", graph, stream); }

int cuModuleLoadData(size_t *module, const void *image) { return *module = 8, 0; }
int cuModuleUnload(size_t module) { return 0; }
int cuModuleGetFunction(size_t *function, size_t module, const char *name) { return *function = 9, 0; }
int cuFuncGetAttribute(int *value, int attribute, size_t function) { return *value = 0, 0; }
int cuFuncSetAttribute(size_t function, int attribute, int value) { return 0; }

struct Launch { size_t function; unsigned grid[3], block[3], shared_bytes; int **arguments; void *unused[3]; };

static int log_launch(const struct Launch *l) {
    if (l->unused[0] || l->unused[1] || l->unused[2]) return INVALID_VALUE;
    return LOG("kernel %zu grid %u %u %u block %u %u %u shared %u argument %d\n", l->function, l->grid[0],
               l->grid[1], l->grid[2], l->block[0], l->block[1], l->block[2], l->shared_bytes, **l->arguments);
}
int cuLaunchKernel(size_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared_bytes, size_t stream, int **arguments, void *extra) {
    LOG("LaunchKernel on %zu with second argument %d\n", stream, *arguments[1]);
    return log_launch(&(struct Launch){function, {gx, gy, gz}, {bx, by, bz}, shared_bytes, arguments, {extra}});
}
int cuLaunchCooperativeKernel(size_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                              unsigned bz, unsigned shared_bytes, size_t stream, int **arguments) {
    LOG("LaunchCooperativeKernel on %zu\n", stream);
    return log_launch(&(struct Launch){function, {gx, gy, gz}, {bx, by, bz}, shared_bytes, arguments});
}
int cuGraphExecKernelNodeSetParams_v2(size_t graph, size_t node, const struct Launch *launch) {
    return LOG("GraphExecKernelNodeSetParams %zu node %zu\n", graph, node), log_launch(launch);
}
