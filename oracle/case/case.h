/* A case: one call, and optionally its expected result. Running out of memory here exits with 2. */
#ifndef ORACLE_CASE_CASE_H
#define ORACLE_CASE_CASE_H

#include "reference.h"
#include "target/modifiers.h"

typedef struct test_case {
    ref_call call; /* owns `params` and `x` */
    modifiers how; /* the way of calling that the case needs */
    bool has_expect;
    ref_result expect;
    char *expect_flaw;   /* if `expect` had to be rounded, and so is wrong, says where */
    char *source, *note; /* free text, or NULL */
} test_case;

/* A message for people. */
typedef struct message {
    char text[1024];
} message;

void message_set(message *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* message_set, for `return message_fail(...)`. */
#define message_fail(...) (message_set(__VA_ARGS__), false)

_Noreturn void out_of_memory(void);

/* Zeroed memory; never NULL. */
void *allocate(size_t count, size_t size);
char *copy_text(const char *text);

double seconds_now(void); /* on a clock that never goes back */

/* What an op takes and gives. */
bool op_takes_tensor(ref_op op);
bool op_takes_params(ref_op op); /* it works element by element */
bool op_gives_tensor(ref_op op);

/* Allocates zeroed `params` and `x` to fit the call's op, types, shape and layout. */
void call_allocate(ref_call *call);
ref_call call_copy(const ref_call *call);
void call_free(ref_call *call);
void case_free(test_case *item);

/* A zeroed result with room for what the call gives. */
ref_result result_allocate(const ref_call *call);
ref_result result_copy(const ref_call *call, const ref_result *result);
void result_free(ref_result *result);

/* Where two results differ. */
typedef struct difference {
    size_t count;      /* 0 if they agree */
    const char *field; /* of the first: "y", "scale", ... */
    size_t index;
} difference;

/* Compares bits, spare ones too. With `any_nan`, for others' kernels, all NaNs are alike. */
difference result_compare(const ref_call *call, const ref_result *expected,
                          const ref_result *actual, bool any_nan);

#endif
