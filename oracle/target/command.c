/* Any program that answers each case, a line of JSON, with a line of JSON. */
#include "case/json.h"
#include "target/process.h"
#include "target/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* An answer may take a mebibyte, and this much more for each element and channel. */
enum { LINE_BASE_BYTES = 1 << 20, LINE_BYTES_PER_VALUE = 128, EXCERPT_SIZE = 80 };

typedef struct command_target {
    target base;
    launch start;
    process child;
    bool is_warm;      /* this process has answered, so its start-up is over */
    bool has_answered; /* some process has, so the command itself is sound */
} command_target;

/* Stops the command, and shows the start of what it sent. */
static outcome reject(command_target *self, const char *problem, message *why) {
    const process *child = &self->child;
    char excerpt[EXCERPT_SIZE] = {0};
    for (size_t i = 0; i < child->received_bytes && i + 1 < sizeof excerpt; i++) {
        if (child->received[i] == '\n' || child->received[i] == '\r')
            break;
        excerpt[i] = isprint(child->received[i]) ? (char)child->received[i] : '?';
    }
    message_set(why, "the command's answer %s. It begins: %s", problem, excerpt);
    process_kill(&self->child);
    return OUTCOME_BROKEN;
}

static void drop_leading_space(process *child) {
    static const uint8_t byte_order_mark[] = {0xef, 0xbb, 0xbf};
    size_t count = 0;
    if (child->received_bytes >= sizeof byte_order_mark &&
        memcmp(child->received, byte_order_mark, sizeof byte_order_mark) == 0)
        count = sizeof byte_order_mark;
    while (count < child->received_bytes && isspace(child->received[count]))
        count++;
    if (count)
        process_consume(child, count);
}

static outcome explain_silence(command_target *self, receive_status cause, message *why) {
    message fate;
    /* A crash is the case's doing only if the command got as far as reading cases. */
    const bool has_started = self->has_answered || process_has_read_all(&self->child);
    bool crashed = process_explain(&self->child, cause, &fate);
    bool suspect_buffering = cause == RECEIVE_TIMED_OUT && !self->has_answered;
    message_set(why, "the command %s%s", fate.text,
                suspect_buffering ? ". It must end each answer with a newline and flush it" : "");
    return crashed && has_started ? OUTCOME_FAILED : OUTCOME_BROKEN;
}

/* Waits until what was received starts with a whole object, or with a line that cannot begin one.
 * Only a brace that stands alone, as in indented JSON, lets an answer go on in the next line. */
static outcome receive_answer(command_target *self, size_t limit, size_t *length, message *why) {
    process *child = &self->child;
    json_scanner state = {0};
    bool is_indented = false;
    for (*length = 0; *length <= limit;) {
        receive_status step = process_receive(child);
        if (step == RECEIVED_END && child->received_bytes)
            return reject(self, "ends without a newline", why);
        if (step != RECEIVED_SOME)
            return explain_silence(self, step, why);
        const size_t before = child->received_bytes;
        drop_leading_space(child);
        if (child->received_bytes != before)
            *length = 0;
        while (*length < child->received_bytes) {
            const char byte = (char)child->received[(*length)++];
            json_scan(&state, byte);
            is_indented |= byte == '\n' && state.depth > 0 && !state.has_string;
            if (state.depth == 0 ? byte == '\n' || (byte == '}' && *child->received == '{')
                                 : byte == '\n' && !is_indented)
                return OUTCOME_ANSWERED;
        }
    }
    return reject(self, "is far longer than the case's result", why);
}

/* A program that always writes every key leaves those that do not apply null, false or empty. */
static const json_t *reason_in(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    const bool is_empty = json_is_string(value) && !json_string_length(value);
    return json_is_null(value) || json_is_false(value) || (is_empty && json_object_size(object) > 1)
               ? NULL
               : value;
}

static outcome interpret(command_target *self, const json_t *object, const ref_call *call,
                         ref_result *result, message *why) {
    const json_t *skip = reason_in(object, "skip");
    const json_t *reason = skip ? skip : reason_in(object, "error");
    if (reason) {
        message_set(why, "%s", json_is_string(reason) ? json_string_value(reason) : "no reason");
        return skip ? OUTCOME_SKIPPED : OUTCOME_REFUSED;
    }
    if (!result_is_exact(call, object, why))
        return OUTCOME_FAILED;
    message cause;
    if (result_from_json(call, object, result, &cause))
        return OUTCOME_ANSWERED;
    message problem;
    message_set(&problem, "is not this case's result (%s)", cause.text);
    return reject(self, problem.text, why);
}

static outcome read_answer(command_target *self, const ref_call *call, ref_result *result,
                           message *why) {
    size_t values = ref_output_count(call) + ref_channel_count(call);
    size_t length = 0;
    outcome ending =
        receive_answer(self, LINE_BASE_BYTES + (LINE_BYTES_PER_VALUE * values), &length, why);
    if (ending != OUTCOME_ANSWERED)
        return ending;
    message cause = {"it is another kind of value"};
    json_t *value = json_from_text((const char *)self->child.received, length, &cause);
    const json_t *object = json_array_size(value) == 1 ? json_array_get(value, 0) : value;
    message problem;
    message_set(&problem, "is not a JSON object (%s)", cause.text);
    ending = json_is_object(object) ? interpret(self, object, call, result, why)
                                    : reject(self, problem.text, why);
    json_decref(value);
    if (ending == OUTCOME_BROKEN)
        return ending;
    if (self->child.unsent_bytes)
        return reject(self, "came before it had read the whole case", why);
    process_consume(&self->child, length);
    drop_leading_space(&self->child);
    if (self->child.received_bytes)
        return reject(self, "is followed by a second line", why);
    self->is_warm = self->has_answered = true;
    return ending;
}

static outcome run_command(target *base, const ref_call *call, const modifiers *how,
                           ref_result *result, message *why) {
    (void)how;
    command_target *self = (command_target *)base;
    if (!self->child.id) {
        self->is_warm = false;
        if (!process_start(&self->child, &self->start, why))
            return OUTCOME_BROKEN;
    }
    json_t *object = call_to_json(call);
    char *line = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    size_t length = strlen(line);
    line[length] = '\n';
    process_ask(&self->child, line, length + 1, self->is_warm ? ANSWER_SECONDS : START_SECONDS);
    process_hurry(&self->child, base->patience);
    outcome ending = read_answer(self, call, result, why);
    free(line);
    return ending;
}

static void restart_command(target *base) {
    process_stop(&((command_target *)base)->child);
}

static void close_command(target *base) {
    command_target *self = (command_target *)base;
    process_stop(&self->child);
    launch_free(&self->start);
    free(self);
}

target *target_open_command(const char *command, message *error) {
    command_target *self = allocate(1, sizeof *self);
    self->start = launch_command(command, "");
    self->base = (target){.name = self->start.command,
                          .flag = "--command",
                          .ignores_how = true,
                          .third_party = true,
                          .supports = support_everything(),
                          .run = run_command,
                          .restart = restart_command,
                          .close = close_command};
    if (process_start(&self->child, &self->start, error))
        return &self->base;
    close_command(&self->base);
    return NULL;
}
