/* Parsing, with advice on the slips that people make. */
#include "case/json.h"

#include <string.h>

static const char *advice_on(const json_error_t *problem) {
    if (strstr(problem->text, "NaN'") || strstr(problem->text, "Infinity'") ||
        strstr(problem->text, "near '-'"))
        return "; write \"nan\", \"inf\" and \"-inf\" as strings";
    const enum json_error_code code = json_error_code(problem);
    if (code == json_error_premature_end_of_input || code == json_error_end_of_input_expected)
        return "; each line must hold one whole object";
    return "";
}

json_t *json_from_text(const char *text, size_t length, message *error) {
    json_error_t problem;
    json_t *value = json_loadb(
        text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &problem);
    if (!value)
        message_set(error, "not valid JSON at column %d: %s%s", problem.column, problem.text,
                    advice_on(&problem));
    return value;
}
