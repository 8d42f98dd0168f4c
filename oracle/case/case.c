#include "case/case.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void message_set(message *out, const char *format, ...) {
    message fresh; /* so that the old text can be one of the arguments */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *out = fresh;
}

void out_of_memory(void) {
    (void)fputs("exactq: out of memory\n", stderr);
    exit(2);
}

void *allocate(size_t count, size_t size) {
    void *memory = count > 0 && size > 0 ? calloc(count, size) : calloc(1, 1);
    if (!memory)
        out_of_memory();
    return memory;
}

char *copy_text(const char *text) {
    const size_t bytes = strlen(text) + 1;
    return memcpy(allocate(bytes, 1), text, bytes);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

bool op_takes_tensor(ref_op op) {
    return op != REF_SPLIT_MULTIPLIER && op != REF_CHOOSE_PARAMS;
}

bool op_takes_params(ref_op op) {
    return op == REF_QUANTIZE || op == REF_DEQUANTIZE || op == REF_RESCALE || op == REF_REQUANTIZE;
}

bool op_gives_tensor(ref_op op) {
    return op_takes_params(op) || op == REF_DYNAMIC_QUANTIZE;
}

void call_allocate(ref_call *call) {
    const bool has_params = op_takes_params(call->op);
    call->param_count = has_params ? ref_channel_count(call) : 0;
    call->params = has_params ? allocate(call->param_count, sizeof(ref_params)) : NULL;
    call->x = op_takes_tensor(call->op) ? allocate(ref_bytes(call->in, ref_element_count(call)), 1)
                                        : NULL;
}

static void *duplicate(const void *memory, size_t bytes) {
    return memory ? memcpy(allocate(bytes, 1), memory, bytes) : NULL;
}

ref_call call_copy(const ref_call *call) {
    ref_call copy = *call;
    copy.params = duplicate(call->params, call->param_count * sizeof(ref_params));
    copy.x = duplicate(call->x, ref_bytes(call->in, ref_element_count(call)));
    return copy;
}

void call_free(ref_call *call) {
    free(call->params);
    free(call->x);
    call->params = NULL;
    call->x = NULL;
}

void case_free(test_case *item) {
    call_free(&item->call);
    result_free(&item->expect);
    free(item->expect_flaw);
    free(item->source);
    free(item->note);
    *item = (test_case){0};
}

ref_result result_allocate(const ref_call *call) {
    ref_result result = {0};
    if (op_gives_tensor(call->op))
        result.y = allocate(ref_bytes(call->out, ref_element_count(call)), 1);
    if (!op_takes_params(call->op)) {
        result.param_count = ref_channel_count(call);
        result.params = allocate(result.param_count, sizeof(ref_params));
    }
    return result;
}

ref_result result_copy(const ref_call *call, const ref_result *result) {
    ref_result copy = *result;
    copy.y = duplicate(result->y, ref_bytes(call->out, ref_element_count(call)));
    copy.params = duplicate(result->params, result->param_count * sizeof(ref_params));
    return copy;
}

void result_free(ref_result *result) {
    free(result->y);
    free(result->params);
    *result = (ref_result){0};
}
