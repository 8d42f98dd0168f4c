/* How often each line and branch of a user's sources ran. */
#ifndef ORACLE_SOURCE_COUNTS_H
#define ORACLE_SOURCE_COUNTS_H

#include "source/build.h"

#include <stdint.h>

typedef struct counted_line {
    char *text;
    bool has_code;
    bool names_intrinsic; /* of any ISA */
    uint64_t count;
    size_t branch_count;
    uint64_t *branches;
    size_t listing; /* the last of gcov's listings that added to `count` */
} counted_line;

typedef struct counted_function {
    char *name;
    size_t line;
    uint64_t count;
} counted_function;

typedef struct counted_file {
    char *name, *path; /* as the compiler was given it, and absolute */
    size_t line_count, function_count;
    counted_line *lines; /* line 1 is at index 0 */
    counted_function *functions;
} counted_file;

typedef struct source_counts {
    size_t file_count;
    counted_file *files; /* the sources, and the headers that are not the system's */
} source_counts;

/* Reads what the workers of a BUILD_COVERAGE build saved. Free it also after a failure. */
bool counts_read(source_counts *self, const source_build *built, message *error);
void counts_free(source_counts *self);

typedef struct share {
    size_t ran, all;
} share;

typedef struct coverage_totals {
    share lines, branches, functions;
    share vector_lines; /* those with code that name an intrinsic */
} coverage_totals;

coverage_totals totals_of(const counted_file *files, size_t count);

#endif
