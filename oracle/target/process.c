#include "target/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16, EXIT_SECONDS = 3, MAX_CHILDREN = 1024, SHELL_SIGNAL_BASE = 128 };

launch launch_command(const char *command, const char *path) {
    return (launch){.command = copy_text(command), .path = copy_text(path)};
}

launch launch_function(int (*body)(const char *path), const char *path) {
    return (launch){.body = body, .path = copy_text(path)};
}

void launch_free(launch *start) {
    free(start->command);
    free(start->path);
    *start = (launch){0};
}

/* Each child leads a process group, so that killing it reaches what its shell started. That puts it
 * beyond the terminal's Ctrl-C, so a signal that ends us is passed on. */
static _Atomic pid_t groups[MAX_CHILDREN];
static _Atomic pid_t owner_of_groups;

static void replace_group(pid_t old, pid_t replacement) {
    for (size_t i = 0; i < MAX_CHILDREN; i++) {
        pid_t expected = old;
        if (atomic_compare_exchange_strong(&groups[i], &expected, replacement))
            return;
    }
}

static void end_with_children(int number) {
    for (size_t i = 0; i < MAX_CHILDREN && owner_of_groups == getpid(); i++) {
        pid_t group = groups[i];
        if (group)
            kill(-group, SIGKILL);
    }
    (void)raise(number);
}

static void watch_group(pid_t group) {
    if (atomic_exchange(&owner_of_groups, getpid()) != getpid())
        for (size_t i = 0; i < MAX_CHILDREN; i++)
            groups[i] = 0; /* any that are listed belong to the process that forked us */
    replace_group(0, group);
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        action = (struct sigaction){.sa_handler = end_with_children, .sa_flags = (int)SA_RESETHAND};
        sigaction(signals[i], &action, NULL);
    }
}

/* A child that does not exec would otherwise hold the other children's pipes open. closefrom
 * would do, but glibc has it only from 2.34 on. */
static void close_other_files(void) {
    DIR *files = opendir("/proc/self/fd");
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));) {
        const int number = (int)strtol(entry->d_name, NULL, 10);
        if (number > STDERR_FILENO && number != dirfd(files))
            close(number);
    }
    closedir(files);
}

_Noreturn static void become_child(const launch *start, int input, int output) {
    setpgid(0, 0);
    /* A crash is a finding with its own case; shrinking one would leave hundreds of core files. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    close_other_files();
    if (start->body)
        _exit(start->body(start->path));
    execl("/bin/sh", "sh", "-c", start->command, "sh", start->path, (char *)NULL);
    perror("exactq: /bin/sh");
    _exit(2);
}

/* The seconds that EXACTQ_TIMEOUT gives, `fallback` if it is not set, or NaN if it is no time. */
static double time_limit(double fallback) {
    const char *text = getenv("EXACTQ_TIMEOUT");
    if (!text || !*text)
        return fallback;
    char *end = NULL;
    double seconds = strtod(text, &end);
    return *end == '\0' && seconds > 0 ? seconds : NAN;
}

bool process_start(process *child, const launch *start, message *error) {
    if (isnan(time_limit(0))) {
        message_set(error, "EXACTQ_TIMEOUT: give a number of seconds above 0");
        return false;
    }
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    (void)fflush(NULL); /* or a child that does not exec would write our buffers again */
    pid_t id = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 ? fork() : -1;
    if (id == 0)
        become_child(start, input[0], output[1]);
    if (id < 0) {
        message_set(error, "cannot start a process: %s", strerror(errno));
        for (size_t end = 0; end < 2; end++) {
            close(input[end]);
            close(output[end]);
        }
        return false;
    }
    setpgid(id, id);
    watch_group(id);
    close(output[1]);
    fcntl(input[1], F_SETFL, O_NONBLOCK);
    /* While we hold the reading end too, writing to a dead child cannot raise SIGPIPE. */
    *child = (process){.id = id, .input = input[1], .input_reader = input[0], .output = output[0]};
    return true;
}

static void send_some(process *child) {
    ssize_t sent =
        child->unsent_bytes ? write(child->input, child->unsent, child->unsent_bytes) : 0;
    if (sent > 0) {
        child->unsent += sent;
        child->unsent_bytes -= (size_t)sent;
    }
}

void process_ask(process *child, const void *bytes, size_t count, double seconds) {
    child->is_hurried = false;
    child->unsent = bytes;
    child->unsent_bytes = count;
    child->seconds = time_limit(seconds) + floor((double)count / 1e5);
    child->deadline = seconds_now() + child->seconds;
    send_some(child);
}

void process_hurry(process *child, double seconds) {
    if (seconds > 0 && seconds < child->seconds) {
        child->deadline -= child->seconds - seconds;
        child->seconds = seconds;
        child->is_hurried = true;
    }
}

static ssize_t read_some(process *child) {
    if (child->capacity - child->received_bytes < READ_BYTES) {
        child->capacity = 2 * (child->received_bytes + READ_BYTES);
        uint8_t *grown = allocate(child->capacity, 1);
        if (child->received)
            memcpy(grown, child->received, child->received_bytes);
        free(child->received);
        child->received = grown;
    }
    ssize_t count = read(child->output, child->received + child->received_bytes, READ_BYTES);
    if (count > 0)
        child->received_bytes += (size_t)count;
    return count;
}

receive_status process_receive(process *child) {
    for (;;) {
        double left = child->deadline - seconds_now();
        if (left <= 0)
            return RECEIVE_TIMED_OUT;
        struct pollfd pipes[] = {{.fd = child->output, .events = POLLIN},
                                 {.fd = child->input, .events = POLLOUT}};
        if (poll(pipes, child->unsent_bytes ? 2 : 1, (int)fmin(ceil(left * 1e3), INT_MAX)) <= 0)
            continue;
        if (pipes[1].revents)
            send_some(child);
        if (!pipes[0].revents)
            continue;
        ssize_t count = read_some(child);
        if (count >= 0 || errno != EINTR)
            return count > 0 ? RECEIVED_SOME : RECEIVED_END;
    }
}

void process_consume(process *child, size_t count) {
    child->received_bytes -= count;
    memmove(child->received, child->received + count, child->received_bytes);
}

/* Leaves the child unreaped, so that its group's id cannot pass to another before we kill it. */
static siginfo_t await_exit(const process *child, double seconds) {
    siginfo_t status = {0};
    double deadline = seconds_now() + seconds;
    while (waitid(P_PID, (id_t)child->id, &status, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           status.si_pid == 0 && seconds_now() < deadline)
        poll(NULL, 0, 1);
    return status;
}

void process_kill(process *child) {
    if (!child->id)
        return;
    kill(-child->id, SIGKILL);
    replace_group(child->id, 0);
    while (waitpid(child->id, NULL, 0) < 0 && errno == EINTR) {
    }
    if (child->input >= 0)
        close(child->input);
    close(child->input_reader);
    close(child->output);
    free(child->received);
    *child = (process){0};
}

void process_stop(process *child) {
    if (!child->id)
        return;
    close(child->input);
    child->input = -1;
    await_exit(child, EXIT_SECONDS);
    process_kill(child);
}

/* The signal that ended it or, going by the status, a program that its shell ran; else 0. */
static int fatal_signal(const siginfo_t *status) {
    if (status->si_code != CLD_EXITED)
        return status->si_status;
    int number = status->si_status - SHELL_SIGNAL_BASE;
    return number > 0 && number <= SIGSYS ? number : 0;
}

bool process_has_read_all(const process *child) {
    int unread = 0;
    return !child->unsent_bytes && ioctl(child->input_reader, FIONREAD, &unread) == 0 && !unread;
}

int process_exit_status(const process *child) {
    const siginfo_t status = await_exit(child, EXIT_SECONDS);
    return status.si_code == CLD_EXITED ? status.si_status : 0;
}

bool process_explain(process *child, receive_status cause, message *what) {
    siginfo_t status = await_exit(child, cause == RECEIVED_END ? EXIT_SECONDS : 0);
    int number = status.si_pid ? fatal_signal(&status) : 0;
    if (number)
        message_set(what, "crashed: %s", strsignal(number));
    else if (status.si_pid)
        message_set(what, "exited with status %d before it answered", status.si_status);
    else if (cause == RECEIVED_END)
        message_set(what, "closed its output before it answered");
    else
        message_set(what, "timed out: no answer within %g s%s", child->seconds,
                    child->is_hurried ? "" : " (EXACTQ_TIMEOUT sets the limit)");
    process_kill(child);
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}
