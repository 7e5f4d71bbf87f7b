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

// From now on, each file that this process looks for is reported there.
void report_lookups(int to);

int keep(const char* parent_folder);
int run_hiprtc(const char* job_file, const char* reply_file);
