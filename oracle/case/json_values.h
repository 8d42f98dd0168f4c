/* Reads the fields of a JSON object as typed values. Errors start with the field's name. */
#ifndef ORACLE_CASE_JSON_VALUES_H
#define ORACLE_CASE_JSON_VALUES_H

#include "case/case.h"

#include <jansson.h>

/* Each of these fails if the key is missing. A list of one counts as a plain number. */
bool read_text(const json_t *object, const char *key, const char **out, message *error);
bool read_number(const json_t *object, const char *key, ref_type type, double *out, message *error);

/* Fills a tensor from a list that is no longer than it. A list of one fills all of it. */
bool read_tensor(const json_t *object, const char *key, const ref_tensor *tensor, message *error);

/* One field's part of result_is_exact. What is no number at all is left for reading to refuse. */
bool list_is_exact(const json_t *object, const char *key, ref_type type, message *why);

/* A case's `how`: its modifiers, and the spare bits of a packed `x`. `object` may be NULL. */
bool how_from_json(const json_t *object, test_case *item, message *error);
json_t *how_to_json(const test_case *item);

/* A plain number counts as a list of one. */
size_t list_length(const json_t *list);

/* Reads pairs of hex digits, which spaces may separate, and counts them. `bytes` may be NULL. */
bool read_hex(const char *key, const json_t *text, uint8_t *bytes, size_t *count, message *error);

/* Reads a count, such as a dimension. */
bool read_size(const json_t *value, const char *key, size_t *out, message *error);

#endif
