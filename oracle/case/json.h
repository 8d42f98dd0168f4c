/* Cases and results as JSON. */
#ifndef ORACLE_CASE_JSON_H
#define ORACLE_CASE_JSON_H

#include "case/case.h"

#include <jansson.h>
#include <stdio.h>

/* Follows a text byte by byte, to find where an object ends. A line's end also ends a string. */
typedef struct json_scanner {
    ptrdiff_t depth; /* of braces */
    bool in_string, escaped, has_string;
} json_scanner;

void json_scan(json_scanner *state, char byte);

/* Reads nan, inf or infinity, with any sign and in any letter case. */
bool non_finite_from_text(const char *text, size_t length, double *out);

/* Parses a value. Every number becomes a real, so that -0 and long integers keep their value. */
json_t *json_from_text(const char *text, size_t length, message *error);

/* Reads a case that the reference accepts, or names the field at fault. */
bool case_from_text(const char *text, size_t length, test_case *out, message *error);

/* `out` comes from result_allocate. */
bool result_from_json(const ref_call *call, const json_t *object, ref_result *out, message *error);

/* False, with the first, if a result has a number that is no value of its type. Reading would round
 * or refuse that number, but as an answer it is simply wrong. */
bool result_is_exact(const ref_call *call, const json_t *object, message *why);

/* Reads a call that has no `x` yet, and checks all that does not depend on it. */
bool call_from_json(const json_t *object, ref_call *out, message *error);

/* Its check of a list's length, for a slot whose values come from elsewhere. */
bool call_check_length(const ref_call *call, ref_field slot, size_t length, message *error);

/* These spell everything out, and return a new reference. */
json_t *case_to_json(const test_case *item);
json_t *call_to_json(const ref_call *call); /* for a command, so every NaN is just "nan" */
json_t *result_to_json(const ref_call *call, const ref_result *result); /* the slots that it has */
json_t *attribute_to_json(ref_field attribute, double value);           /* one item of a shape */
json_t *value_to_json(ref_type type, double value);

/* Writes one compact line and flushes it. Takes over the reference to `value`. */
bool json_write_line(FILE *stream, json_t *value);

#endif
