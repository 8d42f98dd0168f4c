#include "system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

typedef struct declared_file {
    struct declared_file *next;
    const char *flag; /* NULL for an input */
    bool exists;
    struct stat status;
    char name[PATH_MAX], path[2 * PATH_MAX]; /* as given, and with links followed */
    FILE *stream;
    char new_contents[PATH_MAX + 64], old_contents[PATH_MAX + 64]; /* temporary names, or empty */
} declared_file;

static declared_file *declared; /* outputs first, so that a new input need not pass the others */
static pid_t owner;             /* of the temporary files: a forked child leaves them alone */
static struct sigaction earlier_actions[NSIG];

static bool fail(const declared_file *file, message *error) {
    return message_fail(error, "%s: %s", file->name, strerror(errno));
}

/* Unlike realpath, this follows a link to a file that is yet to be made, and stops at a
 * descriptor's entry in /proc. */
static bool follow_links(declared_file *file) {
    snprintf(file->path, sizeof file->path, "%s%s", *file->name == '/' ? "/" : "./", file->name);
    for (int links = 0; links < MAX_LINKS; links++) {
        char folder[PATH_MAX], last[PATH_MAX], link[PATH_MAX] = "";
        char *slash = strrchr(file->path, '/');
        snprintf(last, sizeof last, "%s", slash + 1);
        slash[1] = '\0';
        if (!realpath(file->path, folder))
            return false;
        snprintf(file->path, sizeof file->path, "%s/%s", folder, last);
        if (strncmp(folder, "/proc/", 6) == 0 || readlink(file->path, link, sizeof link - 1) < 0)
            return file->exists ? access(file->name, W_OK) == 0 : access(folder, W_OK) == 0;
        snprintf(file->path, sizeof file->path, "%s/%s", *link == '/' ? "" : folder, link);
    }
    errno = ELOOP;
    return false;
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(const declared_file *file, int descriptor) {
    struct stat status;
    return file->exists && S_ISREG(file->status.st_mode) && fstat(descriptor, &status) == 0 &&
           same_inode(&status, &file->status);
}

/* A terminal, a socket or /dev/null holds nothing that could be lost. */
static bool overlap(const declared_file *a, const declared_file *b) {
    if (!a->exists || !b->exists)
        return a->flag && b->flag && strcmp(a->path, b->path) == 0;
    return same_inode(&a->status, &b->status) && !S_ISCHR(a->status.st_mode) &&
           !S_ISSOCK(a->status.st_mode);
}

static bool check_output(const declared_file *output, message *error) {
    for (const declared_file *other = declared; other; other = other->next)
        if (other != output && overlap(output, other))
            return message_fail(error, "%s %s: is the same file as %s %s; name another output",
                                output->flag, output->name, other->flag ? other->flag : "the input",
                                other->name);
    return true;
}

static declared_file *declare(const char *flag, const char *path) {
    declared_file *file = allocate(1, sizeof *file);
    declared_file **place = &declared;
    while (!flag && *place && (*place)->flag)
        place = &(*place)->next;
    file->next = *place;
    file->flag = flag;
    snprintf(file->name, sizeof file->name, "%s", path);
    file->exists = stat(path, &file->status) == 0;
    return *place = file;
}

bool input_declare(const char *path, message *error) {
    const declared_file *input = declare(NULL, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    for (const declared_file *other = declared; other->flag; other = other->next)
        if (overlap(input, other))
            return check_output(other, error);
    return !is_open_as(input, STDOUT_FILENO) ||
           message_fail(error, "%s: is both an input and standard output", input->name);
}

bool output_declare(const char *flag, const char *path, message *error) {
    if (!path)
        return true;
    declared_file *output = declare(flag, path);
    if (output->exists && S_ISDIR(output->status.st_mode))
        return message_fail(error, "%s: %s", path, strerror(EISDIR));
    if ((!output->exists && errno != ENOENT) || !follow_links(output))
        return fail(output, error);
    return check_output(output, error);
}

static void remove_new_contents(void) {
    for (const declared_file *file = declared; file && getpid() == owner; file = file->next)
        if (*file->new_contents)
            unlink(file->new_contents);
}

static void on_signal(int number) {
    remove_new_contents();
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void clean_up_at_any_end(void) {
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGPIPE, SIGALRM,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    if (owner)
        return;
    owner = getpid();
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction *earlier = &earlier_actions[signals[i]];
        if (sigaction(signals[i], NULL, earlier) == 0 && earlier->sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    atexit(remove_new_contents);
}

/* It lies beside the real file, so that a rename puts it in place in one step. */
static void name_temporary(const declared_file *file, char name[PATH_MAX + 64]) {
    static unsigned count;
    snprintf(name, PATH_MAX + 64, "%.*s/exactq-%ld-%u.part",
             (int)(strrchr(file->path, '/') - file->path), file->path, (long)getpid(), count++);
}

static FILE *open_stream(declared_file *file) {
    const int descriptor = strncmp(file->path, "/proc/", 6) == 0
                               ? (int)strtol(strrchr(file->path, '/') + 1, NULL, 10)
                               : -1;
    /* Sharing the descriptor keeps its position, and whether it appends. */
    for (int shared = STDOUT_FILENO; shared <= STDERR_FILENO || shared <= descriptor; shared++)
        if ((shared <= STDERR_FILENO || shared == descriptor) && is_open_as(file, shared))
            return fdopen(fcntl(shared, F_DUPFD_CLOEXEC, 0), "wb");
    if (descriptor >= 0 || (file->exists && !S_ISREG(file->status.st_mode)))
        return fopen(file->name, "abe");
    clean_up_at_any_end();
    name_temporary(file, file->new_contents);
    FILE *stream = fopen(file->new_contents, "wbxe");
    if (!stream)
        *file->new_contents = '\0';
    else if (file->exists)
        fchmod(fileno(stream), file->status.st_mode & ACCESSPERMS);
    return stream;
}

static declared_file *find_output(const char *path) {
    declared_file *file = declared;
    while (!file->flag || strcmp(file->name, path) != 0)
        file = file->next;
    return file;
}

bool output_is_stdout(const char *path) {
    const declared_file *file = find_output(path);
    struct stat status;
    return file->exists && fstat(STDOUT_FILENO, &status) == 0 &&
           same_inode(&status, &file->status) && !S_ISCHR(status.st_mode);
}

FILE *output_open(const char *path, message *error) {
    declared_file *file = find_output(path);
    if (!check_output(file, error))
        return NULL;
    fflush(stdout);
    file->stream = open_stream(file);
    if (!file->stream)
        fail(file, error);
    return file->stream;
}

static bool close_stream(declared_file *file, message *error) {
    FILE *stream = file->stream;
    file->stream = NULL;
    const bool written =
        fflush(stream) == 0 && !ferror(stream) && (!*file->new_contents || !fsync(fileno(stream)));
    return (fclose(stream) == 0 && written) || fail(file, error);
}

static declared_file *first_pending(declared_file *file) {
    while (file && !*file->new_contents)
        file = file->next;
    return file;
}

/* Each file but the last keeps its old contents aside, until those after it are in place. */
static bool replace_from(declared_file *file, message *error) { /* NOLINT(misc-no-recursion) */
    if (!file)
        return true;
    declared_file *next = first_pending(file->next);
    const bool keeps_old = next && file->exists;
    name_temporary(file, file->old_contents);
    if (keeps_old && rename(file->path, file->old_contents) != 0)
        return fail(file, error);
    const bool placed = rename(file->new_contents, file->path) == 0 || fail(file, error);
    if (placed && replace_from(next, error)) {
        *file->new_contents = '\0';
        if (keeps_old)
            unlink(file->old_contents);
        return true;
    }
    if (keeps_old)
        rename(file->old_contents, file->path);
    else if (placed)
        unlink(file->path);
    return false;
}

bool outputs_commit(message *error) {
    for (declared_file *file = declared; file; file = file->next)
        if (file->stream && !(check_output(file, error) && close_stream(file, error)))
            return false;
    sigset_t all, earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    const bool replaced = replace_from(first_pending(declared), error);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return replaced;
}

bool make_folders(const char *path) {
    char *partial = copy_text(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, ACCESSPERMS);
        *slash = '/';
    }
    free(partial);
    struct stat status;
    return mkdir(path, ACCESSPERMS) == 0 ||
           (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool lacks_last_newline(FILE *file) {
    const bool lacks = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
    fseek(file, 0, SEEK_END);
    return lacks;
}

bool file_append(const char *path, const char *lines, message *error) {
    FILE *file = fopen(path, "a+e");
    bool written = file && fprintf(file, "%s%s", lacks_last_newline(file) ? "\n" : "", lines) > 0;
    written &= file && fclose(file) == 0;
    return written || message_fail(error, "%s: %s", path, strerror(errno));
}
