#include "source/toolchain.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_installed(const char *name) {
    char *path = program_find(name);
    const bool is_found = path != NULL;
    free(path);
    return is_found;
}

const char *clang_name(void) {
    return !is_installed("clang-19") && is_installed("clang") ? "clang" : "clang-19";
}

const char *toolchain_packages(const target_row *row) {
    return row->is_host_architecture ? "gcc libc6-dev" : row->packages;
}

const char *toolchain_cxx_packages(const target_row *row) {
    return row->is_host_architecture ? "g++" : row->cxx_packages;
}

/* The first line that the command prints when it is given one more word, or NULL if it fails. */
static char *ask(const word_list *command, const char *question) {
    program_run run = {0};
    words_extend(&run.command, command);
    words_add(&run.command, "%s", question);
    char *line = programs_run(&run, 1)
                     ? format_text("%.*s", (int)strcspn(run.output, "\n"), run.output)
                     : NULL;
    program_run_free(&run);
    return line;
}

static bool identify_compiler(compiler *self, const char *name, message *error) {
    words_add(&self->command, "%s", name);
    char *path = program_find(name);
    struct stat status = {0};
    if (path && stat(path, &status) == 0)
        self->version = ask(&self->command, "--version");
    if (self->version) {
        self->is_clang = strstr(self->version, "clang") != NULL;
        self->identity =
            format_text("%s %s %jd %jd.%09ld", self->version, path, (intmax_t)status.st_size,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    } else {
        message_set(error, path ? "%s does not answer --version" : "%s is missing", name);
    }
    free(path);
    return self->version != NULL;
}

/* A gcc builds for one architecture, and another's would make a worker that cannot start. */
static bool check_machine(const compiler *self, const target_row *row, message *error) {
    char *machine = ask(&self->command, "-dumpmachine");
    const bool fits = machine && strncmp(machine, row->triple, strcspn(row->triple, "-")) == 0;
    if (!fits)
        message_set(error, "%s builds for %s, but %s needs %s", self->command.items[0],
                    machine ? machine : "no known machine", row->name, row->triple);
    free(machine);
    return fits;
}

static bool find_compiler(compiler *self, const target_row *row, const char *name, bool is_chosen,
                          message *error) {
    if (!identify_compiler(self, name, error)) {
        if (is_chosen)
            return message_fail(error, "--compiler: %s", error->text);
        return message_fail(error, "%s: install %s", error->text,
                            strstr(name, "clang") ? "clang-19" : toolchain_packages(row));
    }
    if (is_chosen && !self->is_clang && !check_machine(self, row, error))
        return message_fail(error, "--compiler: %s", error->text);
    if (self->is_clang && !row->is_host_architecture)
        words_add(&self->command, "--target=%s", row->triple);
    words_split(&self->command, row->flags);
    words_split(&self->command, self->is_clang ? row->clang_flags : row->gcc_flags);
    return true;
}

bool toolchain_find(toolchain *self, const target_row *row, const char *chosen, message *error) {
    *self = (toolchain){.row = row};
    message gcc = {"gcc"};
    if (!row->is_host_architecture)
        message_set(&gcc, "%s-gcc", row->triple);
    const char *usual = strcmp(row->compiler, "clang") == 0 ? clang_name() : gcc.text;
    const char *name = chosen ? chosen : usual;
    const bool is_chosen = chosen && strcmp(chosen, clang_name()) != 0;
    if (!find_compiler(&self->kernel, row, name, is_chosen, error))
        return false;
    /* Only gcc knows the start-up code and the libraries of a machine without an OS. */
    const bool needs_gcc = *row->link_flags && self->kernel.is_clang;
    return find_compiler(&self->worker, row, needs_gcc ? gcc.text : name, false, error);
}

static void compiler_free(compiler *self) {
    words_free(&self->command);
    free(self->version);
    free(self->identity);
}

void toolchain_free(toolchain *self) {
    compiler_free(&self->kernel);
    compiler_free(&self->worker);
    *self = (toolchain){0};
}

bool toolchain_has_cxx_library(const toolchain *self) {
    program_run probe = {0};
    words_extend(&probe.command, &self->kernel.command);
    words_split(&probe.command, "-x c++ -E -include cstddef /dev/null");
    const bool has_it = programs_run(&probe, 1);
    program_run_free(&probe);
    return has_it;
}

/* It lies beside the compiler, and has its prefix and its version. */
bool toolchain_gcov(const toolchain *self, word_list *command, message *error) {
    const bool is_clang = self->kernel.is_clang;
    const char *name = self->kernel.command.items[0], *part = is_clang ? "clang" : "gcc";
    const char *base = strrchr(name, '/');
    const char *found = strstr(base ? base : name, part);
    const char *tool = is_clang ? "llvm-cov" : "gcov";
    if (found)
        tool =
            words_add(command, "%.*s%s%s", (int)(found - name), name, tool, found + strlen(part));
    else
        words_add(command, "%s", tool);
    if (is_clang)
        words_add(command, "gcov");
    return is_installed(tool) || message_fail(error, "--coverage: %s is missing: install %s", tool,
                                              is_clang ? "llvm-19" : toolchain_packages(self->row));
}
