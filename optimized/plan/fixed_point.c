/* Rescale, and the requantize dialects that come down to it. Below, d is the input less its zero
 * point, m is the multiplier and r is the right shift. */
#include "plan/pipeline.h"

fixed_point exactq_given_factor(const job *j, size_t index) {
    return (fixed_point){j->desc.multiplier[index], j->desc.shift[index]};
}

fixed_point exactq_split_ratio(const job *j, size_t index) {
    return exactq_split(j->variant->split, bits_of_f64(ratio_f64_of(j, index)));
}

/* There are at most 2^15 of them. Adding 2^23 rounds their count to a whole number. */
fixed_point exactq_ratio_in_256ths(const job *j, size_t index) {
    return (fixed_point){(int32_t)((256 * ratio_f32_of(j, index) + 0x1p23F) - 0x1p23F) << 15, 8};
}

static int32_t clamp(int32_t value, int32_t min, int32_t max) {
    return value < min ? min : value > max ? max : value;
}

/* In 32-bit lanes: shift left with saturation, multiply, shift right. */
typedef struct lane_form {
    int32_t left, multiplier, right;
} lane_form;

static lane_form lane_form_of(const job *j, fixed_point f) {
    /* |d * m| is below 2^62, so dividing by 2^63 or more gives 0, in one rounding or two. */
    if (f.shift < -31 || f.multiplier == 0)
        return (lane_form){0, 0, 2};
    /* One rounding needs a right shift of 2 or more, which a left shift makes up for. */
    const int32_t right = clamp(-f.shift, j->variant->rounds_twice ? 0 : 2, 31);
    return (lane_form){clamp(f.shift, -31, 31 - right) + right, f.multiplier, right};
}

/* Whether it changes no output to saturate a value to int32 before it is multiplied.
 *
 * A saturated value has a magnitude of at least 2^31 - 1, so its result has one of at least
 * floor(m / 2^r) - 1. The formula is monotone, so the true result is at least as far out. If that
 * bound is beyond both ends of the output's range, both results are clamped to the same end. */
static bool saturation_is_harmless(lane_form form, const pipeline *p) {
    const int64_t above = (int64_t)p->constants.max - p->constants.out_zero_point;
    const int64_t below = (int64_t)p->constants.out_zero_point - p->constants.min;
    const int64_t at_saturation = (form.multiplier >> form.right) - 1;
    return at_saturation > (above > below ? above : below);
}

/* From 16 bits or fewer, |d| is below 2^16, so a shift of up to 15 never saturates. */
static bool left_shift_is_harmless(lane_form form, const pipeline *p) {
    return form.left <= (p->in_bits <= 16 ? 15 : 0) || saturation_is_harmless(form, p);
}

static void derive_lanes(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const lane_form form = lane_form_of(j, j->variant->factor(j, index));
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[LEFT_SHIFT] = form.left;
    entry[MULTIPLIER] = form.multiplier;
    entry[RIGHT_SHIFT] = form.right;
}

/* 2^(r - 1), or 0 if r is 0. */
static int32_t half_unit_of(lane_form form) {
    return (1 << 30) >> (31 - form.right);
}

/* Two roundings as one unsigned multiply, one addition and one shift.
 *
 * The first rounding is h = floor((d * m + 2^30) / 2^31). Let k be 1 if d is negative, and else 0.
 * Read as unsigned, the bits of d are u = d + k * 2^32. The kernel computes
 *
 *     floor((u * 2m + 2^31) / 2^32) = h + k * 2m.
 *
 * The second rounding is floor((h + half) / 2^r) with ties upward. With ties away and r > 0, it is
 * floor((h + half - 1) / 2^r) wherever h is negative. That also holds for h = 0, where both give
 * 0, and so for every negative d. The term to add is therefore half if k is 0. If k is 1 it is
 * half - 2m, less 1 for ties away.
 *
 * The kernel adds modulo 2^32, which is right if h + half fits int32: see has_room_for_half. */
static void derive_unsigned(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const lane_form form = lane_form_of(j, j->variant->factor(j, index));
    const uint32_t doubled = 2 * (uint32_t)form.multiplier;
    const int32_t half = half_unit_of(form);
    const bool turns_ties = j->variant->ties_away && half != 0;
    entry[POSITIVE_TERM] = half;
    entry[NEGATIVE_TERM] = (int32_t)((uint32_t)half - turns_ties - doubled);
    entry[MULTIPLIER] = (int32_t)doubled;
    entry[RIGHT_SHIFT] = form.right;
}

/* |d| is at most 2^31, so |h| is at most m. */
static bool has_room_for_half(lane_form form) {
    return form.multiplier <= INT32_MAX - half_unit_of(form);
}

static void derive_power_of_two(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[RIGHT_SHIFT] = 1 - j->variant->factor(j, index).shift;
}

/* |d * m| is 0, or in 1..2^63. So every result is 0 from a shift of -49 down, and is 0 or beyond
 * 2^40 from 71 up. Clamping the shift to those keeps the kernel's powers of two in range. */
static void derive_wide(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const fixed_point f = j->variant->factor(j, index);
    const int32_t shift = clamp(f.shift, -49, 71);
    const int32_t second = j->variant->rounds_twice && shift < 0 ? -shift : 0;
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[LEFT_SHIFT] = shift + second - 31;
    entry[MULTIPLIER] = f.multiplier;
    entry[RIGHT_SHIFT] = second;
}

/* `shifts_left` is true if any parameter set does. The others are true if they hold for all. */
typedef struct traits {
    bool fits_lanes, shifts_left, powers_of_two, room_for_half;
} traits;

static traits traits_of(const job *j, const pipeline *p) {
    traits found = {true, false, true, true};
    for (size_t i = 0; i < j->desc.param_count; i++) {
        const fixed_point f = j->variant->factor(j, i);
        const lane_form form = lane_form_of(j, f);
        found.fits_lanes &= left_shift_is_harmless(form, p);
        found.shifts_left |= form.left != 0;
        found.room_for_half &= has_room_for_half(form);
        found.powers_of_two &= f.multiplier == 1 << 30 && f.shift >= -30 && f.shift <= 1;
    }
    return found;
}

static bool takes_bare_core(bool shifts_left, const pipeline *p) {
    return p->in_bits == 32 && p->out_bits == 8 && !shifts_left;
}

static void add_lane_core(stage whole, stage to_bytes, bool shifts_left, pipeline *p) {
    if (takes_bare_core(shifts_left, p)) {
        add_stage(p, to_bytes);
    } else {
        add_stage(p, whole);
        add_integer_narrower(p);
    }
}

void exactq_plan_fixed_point(const job *j, pipeline *p) {
    static const stage cores[2][2][2] = {
        {{STAGE_once_up, STAGE_once_up8}, {STAGE_once_away, STAGE_once_away8}},
        {{STAGE_twice_up, STAGE_twice_up8}, {STAGE_twice_away, STAGE_twice_away8}},
    };
    const stage *core = cores[j->variant->rounds_twice][j->variant->ties_away];
    const traits found = traits_of(j, p);
    const bool difference_fits = p->in_bits < 32 || !has_zero_points(j);

    add_integer_widener(p);
    if (difference_fits && found.powers_of_two && core[0] == STAGE_once_up) {
        p->derive = derive_power_of_two;
        add_lane_core(STAGE_power_of_two, STAGE_power_of_two8, false, p);
    } else if (difference_fits && j->variant->rounds_twice && found.room_for_half &&
               takes_bare_core(found.shifts_left, p) && p->kernels->stages[STAGE_twice_unsigned8]) {
        p->derive = derive_unsigned;
        add_stage(p, STAGE_twice_unsigned8);
    } else if (difference_fits && found.fits_lanes) {
        p->derive = derive_lanes;
        add_lane_core(core[0], core[1], found.shifts_left, p);
    } else {
        p->derive = derive_wide;
        p->constants.first_ties_away = mask_if(core[0] == STAGE_once_away);
        add_stage(p, STAGE_fixed_point_wide);
        add_integer_narrower(p);
    }
}
