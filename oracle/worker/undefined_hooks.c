/* The run-time side of clang's -fsanitize=undefined, which has no library for other machines. A
 * hook notes the kind and the place, and lets the kernel go on. */
#include "worker/coverage.h"

#include <limits.h>

/* The compiler's records. Each check's starts with its place. */
typedef struct place {
    const char *file;
    uint32_t line, column;
} place;

typedef struct type_record {
    uint16_t kind, info;
} type_record;

typedef struct shift_check {
    place at;
    const type_record *left, *right;
} shift_check;

typedef struct access_check {
    place at;
    const type_record *type;
    uint8_t log_alignment;
} access_check;

static void note(const place *at, const char *kind, bool is_harmless) {
    coverage_note_undefined(at, kind, at->file, at->line, is_harmless);
}

/* The compiler calls these by reserved names, which the labels give them. */
#define HOOK(name, ...)                                                                            \
    void on_##name(__VA_ARGS__) __asm__("__ubsan_handle_" #name);                                  \
    void on_##name(__VA_ARGS__)

#define PLAIN_HOOK(name, kind)                                                                     \
    HOOK(name, const place *at) {                                                                  \
        note(at, kind, false);                                                                     \
    }

PLAIN_HOOK(add_overflow, "signed integer overflow in an addition")
PLAIN_HOOK(sub_overflow, "signed integer overflow in a subtraction")
PLAIN_HOOK(mul_overflow, "signed integer overflow in a multiplication")
PLAIN_HOOK(negate_overflow, "signed integer overflow in a negation")
PLAIN_HOOK(divrem_overflow, "division by zero, or signed integer overflow in a division")
PLAIN_HOOK(float_cast_overflow, "a float converted to an integer type that cannot hold it")
PLAIN_HOOK(implicit_conversion, "an implicit conversion that changes the value")
PLAIN_HOOK(out_of_bounds, "an index out of bounds")
PLAIN_HOOK(load_invalid_value, "a load of a value that its type does not have")
PLAIN_HOOK(vla_bound_not_positive, "an array whose length is not positive")
PLAIN_HOOK(invalid_builtin, "zero passed to a builtin that counts bits")
PLAIN_HOOK(alignment_assumption, "a pointer that lacks the alignment that was assumed")
PLAIN_HOOK(nonnull_arg, "a null pointer passed where none may be")
PLAIN_HOOK(nonnull_return_v1, "a null pointer returned where none may be")

HOOK(builtin_unreachable, const place *at) {
    note(at, "reaching a place that is marked unreachable", false);
    __builtin_trap();
}

HOOK(missing_return, const place *at) {
    note(at, "the end of a function that must return a value", false);
    __builtin_trap();
}

static uint64_t width_of(const type_record *type) {
    return UINT64_C(1) << (type->info >> 1);
}

/* gcc and clang shift the bits of a signed value left as they do those of an unsigned one. */
HOOK(shift_out_of_bounds, const shift_check *check, const void *left, const void *right) {
    (void)left;
    const bool is_by_address = width_of(check->right) > CHAR_BIT * sizeof right;
    const uint64_t amount = is_by_address ? *(const uint64_t *)right : (uintptr_t)right;
    if (amount >= width_of(check->left))
        note(&check->at, "a shift by a negative amount, or by the type's width or more", false);
    else
        note(&check->at, "a left shift of a negative value, or into the sign bit", true);
}

/* Where the CPU minds a misaligned access, it crashes, and that is a finding of its own. */
HOOK(type_mismatch_v1, const access_check *check, uintptr_t address) {
    if (address == 0)
        note(&check->at, "an access through a null pointer", false);
    else if (address & (((uintptr_t)1 << check->log_alignment) - 1))
        note(&check->at, "a misaligned access", true);
    else
        note(&check->at, "an access to an object that is too small for its type", false);
}

HOOK(pointer_overflow, const place *at, uintptr_t base, uintptr_t result) {
    if (base == 0 && result == 0)
        note(at, "adding zero to a null pointer", true);
    else
        note(at, "pointer arithmetic that overflows", false);
}
