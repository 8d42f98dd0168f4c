/* Names as people type them. An error starts with `field`, and lists the names that would do. */
#ifndef ORACLE_CASE_NAMES_H
#define ORACLE_CASE_NAMES_H

#include "case/case.h"

/* Gives the index of `name`, or -1. Gaps in `names` are NULL. */
int find_name(const char *field, const char *name, const char *const *names, int count,
              message *error);

bool op_from_name(const char *name, ref_op *out, message *error);
bool dialect_from_name(const char *field, ref_op op, const char *name, const ref_variant **out,
                       message *error);
bool runtime_from_name(const char *field, const char *name, const ref_runtime **out,
                       message *error);
bool type_from_name(const char *field, const char *name, ref_type *out, message *error);
bool layout_from_name(const char *name, ref_layout *out, message *error);
bool format_from_name(const char *field, const char *name, ref_block_format *out, message *error);

/* The field with exactly this name, or REF_FIELD_COUNT. */
ref_field field_named(const char *name);

/* NULL for the layouts that have no name: per tensor and per axis. */
const char *layout_name(ref_layout layout);

#endif
