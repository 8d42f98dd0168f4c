#include "case/names.h"
#include "cli/options.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool fail_as_json;

void cli_fail_as_json(bool enabled) {
    fail_as_json = enabled;
}

int cli_fail(const char *format, ...) {
    char text[2 * sizeof(message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "exactq: %s\n", text);
    if (fail_as_json)
        json_write_line(stdout, json_pack("{s:o}", "error", cli_json_text(text)));
    return EXIT_BAD_INPUT;
}

json_t *cli_json_text(const char *text) {
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = allocate(strlen(text) + 1, 1);
    for (size_t i = 0; text[i]; i++)
        ascii[i] = (char)((unsigned char)text[i] < 0x80 ? text[i] : '?');
    value = json_string(ascii);
    free(ascii);
    return value;
}

target *cli_open_target(const invocation *given, message *error) {
    if (given->kernel)
        return target_open_kernel(given->kernel, error);
    if (given->command)
        return target_open_command(given->command, error);
    return target_open(given->target ? given->target : "native", error);
}

bool cli_op(const invocation *given, ref_op *op, message *error) {
    ref_dialect dialect = given->fields.dialect;
    return op_from_name(given->arguments[0], op, error) &&
           (!given->fields.has_dialect ||
            dialect_from_name("--dialect", *op, ref_dialect_name(dialect), &dialect, error));
}

bool cli_op_with_dialect(const invocation *given, ref_op *op, message *error) {
    if (!cli_op(given, op, error))
        return false;
    return given->fields.has_dialect || *op == REF_MIN_MAX ||
           message_fail(error, "--dialect: missing, and none is a default; see exactq dialects %s",
                        ref_op_name(*op));
}
