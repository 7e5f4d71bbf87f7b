// The keeper owns a scratch folder and the commands that run in it. It outlives the application,
// however that ends, by just long enough to stop them and to remove the folder.

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper.h"

// Standard input is this program's image, and standard output is a socket to the application.
enum { IMAGE = 0, SOCKET = 1, IMAGE_FOR_COMMANDS = 3 };

static pid_t application;
static volatile sig_atomic_t told_to_stop;

static void wake(int signal) { told_to_stop |= signal != SIGCHLD; }

// Sleeps until a command ends, the socket has news, or a second has passed.
static int socket_has_news(void) {
    struct pollfd socket = {SOCKET, POLLIN, 0};
    const struct timespec second = {1, 0};
    sigset_t none;
    sigemptyset(&none);
    return ppoll(&socket, 1, &second, &none) > 0;
}

// A fork of the application may hold the socket open after the application's end.
static int is_abandoned(void) { return told_to_stop || getppid() != application; }

static int spawn(char** words, const char* printed, pid_t* command) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, IMAGE, IMAGE_FOR_COMMANDS);
    posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, printed, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, 1, 2);

    posix_spawnattr_t settings;
    sigset_t signals;
    posix_spawnattr_init(&settings);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&settings, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&settings, &signals);
    posix_spawnattr_setflags(&settings,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    return posix_spawnp(command, words[0], &files, &settings, words, environ);
}

// Runs one command and tells how it ended. Returns 0 if nobody is waiting for that any more.
static int run(char** words, const char* printed) {
    pid_t command;
    const int error = spawn(words, printed, &command);
    if (error) {
        write_record(SOCKET, 'x', &error, sizeof error);
        return 1;
    }
    // The command stays unreaped until the kill, so that no other process can get its number.
    siginfo_t ended = {0};
    while (!waitid(P_PID, command, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid)
        if (socket_has_news() || is_abandoned()) break;
    kill(-command, SIGKILL);
    int status = 0;
    waitpid(command, &status, 0);
    while (waitpid(-command, NULL, 0) > 0) {
    }
    if (ended.si_pid) write_record(SOCKET, 's', &status, sizeof status);
    return ended.si_pid != 0;
}

static void serve(const char* printed) {
    struct list words = {0};
    for (struct record record; !is_abandoned();) {
        if (!socket_has_news()) continue;
        if (!read_record(SOCKET, &record)) return;
        if (record.tag == 'e') putenv(record.bytes);
        if (record.tag == 'w') push(&words, record.bytes);
        if (record.tag != 'r') continue;
        if (!run(words.items, printed)) return;
        words.count = 0;
    }
}

// Drops what the application's settings would pass on to a compiler.
static void start_afresh(void) {
    application = getppid();
#ifdef SYS_close_range
    syscall(SYS_close_range, 3, ~0u, 0);
#endif
    // What a killed command had started becomes ours to wait for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGPIPE, SIG_IGN);
    const int waking[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof waking / sizeof *waking; ++i) signal(waking[i], wake);

    struct rlimit limit = {0, 0};
    setrlimit(RLIMIT_CORE, &limit);
    // Clang recurses deeply.
    const rlim_t stack = 16 << 20;
    if (!getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur < stack) {
        limit.rlim_cur = limit.rlim_max < stack ? limit.rlim_max : stack;
        setrlimit(RLIMIT_STACK, &limit);
    }
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

int keep(const char* parent_folder) {
    start_afresh();
    char *folder, *printed;
    if (asprintf(&folder, "%s/hip-rs-XXXXXX", parent_folder) < 0) return 1;
    if (!mkdtemp(folder)) {
        const int error = errno;
        write_record(SOCKET, 'x', &error, sizeof error);
        return 1;
    }
    if (asprintf(&printed, "%s/printed", folder) >= 0 && !setenv("TMPDIR", folder, 1)) {
        write_record(SOCKET, 'f', folder, strlen(folder));
        serve(printed);
    }
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
