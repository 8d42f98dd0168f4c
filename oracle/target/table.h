/* The rows of cmake/targets.ini, which explains each key. */
#ifndef ORACLE_TARGET_TABLE_H
#define ORACLE_TARGET_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* An ISA with its architecture. A key that the row lacks is empty. */
typedef struct target_row {
    const char *name, *architecture;
    bool is_host_architecture;
    bool has_kernels;    /* in libexactq */
    const char *command; /* for the shell: runs the program "$1" in the emulator */
    const char *emulator, *vector_bits, *user_flags;
    const char *triple, *compiler, *flags, *gcc_flags, *clang_flags, *link_flags, *cxx_link_flags;
    const char *platform, *coverage;
    const char *emulator_package, *packages, *cxx_packages, *optional;
} target_row;

/* Any name that has no row of its own, such as "native", gets that of scalar. */
const target_row *target_row_named(const char *name);

/* The rows for which libexactq has no kernels; NULL past the last. */
const target_row *target_row_without_kernels(size_t index);

#endif
