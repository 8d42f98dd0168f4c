/* What misbehaving.c does, chosen by a rescale's out_zero_point. */
#ifndef TESTS_TARGETS_MISBEHAVING_H
#define TESTS_TARGETS_MISBEHAVING_H

typedef enum fault {
    COPY, /* y = x, as every other one does too */
    READ_PAST_X,
    READ_BEFORE_X,
    READ_PAST_SHIFT,
    WRITE_PAST_Y,
    WRITE_BEFORE_Y,
    CHANGE_X,
    CHANGE_MULTIPLIER,
    CHANGE_ROUNDING,
    CLEAR_FLAGS,
    DIVIDE_BY_ZERO,
    ABORT,
    EXIT,
    HANG,
    PRINT,
    SKIP,
    OBSERVE /* y = the observations below */
} fault;

enum {
    SEEN_ROUNDING,   /* 0 to nearest, 1 down, 2 up, 3 towards zero */
    SEEN_FEGETROUND, /* the same, as libc reports it */
    SEEN_FLUSH,
    SEEN_FLAGS,
    SEEN_IN_PLACE,
    SEEN_X_ADDRESS, /* modulo 4096 */
    SEEN_Y_ADDRESS,
    SEEN_OUTER,
    SEEN_CHANNELS,
    SEEN_INNER,
    SEEN_AXIS
};

enum { MODEST_OVER_READ = 16, MODEST_ALIGNMENT = 16 };

#endif
