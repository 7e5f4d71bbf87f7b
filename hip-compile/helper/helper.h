// The helper is one program with two jobs: it is the keeper, and it runs hiprtc.
#pragma once

#include <stddef.h>

// All that it reads and writes is records: a tag, a length of eight bytes, and that many bytes.
struct record {
    char tag;
    size_t size;
    char* bytes;  // followed by a NUL
};

// Returns 0 if there is no whole record.
int read_record(int from, struct record* record);
void write_record(int to, char tag, const void* bytes, size_t size);

struct list {
    char** items;  // followed by a null pointer
    int count;
};

void push(struct list* list, char* item);

// Ends this process if errno says that a disk is full, with that as its status. The compiler would
// blame the source, or go on with a file that is cut short.
void exit_if_disk_is_full(void);

// From now on, a file that is resized gets its room at once. A runtime's sparse files must come before.
void reserve_room_for_outputs(void);

int keep(const char* parent_folder);
int run_hiprtc(const char* job_file, const char* reply_file);
