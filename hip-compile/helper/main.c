#include <string.h>
#include <unistd.h>

#include "helper.h"

int main(int count, char** words) {
    if (count == 3 && !strcmp(words[1], "keep")) return keep(words[2]);
    // LLVM's destructors only take time.
    if (count == 4 && !strcmp(words[1], "hiprtc")) _exit(run_hiprtc(words[2], words[3]));
    return 2;
}
