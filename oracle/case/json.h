/* Cases and results as JSON. */
#ifndef ORACLE_CASE_JSON_H
#define ORACLE_CASE_JSON_H

#include "case/case.h"

#include <jansson.h>
#include <stdio.h>

/* Reads a case that the reference accepts, or names the field at fault. */
bool case_from_json(const json_t *object, test_case *out, message *error);
bool case_from_text(const char *text, size_t length, test_case *out, message *error);
bool result_from_json(const ref_call *call, const json_t *object, ref_result *out, message *error);

/* These spell everything out, and return a new reference. */
json_t *case_to_json(const test_case *item);
json_t *result_to_json(const ref_call *call, const ref_result *result);

/* Writes one compact line and flushes it. Takes over the reference to `value`. */
bool json_write_line(FILE *stream, json_t *value);

#endif
