#include "target/table.h"

#include "target_table.inc"

#include <string.h>

static const target_row rows[] = {TARGET_ROWS};
enum { ROW_COUNT = sizeof rows / sizeof *rows };

const target_row *target_row_named(const char *name) {
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return &rows[0];
}

const target_row *target_row_without_kernels(size_t index) {
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (!rows[i].has_kernels && index-- == 0)
            return &rows[i];
    return NULL;
}
