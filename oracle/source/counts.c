/* Reads the listing that gcc's gcov and llvm-cov both print. */
#include "source/counts.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A call of an intrinsic of x86, NEON or Helium, SVE, Arm's DSP extension, RISC-V or s390x. */
static const char intrinsic_pattern[] =
    "(^|[^A-Za-z0-9_])("
    "_mm[0-9]*_[a-z0-9_]+|"
    "(__arm_)?v[a-z0-9_]+_(bf|[sufp])(8|16|32|64)(_x[234])?|(__arm_)?v[a-z0-9]+q(_[a-z0-9_]+)?|"
    "sv[a-z0-9_]+_([xzm]|(bf|[sufb])(8|16|32|64))|sv(ld|st)[1-4][a-z_]*|"
    "__([su]|q|sh|uh|uq)(add|sub)(8|16)?|__[su]xta?b16|__[su]sat(16)?|__sm(la|ls|u)[a-z]+|"
    "(__)?([SU]|Q|SH|UH|UQ)(ADD|SUB)(8|16)?|(__)?[SU]XTA?B16[A-Z_]*|(__)?[SU]SAT(16)?|"
    "(__)?SM(LA|LS|U)[A-Z]+|(__)?PKH(BT|TB)|"
    "__riscv_v[a-z0-9_]+|vec_[a-z0-9_]+"
    ") *\\(";

static const char system_headers[] =
    "@(/usr/include|/usr/lib|/usr/*-linux-*/include|*/lib/gcc*|*/lib/clang|*/include/c++|"
    "*/exactq-built-*)/*";

typedef struct reader {
    source_counts *counts;
    const source_build *built;
    regex_t intrinsic;
    size_t listing;
    counted_file *file; /* NULL while a system header is listed */
    counted_line *line;
    size_t next_branch;
    counted_function function; /* one that waits for its first line */
} reader;

/* Makes room for `wanted` items, of which the new ones are zeros. Capacities are powers of two. */
static void *grow(void *items, size_t *count, size_t wanted, size_t size) {
    if (wanted <= *count)
        return items;
    size_t capacity = 1;
    while (capacity < wanted)
        capacity *= 2;
    if (capacity >= 2 * *count)
        items = reallocarray(items, capacity, size);
    if (!items)
        out_of_memory();
    memset((char *)items + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return items;
}

static bool is_users(const reader *self, const char *name, const char *path) {
    for (char **source = self->built->request->sources.items; *source; source++)
        if (strcmp(*source, name) == 0)
            return true;
    return fnmatch(system_headers, path, FNM_EXTMATCH) != 0;
}

static void begin_file(reader *self, const char *name) {
    source_counts *all = self->counts;
    char *path = realpath(name, NULL);
    self->listing++;
    self->file = NULL;
    self->line = NULL;
    for (size_t i = 0; path && i < all->file_count; i++)
        if (strcmp(all->files[i].path, path) == 0)
            self->file = &all->files[i];
    if (self->file || !path || !is_users(self, name, path)) {
        free(path);
        return;
    }
    all->files = grow(all->files, &all->file_count, all->file_count + 1, sizeof *all->files);
    self->file = &all->files[all->file_count - 1];
    *self->file = (counted_file){.name = copy_text(name), .path = path};
}

static void place_function(reader *self, size_t line) {
    counted_file *file = self->file;
    size_t i = 0;
    while (i < file->function_count && strcmp(file->functions[i].name, self->function.name) != 0)
        i++;
    file->functions = grow(file->functions, &file->function_count, i + 1, sizeof *file->functions);
    counted_function *known = &file->functions[i];
    free(known->name);
    *known = (counted_function){self->function.name, line, known->count + self->function.count};
    self->function.name = NULL;
}

/* A template's lines come once with their totals, and then again for each instance. */
static void read_line(reader *self, const char *count, size_t number, const char *text) {
    counted_file *file = self->file;
    file->lines = grow(file->lines, &file->line_count, number, sizeof *file->lines);
    counted_line *line = self->line = &file->lines[number - 1];
    self->next_branch = 0;
    if (self->function.name)
        place_function(self, number);
    if (!line->text) {
        line->text = format_text("%.*s", (int)strcspn(text, "\r\n"), text);
        line->names_intrinsic = regexec(&self->intrinsic, text, 0, NULL, 0) == 0;
    }
    if (line->listing != self->listing && *count != '-') {
        line->has_code = true;
        line->count += strtoull(count, NULL, 10);
    }
    line->listing = self->listing;
}

static void read_branch(reader *self, const char *row) {
    counted_line *line = self->line;
    const char *taken = strstr(row, "taken ");
    line->branches =
        grow(line->branches, &line->branch_count, self->next_branch + 1, sizeof *line->branches);
    line->branches[self->next_branch++] += taken ? strtoull(taken + strlen("taken "), NULL, 10) : 0;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The rows are "COUNT:LINE:TEXT", "function NAME called N ..." and "branch I taken N". */
static void read_row(reader *self, const char *row) {
    const char *count = row + strspn(row, " ");
    const char *colon = count + strspn(count, "0123456789*#=-");
    char *end = NULL;
    const size_t number = *colon == ':' ? strtoul(colon + 1, &end, 10) : 0;
    const char *called = starts_with(row, "function ") ? strstr(row, " called ") : NULL;
    if (end && number == 0 && starts_with(end, ":Source:")) {
        begin_file(self, end + strlen(":Source:"));
    } else if (self->file && end && number > 0 && *end == ':') {
        read_line(self, count, number, end + 1);
    } else if (self->file && called) {
        const char *name = row + strlen("function ");
        free(self->function.name);
        self->function.name = format_text("%.*s", (int)(called - name), name);
        self->function.count = strtoull(called + strlen(" called "), NULL, 10);
    } else if (self->line && starts_with(row, "branch ") && !strstr(row, "(throw)")) {
        read_branch(self, row);
    }
}

/* gcov does not list a source that has no code for this target, but it is part of the evidence. */
static void add_unlisted(reader *self, const char *source) {
    begin_file(self, source);
    FILE *file = self->file && !self->file->line_count && !is_linked_file(source)
                     ? fopen(source, "re")
                     : NULL;
    char *text = NULL;
    for (size_t room = 0, number = 1; file && getline(&text, &room, file) > 0; number++)
        read_line(self, "-", number, text);
    free(text);
    if (file)
        fclose(file);
}

static bool has_file_beside(const char *object, const char *extension) {
    char *path = format_text("%.*s%s", (int)strlen(object) - 1, object, extension);
    const bool exists = access(path, R_OK) == 0;
    free(path);
    return exists;
}

bool counts_read(source_counts *self, const source_build *built, message *error) {
    *self = (source_counts){0};
    const word_list *objects = &built->objects;
    program_run *runs = allocate(objects->count, sizeof *runs);
    bool has_counts = false;
    for (size_t i = 0; i < objects->count; i++) {
        has_counts |= has_file_beside(objects->items[i], "gcda");
        if (!has_file_beside(objects->items[i], "gcno"))
            continue;
        words_split(&runs[i].command, "env LC_ALL=C");
        words_extend(&runs[i].command, &built->gcov);
        words_split(&runs[i].command, "-b -c -t");
        words_add(&runs[i].command, "%s", objects->items[i]);
    }
    const bool well = has_counts && programs_run(runs, objects->count);
    if (!has_counts)
        message_set(error, "the worker saved no counts: it must run on this machine, and exit");
    reader state = {.counts = self, .built = built};
    if (regcomp(&state.intrinsic, intrinsic_pattern, REG_EXTENDED | REG_NOSUB) != 0)
        out_of_memory();
    for (size_t i = 0; i < objects->count; i++) {
        if (has_counts && !runs[i].succeeded)
            relay_output(&runs[i], error);
        for (char *rest = runs[i].output; well && rest;)
            read_row(&state, strsep(&rest, "\n"));
        program_run_free(&runs[i]);
    }
    for (char **source = built->request->sources.items; *source; source++)
        add_unlisted(&state, *source);
    free(state.function.name);
    regfree(&state.intrinsic);
    free(runs);
    return well;
}

void counts_free(source_counts *self) {
    for (counted_file *file = self->files; file && file < self->files + self->file_count; file++) {
        for (size_t i = 0; i < file->line_count; i++) {
            free(file->lines[i].text);
            free(file->lines[i].branches);
        }
        for (size_t i = 0; i < file->function_count; i++)
            free(file->functions[i].name);
        free(file->lines);
        free(file->functions);
        free(file->name);
        free(file->path);
    }
    free(self->files);
}

static void add_to(share *total, bool exists, uint64_t count) {
    total->all += exists;
    total->ran += exists && count > 0;
}

coverage_totals totals_of(const counted_file *files, size_t count) {
    coverage_totals sum = {0};
    for (size_t f = 0; f < count; f++) {
        for (size_t i = 0; i < files[f].line_count; i++) {
            const counted_line *line = &files[f].lines[i];
            add_to(&sum.lines, line->has_code, line->count);
            add_to(&sum.vector_lines, line->has_code && line->names_intrinsic, line->count);
            for (size_t b = 0; b < line->branch_count; b++)
                add_to(&sum.branches, true, line->branches[b]);
        }
        for (size_t i = 0; i < files[f].function_count; i++)
            add_to(&sum.functions, true, files[f].functions[i].count);
    }
    return sum;
}
