#include "system/programs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *words_add(word_list *list, const char *format, ...) {
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    char **grown = (char **)reallocarray((void *)list->items, list->count + 2, sizeof *grown);
    if (length < 0 || !grown)
        out_of_memory();
    list->items = grown;
    grown[list->count++] = word;
    grown[list->count] = NULL;
    return word;
}

void words_split(word_list *list, const char *text) {
    while (*(text += strspn(text, " "))) {
        const size_t length = strcspn(text, " ");
        words_add(list, "%.*s", (int)length, text);
        text += length;
    }
}

void words_extend(word_list *list, const word_list *more) {
    for (size_t i = 0; i < more->count; i++)
        words_add(list, "%s", more->items[i]);
}

void words_free(word_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
    *list = (word_list){0};
}

void print_shell_word(FILE *out, const char *word) {
    bool is_plain = *word != '\0';
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || strchr("+,-./:=_", *c);
    if (is_plain) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", out);
        else
            fputc(*c, out);
    }
    fputc('\'', out);
}

char *words_quote(const word_list *list) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    for (size_t i = 0; i < list->count; i++) {
        fputs(i ? " " : "", out);
        print_shell_word(out, list->items[i]);
    }
    close_text(out);
    return text;
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? copy_text(name) : NULL;
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        const size_t length = strcspn(folders, ":");
        char *path = format_text("%.*s/%s", (int)length, folders, name);
        if (is_program(path))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

size_t core_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

typedef struct started_program {
    pid_t id;
    int output; /* a file in memory, which cannot fill up and block the program as a pipe would */
    int error;
} started_program;

static started_program start(const word_list *command) {
    started_program self = {.output = memfd_create("output", MFD_CLOEXEC)};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, self.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, self.output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    self.error = self.output < 0 ? errno
                                 : posix_spawnp(&self.id, command->items[0], &files, NULL,
                                                command->items, environ);
    posix_spawn_file_actions_destroy(&files);
    return self;
}

static void finish(program_run *run, started_program self) {
    int status = -1;
    while (!self.error && waitpid(self.id, &status, 0) < 0 && errno == EINTR) {
    }
    size_t length = 0;
    FILE *out = open_text(&run->output, &length);
    if (self.error)
        fprintf(out, "%s: %s\n", run->command.items[0], strerror(self.error));
    char bytes[BUFSIZ];
    for (ssize_t count, at = 0; (count = pread(self.output, bytes, sizeof bytes, at)) > 0;
         at += count)
        fwrite(bytes, 1, (size_t)count, out);
    close_text(out);
    if (self.output >= 0)
        close(self.output);
    run->succeeded = status == 0;
}

bool programs_run(program_run *runs, size_t count) {
    started_program *started = allocate(count, sizeof *started);
    const size_t cores = core_count();
    bool all_succeeded = true;
    for (size_t oldest = 0, next = 0, running = 0; oldest < count; oldest++) {
        for (; next < count && running < cores; next++) {
            if (runs[next].command.count) {
                started[next] = start(&runs[next].command);
                running++;
            }
        }
        if (runs[oldest].command.count) {
            finish(&runs[oldest], started[oldest]);
            running--;
        } else {
            runs[oldest] = (program_run){.succeeded = true, .output = copy_text("")};
        }
        all_succeeded &= runs[oldest].succeeded;
    }
    free(started);
    return all_succeeded;
}

void program_run_free(program_run *run) {
    words_free(&run->command);
    free(run->output);
    *run = (program_run){0};
}
