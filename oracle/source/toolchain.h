/* The compiler, and the words of its commands, that build for one target. */
#ifndef ORACLE_SOURCE_TOOLCHAIN_H
#define ORACLE_SOURCE_TOOLCHAIN_H

#include "system/programs.h"
#include "target/table.h"

typedef struct compiler {
    word_list command; /* its name, and the flags that select the architecture */
    bool is_clang;
    char *version;  /* one line */
    char *identity; /* changes whenever the program does */
} compiler;

typedef struct toolchain {
    const target_row *row;
    compiler kernel; /* for the user's sources */
    compiler worker; /* for the worker's, and to link */
} toolchain;

/* `chosen` names a gcc or a clang; NULL takes the row's. Free it also after a failure. */
bool toolchain_find(toolchain *self, const target_row *row, const char *chosen, message *error);
void toolchain_free(toolchain *self);

/* Debian's clang, as the project's package lists have it, or else the one without a version. */
const char *clang_name(void);

bool toolchain_has_cxx_library(const toolchain *self);

/* The packages that hold the row's C toolchain, and its C++ one. */
const char *toolchain_packages(const target_row *row);
const char *toolchain_cxx_packages(const target_row *row);

/* The command that reads the counts of a build with --coverage. */
bool toolchain_gcov(const toolchain *self, word_list *command, message *error);

#endif
