#include "source/build.h"

#include "source/worker_files.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum file_kind { FILE_C, FILE_CXX, FILE_ASSEMBLY, FILE_LINKED, FILE_UNKNOWN } file_kind;

static bool matches(const char *pattern, const char *word) {
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static file_kind kind_of_file(const char *path) {
    static const char *const patterns[FILE_UNKNOWN] = {"*.c", "*.@(cc|cpp|cxx|c++|C|CPP)", "*.[sS]",
                                                       "*.@(o|a|so|so.[0-9]*)"};
    file_kind kind = 0;
    while (kind < FILE_UNKNOWN && !matches(patterns[kind], path))
        kind++;
    return kind;
}

bool is_linked_file(const char *path) {
    return kind_of_file(path) == FILE_LINKED;
}

static bool check_sources(const word_list *sources, message *error) {
    for (char **path = sources->items; *path; path++) {
        struct stat status;
        if (stat(*path, &status) != 0 || access(*path, R_OK) != 0)
            return message_fail(error, "--source %s: %s", *path, strerror(errno));
        if (!S_ISREG(status.st_mode) || kind_of_file(*path) == FILE_UNKNOWN)
            return message_fail(error,
                                "--source %s: give a .c, .cc, .cpp, .S, .o or .a file. For a "
                                "header, name its folder in --cflags with -I",
                                *path);
    }
    return true;
}

static bool check_flags(const word_list *flags, message *error) {
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (matches("-@([cESo]|shared)", flag))
            return message_fail(error, "--cflags: leave out %s, since exactq makes a program",
                                flag);
        if (matches("-mfloat-abi=soft*", flag))
            return message_fail(error,
                                "--cflags: leave out %s, since the workers for Arm pass "
                                "floats in the FPU's registers",
                                flag);
    }
    return true;
}

/* Adds the user's flags that apply to compiling a kind of file or, for FILE_LINKED, only to
 * linking. One list serves C and C++, so each language gets only its own -std. */
static void add_user_flags(word_list *command, const word_list *flags, file_kind kind) {
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        const bool has_value = i + 1 < flags->count &&
                               matches("-@(l|L|Xlinker|I|D|U|isystem|iquote|include|mllvm)", flag);
        const bool is_for_linker = matches("-@(l*|L*|Wl,*|Xlinker|static*|fuse-ld=*)", flag) ||
                                   (*flag != '-' && is_linked_file(flag));
        const bool is_for_other_language =
            matches("-std=*", flag) && kind != (matches("*++*", flag) ? FILE_CXX : FILE_C);
        if (is_for_linker == (kind == FILE_LINKED) && !is_for_other_language) {
            words_add(command, "%s", flag);
            if (has_value)
                words_add(command, "%s", flags->items[i + 1]);
        }
        i += has_value;
    }
}

/* Nothing here changes arithmetic: a kernel is judged as its compiler would build it. Separate
 * sections let a file link although functions that the kernel never calls need other files. GNU
 * ld 2.40 crashes on the DWARF 5 that clang writes for RISC-V. */
static void add_own_flags(word_list *flags, const source_build *self) {
    const build_request *request = self->request;
    const target_row *row = self->tools.row;
    words_split(flags, "-O2 -gdwarf-4 -ffunction-sections -fdata-sections");
    words_split(flags, strcmp(request->target, "native") == 0 ? "-march=native" : row->user_flags);
    if (request->kind == BUILD_COVERAGE) {
        words_add(flags, "--coverage");
        /* gcc would otherwise merge or drop small functions before it counts their lines. */
        if (!self->tools.kernel.is_clang)
            words_split(flags, "-fno-early-inlining -fkeep-static-functions");
    }
    if (request->kind == BUILD_FUZZ) {
        words_split(flags, fuzzer_feedback_flags);
        words_split(flags, "-fsanitize=undefined,float-cast-overflow -fno-sanitize=vptr,function");
    }
}

static unit kernel_unit(const source_build *self, const char *source) {
    const file_kind kind = kind_of_file(source);
    /* The preprocessor does not see what assembly includes, and counts lie beside their object. */
    const bool is_reusable = kind != FILE_ASSEMBLY && self->request->kind != BUILD_COVERAGE;
    unit made = {.source = source,
                 .by = &self->tools.kernel,
                 .reuse = is_reusable ? REUSE_BY_CONTENTS : REUSE_NEVER};
    words_extend(&made.command, &made.by->command);
    add_own_flags(&made.command, self);
    words_add(&made.command, "-isystem");
    words_add(&made.command, "%s/include", self->store.worker);
    if (kind == FILE_CXX && !self->has_cxx_library)
        words_split(&made.command,
                    "-fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-use-cxa-atexit");
    add_user_flags(&made.command, &self->request->flags, kind);
    if (self->request->kind == BUILD_FUZZ) /* the worker has only the hooks that return */
        words_add(&made.command, "-fsanitize-recover=all");
    return made;
}

static unit worker_unit(const source_build *self, const char *source) {
    unit made = {.source = source, .by = &self->tools.worker, .reuse = REUSE_BY_COMMAND};
    words_extend(&made.command, &made.by->command);
    words_split(&made.command, "-std=c11 -D_GNU_SOURCE -ffp-contract=off -w");
    words_add(&made.command, matches("*/worker/sweep/*", source) ? "-O3" : "-O1");
    words_add(&made.command, "-I%s", self->store.worker);
    words_add(&made.command, "-I%s/include", self->store.worker);
    return made;
}

static word_list worker_sources(const source_build *self) {
    const target_row *row = self->tools.row;
    word_list names = {0}, paths = {0};
    words_split(&names, *row->platform ? row->platform : "platform_linux.c");
    if (self->request->kind == BUILD_COVERAGE)
        words_split(&names, self->tools.kernel.is_clang ? "gcda_clang.c" : row->coverage);
    if (self->request->kind == BUILD_FUZZ)
        words_add(&names, "undefined_hooks.c");
    for (size_t i = 0; i < names.count; i++)
        words_add(&paths, "%s/worker/%s", self->store.worker, names.items[i]);
    words_free(&names);
    for (const worker_file *file = worker_files; file->name; file++)
        if (file->is_common)
            words_add(&paths, "%s/%s", self->store.worker, file->name);
    return paths;
}

static bool compile_all(const source_build *self, const word_list *sources,
                        unit (*describe)(const source_build *, const char *), word_list *objects,
                        message *error) {
    unit *units = allocate(sources->count, sizeof *units);
    for (size_t i = 0; i < sources->count; i++)
        units[i] = describe(self, sources->items[i]);
    const bool well = units_compile(&self->store, units, sources->count, error);
    for (size_t i = 0; i < sources->count; i++) {
        if (well)
            words_add(objects, "%s", units[i].object);
        unit_free(&units[i]);
    }
    free(units);
    return well;
}

/* A name that starts as a flag does gets ./ before it. */
static word_list sources_of_kinds(const source_build *self, file_kind first, file_kind last) {
    word_list chosen = {0};
    for (char **path = self->request->sources.items; *path; path++)
        if (kind_of_file(*path) >= first && kind_of_file(*path) <= last)
            words_add(&chosen, "%s%s", matches("[-@]*", *path) ? "./" : "", *path);
    return chosen;
}

static bool link_worker(source_build *self, const word_list *runtime, bool has_cxx,
                        message *error) {
    const toolchain *tools = &self->tools;
    program_run run = {0};
    words_extend(&run.command, &tools->worker.command);
    words_split(&run.command, tools->row->link_flags);
    words_split(&run.command, tools->row->is_host_architecture ? "-no-pie" : "-static");
    /* Such flags as -fopenmp and -flto are needed here too. */
    if (tools->worker.is_clang == tools->kernel.is_clang)
        add_user_flags(&run.command, &self->request->flags, FILE_ASSEMBLY);
    words_split(&run.command, tools->worker.is_clang ? "-Qunused-arguments" : "");
    words_split(&run.command, "-x none -Wl,--gc-sections -o");
    self->worker = format_text("%s/worker", self->store.scratch);
    words_add(&run.command, "%s", self->worker);
    word_list linked = sources_of_kinds(self, FILE_LINKED, FILE_LINKED);
    words_extend(&run.command, runtime);
    words_extend(&run.command, &self->objects);
    words_extend(&run.command, &linked);
    words_free(&linked);
    add_user_flags(&run.command, &self->request->flags, FILE_LINKED);
    if (self->request->kind == BUILD_COVERAGE && !tools->kernel.is_clang)
        words_add(&run.command, "-lgcov");
    words_split(&run.command, has_cxx ? tools->row->cxx_link_flags : "");
    words_split(&run.command, self->has_cxx_library ? "-lstdc++ -lm" : "-lm");
    const bool well = programs_run(&run, 1);
    relay_output(&run, error);
    if (!well && matches("*undefined reference*exactq_kernel*", run.output))
        message_set(error, "no source defines exactq_kernel: add the adapter as another --source");
    program_run_free(&run);
    return well;
}

static bool build_kernel(source_build *self, const word_list *runtime, message *error) {
    word_list cxx = sources_of_kinds(self, FILE_CXX, FILE_CXX);
    word_list compiled = sources_of_kinds(self, FILE_C, FILE_ASSEMBLY);
    /* C++ that uses none of its library builds without it, as firmware often does. */
    self->has_cxx_library = cxx.count && toolchain_has_cxx_library(&self->tools);
    const bool well = compile_all(self, &compiled, kernel_unit, &self->objects, error) &&
                      link_worker(self, runtime, cxx.count > 0, error);
    if (!well && cxx.count && (!self->has_cxx_library || strstr(error->text, "-lstdc++")))
        message_set(error, "for C++, install %s. The first error: %s",
                    toolchain_cxx_packages(self->tools.row), error->text);
    words_free(&compiled);
    words_free(&cxx);
    return well;
}

bool source_build_make(source_build *self, const build_request *request, message *error) {
    *self = (source_build){.request = request};
    const target_row *row = target_row_named(request->target);
    const char *chosen =
        request->compiler || request->kind != BUILD_FUZZ ? request->compiler : clang_name();
    if (!check_sources(&request->sources, error) || !check_flags(&request->flags, error) ||
        !toolchain_find(&self->tools, row, chosen, error) || !cache_open(&self->store, error))
        return false;
    if (request->kind == BUILD_FUZZ && !self->tools.kernel.is_clang)
        return message_fail(error, "--compiler: the fuzzer needs clang");
    if (request->kind == BUILD_COVERAGE && self->tools.kernel.is_clang && *row->link_flags)
        return message_fail(error, "--coverage: on %s it needs gcc", request->target);
    if (request->kind == BUILD_COVERAGE && !toolchain_gcov(&self->tools, &self->gcov, error))
        return false;
    words_extend(&self->flags, &self->tools.kernel.command);
    add_own_flags(&self->flags, self);
    words_extend(&self->flags, &request->flags);

    word_list sources = worker_sources(self), runtime = {0};
    const bool well =
        (compile_all(self, &sources, worker_unit, &runtime, error) ||
         message_fail(error, "the toolchain for %s is not whole: install %s. The first error: %s",
                      request->target, toolchain_packages(row), error->text)) &&
        (build_kernel(self, &runtime, error) ||
         message_fail(error, "the kernel does not build for %s: %s", request->target, error->text));
    words_free(&runtime);
    words_free(&sources);
    return well;
}

void source_build_free(source_build *self) {
    cache_close(&self->store);
    toolchain_free(&self->tools);
    words_free(&self->flags);
    words_free(&self->objects);
    words_free(&self->gcov);
    free(self->worker);
    *self = (source_build){0};
}
