/* Numbers as people type them in flags. */
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

/* Drops the underscores of 1_000, and makes a typeset minus sign plain. */
static char *plain_copy(const char *text, size_t length) {
    static const char minus[] = "\xe2\x88\x92";
    char *plain = allocate(length + 1, 1), *next = plain;
    for (size_t i = 0; i < length; i++) {
        if (strncmp(&text[i], minus, strlen(minus)) == 0) {
            *next++ = '-';
            i += strlen(minus) - 1;
        } else if (text[i] != '_' || i == 0 || !isdigit((unsigned char)text[i - 1]) ||
                   !isdigit((unsigned char)text[i + 1])) {
            *next++ = text[i];
        }
    }
    return plain;
}

static bool is_blank(const char *text) {
    return text[strspn(text, " \t\r\n")] == '\0';
}

static bool parse_item(const char *text, size_t length, double *value, message *error) {
    char *plain = plain_copy(text, length), *end = NULL;
    *value = strtod(plain, &end);
    const bool valid = end != plain && is_blank(end) && !isnan(*value);
    free(plain);
    return valid || message_fail(error, "\"%.*s\" is not a number", (int)length, text);
}

bool cli_parse_real(const char *text, double *value, message *error) {
    return parse_item(text, strlen(text), value, error);
}

bool cli_parse_integer(const char *text, long long max, long long *value, message *error) {
    double real = 0;
    if (!cli_parse_real(text, &real, error))
        return false;
    /* Plain digits are read exactly, which a double cannot do above 2^53. */
    char *plain = plain_copy(text, strlen(text)), *end = NULL;
    errno = 0;
    *value = strtoll(plain, &end, 10);
    bool valid = errno == 0 && is_blank(end);
    free(plain);
    if (!valid && real == floor(real) && fabs(real) < 0x1p53) {
        *value = (long long)real;
        valid = true;
    }
    return (valid && *value <= max && *value >= -max - 1) ||
           message_fail(error, "%s is not a whole number from %lld to %lld", text, -max - 1, max);
}

/* Whether the text is only digits and commas, and some later item is three digits, or starts with
 * a needless 0. Such a 0 is never meant in a list, and three digits never are if values are large.
 */
static bool looks_like_one_number(const char *text, bool values_are_large) {
    text += strspn(text, "+-");
    if (text[strspn(text, "0123456789,")] != '\0' || strspn(text, digits) > 3 ||
        (text[0] == '0' && text[1] != ','))
        return false;
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        const size_t length = strspn(comma + 1, digits);
        if ((length > 1 && comma[1] == '0') || (length == 3 && values_are_large))
            return true;
    }
    return false;
}

bool cli_parse_list(const char *text, bool values_are_large, constraint *list, message *error) {
    double *values = allocate(strlen(text) / 2 + 1, sizeof(double));
    *list = (constraint){.values = values};
    const char *end = text + strlen(text);
    const bool bracketed = (*text == '[' && end[-1] == ']') || (*text == '(' && end[-1] == ')');
    end -= bracketed;
    for (const char *item = text + bracketed; item <= end;) {
        const char *comma = strchr(item, ',');
        const size_t length = (size_t)((comma ? comma : end) - item);
        double value = 0;
        if (!parse_item(item, length, &value, error))
            return false;
        values[list->count++] = value;
        item += length + 1;
    }
    return !looks_like_one_number(text, values_are_large) ||
           message_fail(error,
                        "\"%s\" would be read as a list of %zu values. Write one number without "
                        "commas, or put a list in [brackets]",
                        text, list->count);
}
