/* JSON as people and their programs write it. */
#include "case/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_for_json(size_t bytes) {
    return allocate(bytes, 1);
}

/* Left to itself, Jansson takes a lack of memory for bad syntax, or drops an array's items. */
__attribute__((constructor)) static void exit_when_json_lacks_memory(void) {
    json_set_alloc_funcs(allocate_for_json, free);
}

void json_scan(json_scanner *state, char byte) {
    if (state->in_string) {
        state->in_string = byte != '\n' && (state->escaped || byte != '"');
        state->escaped = state->in_string && !state->escaped && byte == '\\';
        return;
    }
    state->in_string = byte == '"';
    state->has_string |= state->in_string;
    state->depth += (byte == '{') - (byte == '}');
}

bool non_finite_from_text(const char *text, size_t length, double *out) {
    const bool negative = length > 0 && *text == '-';
    const size_t sign = negative || (length > 0 && *text == '+');
    static const char *const words[] = {"nan", "inf", "infinity"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (length - sign == strlen(words[i]) &&
            strncasecmp(text + sign, words[i], length - sign) == 0) {
            *out = i == 0 ? NAN : copysign(INFINITY, negative ? -1 : 1);
            return true;
        }
    }
    return false;
}

/* Python writes NaN and Infinity bare, and C's printf nan and inf. The copy has them in quotes. */
static char *quote_non_finite(const char *text, size_t *length) {
    char *copy = allocate(*length + 1, 2);
    char *out = copy;
    json_scanner state = {0};
    for (const char *end = text + *length; text < end;) {
        size_t word = 0;
        while (!state.in_string && text + word < end &&
               (isalpha((unsigned char)text[word]) || text[word] == '-'))
            word++;
        double ignored = 0;
        const bool needs_quotes = non_finite_from_text(text, word, &ignored);
        word += word == 0;
        json_scan(&state, *text);
        out = mempcpy(mempcpy(mempcpy(out, "\"", needs_quotes), text, word), "\"", needs_quotes);
        text += word;
    }
    *length = (size_t)(out - copy);
    return copy;
}

json_t *json_from_text(const char *text, size_t length, message *error) {
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY;
    json_error_t problem;
    json_t *value = json_loadb(text, length, flags, &problem);
    if (value)
        return value;
    char *quoted = quote_non_finite(text, &length);
    value = json_loadb(quoted, length, flags, &problem);
    free(quoted);
    if (!value && problem.line > 1)
        message_set(error, "not valid JSON in its line %d: %s", problem.line, problem.text);
    else if (!value)
        message_set(error, "not valid JSON at column %d: %s", problem.column, problem.text);
    return value;
}
