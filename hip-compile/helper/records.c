#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "helper.h"

static int read_all(int from, void* room, size_t size) {
    for (char* next = room; size;) {
        const ssize_t got = read(from, next, size);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return 0;
        next += got, size -= got;
    }
    return 1;
}

int read_record(int from, struct record* record) {
    uint64_t size;
    if (!read_all(from, &record->tag, 1) || !read_all(from, &size, sizeof size)) return 0;
    record->size = size;
    record->bytes = calloc(size + 1, 1);
    return record->bytes && read_all(from, record->bytes, size);
}

void write_record(int to, char tag, const void* bytes, size_t size) {
    uint64_t length = size;
    // One write keeps the records of several threads apart.
    struct iovec parts[] = {{&tag, 1}, {&length, sizeof length}, {(void*)bytes, size}};
    const ssize_t written = writev(to, parts, 3);
    if (written < 0) exit_if_disk_is_full();
    else if ((size_t)written < 1 + sizeof length + size) _exit(ENOSPC);
}

void exit_if_disk_is_full(void) {
    if (errno == ENOSPC || errno == EDQUOT) _exit(errno);
}

void push(struct list* list, char* item) {
    list->items = realloc(list->items, (list->count + 2) * sizeof item);
    if (!list->items) abort();
    list->items[list->count++] = item;
    list->items[list->count] = NULL;
}
