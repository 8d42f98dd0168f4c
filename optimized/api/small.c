/* The small calls. They use neither planning nor the tables of dialects and stages, each of which
 * would bring every job into a program. */
#include "isa/fp_mode.h"
#include "isa/isa.h"
#include "plan/small_job.h"
#include "plan/split.h"
#include "plan/types.h"

/* A kernel with one lane does what does not fill a register. A Cortex-M4 needs no second one. */
#ifdef EXACTQ_FOR_CORTEX_M4
#define ONE_LANE(op) (&exactq_cortex_m4_small_##op)
#else
#define ONE_LANE(op) (&exactq_scalar_small_##op)
#endif

/* A block's rows are read once for each register of channels, and should stay in the cache. */
enum { BLOCK_ROWS = 64 };

typedef struct kernel_pair {
    const small_kernel *vector, *one_lane;
} kernel_pair;

/* Runs the elements of channel `place`, with the parameters of `channel`. */
static void run_one_channel(const small_job *j, kernel_pair kernels, size_t place, size_t channel) {
    const size_t lanes = kernels.vector->lanes;
    const size_t rest = j->run % lanes;
    for (size_t line = 0; line < j->lines; line++) {
        const size_t first = (line * j->channels + place) * j->run;
        small_block block = {first, lanes, j->run / lanes, lanes, channel, true};
        if (block.rows != 0)
            kernels.vector->run(&j->call, &block);
        block = (small_block){first + j->run - rest, 1, rest, 1, channel, true};
        if (block.rows != 0)
            kernels.one_lane->run(&j->call, &block);
    }
}

static void run_all_channels(const small_job *j, kernel_pair kernels) {
    const size_t channels = j->channels;
    if (j->run != 1) {
        for (size_t channel = 0; channel < channels; channel++)
            run_one_channel(j, kernels, channel, channel);
        return;
    }
    const size_t whole = channels - channels % kernels.vector->lanes;
    for (size_t row = 0; row < j->lines; row += BLOCK_ROWS) {
        const size_t rows = j->lines - row < BLOCK_ROWS ? j->lines - row : BLOCK_ROWS;
        small_block block = {row * channels, channels, rows, whole, 0, false};
        kernels.vector->run(&j->call, &block);
        block = (small_block){block.first + whole, channels, rows, channels - whole, whole, false};
        if (block.columns != 0)
            kernels.one_lane->run(&j->call, &block);
    }
}

/* Rescale. */

/* The kernels take shifts of -31..29, and saturate x when they shift it left. With a multiplier of
 * 2^30 or more that changes no byte: the right shift is then at most 2, so a saturated x still
 * gives at least 2^27. */
enum { LEAST_SHIFT = -31, GREATEST_SHIFT = 29, NORMAL_MULTIPLIER = 1 << 30 };

/* The same factor, in a form that the kernels take. The roundings see only the product of the
 * multiplier and the left shift, so bits may move from one to the other. Below the least shift
 * every result is 0, and from the greatest up every x but 0 saturates. */
static fixed_point usual_form(fixed_point f, int32_t least_right) {
    if (f.shift < LEAST_SHIFT || f.multiplier == 0)
        return (fixed_point){0, 0};
    while (f.shift > -least_right && f.multiplier < NORMAL_MULTIPLIER)
        f = (fixed_point){2 * f.multiplier, f.shift - 1};
    return (fixed_point){f.multiplier, f.shift < GREATEST_SHIFT ? f.shift : GREATEST_SHIFT};
}

static void rescale_each_channel(const small_job *j, kernel_pair kernels) {
    const int32_t *multiplier = j->call.factor;
    small_job one = *j;
    for (size_t i = 0; i < j->channels; i++) {
        const fixed_point f = usual_form((fixed_point){multiplier[i], j->call.shift[i]},
                                         least_right_shift(j->call.formula));
        one.call.factor = &f.multiplier;
        one.call.shift = &f.shift;
        run_one_channel(&one, kernels, i, 0);
    }
}

static bool takes_each_factor(const small_job *j) {
    const int32_t *multiplier = j->call.factor;
    const int32_t *shift = j->call.shift;
    for (size_t i = 0; i < j->channels; i++) {
        const bool saturates = shift[i] > -least_right_shift(j->call.formula);
        if (shift[i] < LEAST_SHIFT || shift[i] > GREATEST_SHIFT ||
            (saturates && multiplier[i] < NORMAL_MULTIPLIER))
            return false;
    }
    return true;
}

static exactq_status rescale(small_job *j, kernel_pair kernels) {
    const int32_t *multiplier = j->call.factor;
    int32_t any_multiplier = 0;
    uint32_t any_right_shift = 0;
    for (size_t i = 0; i < j->channels; i++) {
        any_multiplier |= multiplier[i];
        any_right_shift |= 0 - (uint32_t)j->call.shift[i];
    }
    if (any_multiplier < 0)
        return EXACTQ_ERROR_MULTIPLIER;
    j->call.shifts_left = any_right_shift > 31 || j->call.formula == SMALL_ONCE_UP;
    if (!j->call.shifts_left || takes_each_factor(j))
        run_all_channels(j, kernels);
    else
        rescale_each_channel(j, kernels);
    return EXACTQ_OK;
}

#define SMALL_RESCALE(NAME, name) [EXACTQ_ISA_##NAME] = &exactq_##name##_small_rescale,

exactq_status exactq_small_rescale(const exactq_desc *desc, const int32_t *x, void *y) {
    static const small_kernel *const kernels[] = {[EXACTQ_ISA_SCALAR] = ONE_LANE(rescale),
                                                  EACH_VECTOR_ISA(SMALL_RESCALE)};
    small_job j;
    const exactq_status status = exactq_check_small_job(desc, EXACTQ_RESCALE, x, y, &j);
    if (status != EXACTQ_OK)
        return status;
    switch (j.dialect) {
    case EXACTQ_TFLITE:
    case EXACTQ_TOSA_DOUBLE:
        j.call.formula = SMALL_TWICE_AWAY;
        break;
    case EXACTQ_NEON_DOUBLE:
        j.call.formula = SMALL_TWICE_UP;
        break;
    case EXACTQ_TFLITE_SINGLE:
    case EXACTQ_TVM_UPWARD:
        j.call.formula = SMALL_ONCE_UP;
        break;
    default:
        return EXACTQ_ERROR_NOT_SMALL;
    }
    return rescale(&j, (kernel_pair){kernels[j.isa], kernels[EXACTQ_ISA_SCALAR]});
}

/* Quantize and dequantize. */

/* This tests bits, because it starts in the caller's floating-point mode. plan/pipeline.c says why
 * flushing subnormals is harmless for scales of 2^-100..2^100. */
static exactq_status scale_all(const small_job *j, const small_kernel *const *kernels) {
    enum { LEAST_MODERATE = (127 - 100) << 23, GREATEST_MODERATE = (127 + 100) << 23 };
    const float *scale = j->call.factor;
    exactq_isa isa = j->isa;
    for (size_t i = 0; i < j->channels; i++) {
        const int32_t bits = bits_of_f32(scale[i]);
        if (bits <= 0 || bits >= F32_INFINITY)
            return EXACTQ_ERROR_NOT_SMALL;
        if (bits < LEAST_MODERATE || bits > GREATEST_MODERATE)
            isa = EXACTQ_ISA_SCALAR;
    }
    const fp_mode callers = fp_enter();
    run_all_channels(j, (kernel_pair){kernels[isa], kernels[EXACTQ_ISA_SCALAR]});
    fp_leave(callers);
    return EXACTQ_OK;
}

#define SMALL_QUANTIZE(NAME, name) [EXACTQ_ISA_##NAME] = &exactq_##name##_small_quantize,

exactq_status exactq_small_quantize(const exactq_desc *desc, const float *x, void *y) {
    static const small_kernel *const kernels[] = {[EXACTQ_ISA_SCALAR] = ONE_LANE(quantize),
                                                  EACH_VECTOR_ISA(SMALL_QUANTIZE)};
    small_job j;
    const exactq_status status = exactq_check_small_job(desc, EXACTQ_QUANTIZE, x, y, &j);
    if (status != EXACTQ_OK)
        return status;
    switch (j.dialect) {
    case EXACTQ_ONNX:
    case EXACTQ_TFLITE:
    case EXACTQ_TVM:
        j.call.formula = SMALL_DIVIDE;
        j.call.ties_away = j.dialect != EXACTQ_ONNX;
        return scale_all(&j, kernels);
    case EXACTQ_PYTORCH:
    case EXACTQ_XNNPACK:
    case EXACTQ_RECIPROCAL_AWAY:
        j.call.formula = SMALL_RECIPROCAL;
        j.call.ties_away = j.dialect == EXACTQ_RECIPROCAL_AWAY;
        return scale_all(&j, kernels);
    default:
        return EXACTQ_ERROR_NOT_SMALL;
    }
}

#define SMALL_DEQUANTIZE(NAME, name) [EXACTQ_ISA_##NAME] = &exactq_##name##_small_dequantize,

exactq_status exactq_small_dequantize(const exactq_desc *desc, const void *x, float *y) {
    static const small_kernel *const kernels[] = {[EXACTQ_ISA_SCALAR] = ONE_LANE(dequantize),
                                                  EACH_VECTOR_ISA(SMALL_DEQUANTIZE)};
    small_job j;
    const exactq_status status = exactq_check_small_job(desc, EXACTQ_DEQUANTIZE, x, y, &j);
    if (status != EXACTQ_OK)
        return status;
    switch (j.dialect) {
    case EXACTQ_ONNX:
    case EXACTQ_PYTORCH:
    case EXACTQ_XNNPACK:
    case EXACTQ_TFLITE:
    case EXACTQ_TVM:
        return scale_all(&j, kernels);
    default:
        return EXACTQ_ERROR_NOT_SMALL;
    }
}
