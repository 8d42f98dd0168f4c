/* Rescale, and the requantize dialects that come down to it. */
#include "plan/recipe.h"

static fixed_point fixed_point_of(const exactq_desc *desc, size_t index) {
    if (desc->op == EXACTQ_RESCALE)
        return (fixed_point){desc->multiplier[index], desc->shift[index]};
    const dialect_info *dialect = exactq_dialect_info(desc->dialect);
    if (dialect->requantize == FLOW_SPLIT)
        return exactq_split(dialect->split,
                            bits_of_f64((double)desc->scale[index] / desc->out_scale));
    /* xnnpack-cvt multiplies by a whole number of 256ths, at most 2^15 of them. */
    const float ratio = desc->scale[index] / desc->out_scale;
    return (fixed_point){(int32_t)((256 * ratio + 0x1p23F) - 0x1p23F) << 15, 8};
}

static int32_t clamp(int32_t value, int32_t min, int32_t max) {
    return value < min ? min : value > max ? max : value;
}

/* In 32-bit lanes: shift left, multiply, shift right. */
typedef struct lane_form {
    int32_t left, multiplier, right;
} lane_form;

static lane_form lane_form_of(const exactq_desc *desc, fixed_point f) {
    /* |x * m| is below 2^62, so dividing by 2^63 or more gives 0, in one rounding or two. */
    if (f.shift < -31 || f.multiplier == 0)
        return (lane_form){0, 0, 2};
    /* One rounding needs a right shift of 2 or more, which a left shift makes up for. */
    const int32_t right =
        clamp(-f.shift, exactq_dialect_info(desc->dialect)->rounds_twice ? 0 : 2, 31);
    return (lane_form){clamp(f.shift, -31, 31 - right) + right, f.multiplier, right};
}

/* The left shift is harmless if it cannot overflow, as with a 17-bit difference and 15 places. So
 * it is if the output has saturated by the time that it does, since the formula is monotone. */
static bool left_shift_is_harmless(lane_form form, const recipe *r) {
    const int64_t above = (int64_t)r->constants.max - r->constants.out_zero_point;
    const int64_t below = (int64_t)r->constants.out_zero_point - r->constants.min;
    const int64_t at_overflow = (form.multiplier >> form.right) - 1;
    return form.left <= (r->in_bits <= 16 ? 15 : 0) ||
           at_overflow > (above > below ? above : below);
}

static void derive_lanes(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    const lane_form form = lane_form_of(desc, fixed_point_of(desc, index));
    entry[IN_ZERO] = zero_point_of(desc, index);
    entry[LEFT_SHIFT] = form.left;
    entry[MULTIPLIER] = form.multiplier;
    entry[RIGHT_SHIFT] = form.right;
}

static int32_t half_unit_of(lane_form form) {
    return (1 << 30) >> (31 - form.right);
}

/* The first rounding is at most the multiplier in magnitude, so then no bias overflows it. */
static bool has_room_for_bias(lane_form form) {
    return form.multiplier <= INT32_MAX - half_unit_of(form);
}

/* Taken as unsigned, a negative x is 2^32 too large, and so the high word is `doubled` too large.
 * One less turns its ties downward, which changes nothing if the first rounding gave 0. */
static void derive_biased(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    const lane_form form = lane_form_of(desc, fixed_point_of(desc, index));
    const uint32_t doubled = 2 * (uint32_t)form.multiplier;
    const int32_t half = half_unit_of(form);
    const bool turns_ties = exactq_dialect_info(desc->dialect)->ties_away && half != 0;
    entry[BIAS] = half;
    entry[NEGATIVE_BIAS] = (int32_t)((uint32_t)half - turns_ties - doubled);
    entry[MULTIPLIER] = (int32_t)doubled;
    entry[RIGHT_SHIFT] = form.right;
}

static void derive_power_of_two(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(desc, index);
    entry[RIGHT_SHIFT] = 1 - fixed_point_of(desc, index).shift;
}

/* Beyond these shifts, every result is 0 or saturates already. */
static void derive_wide(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    const fixed_point f = fixed_point_of(desc, index);
    const int32_t shift = clamp(f.shift, -49, 71);
    const int32_t second =
        exactq_dialect_info(desc->dialect)->rounds_twice && shift < 0 ? -shift : 0;
    entry[IN_ZERO] = zero_point_of(desc, index);
    entry[LEFT_SHIFT] = shift + second - 31;
    entry[MULTIPLIER] = f.multiplier;
    entry[RIGHT_SHIFT] = second;
}

typedef struct survey {
    bool fits_lanes, shifts_left, powers_of_two, fits_bias;
} survey;

static survey survey_parameters(const exactq_desc *desc, const recipe *r) {
    survey found = {true, false, true, true};
    for (size_t i = 0; i < desc->param_count; i++) {
        const fixed_point f = fixed_point_of(desc, i);
        const lane_form form = lane_form_of(desc, f);
        found.fits_lanes &= left_shift_is_harmless(form, r);
        found.shifts_left |= form.left != 0;
        found.fits_bias &= has_room_for_bias(form);
        found.powers_of_two &= f.multiplier == 1 << 30 && f.shift >= -30 && f.shift <= 1;
    }
    return found;
}

static bool takes_bare_core(bool shifts_left, const recipe *r) {
    return r->in_bits == 32 && r->out_bits == 8 && !shifts_left;
}

static void add_lane_core(stage whole, stage to_bytes, bool shifts_left, recipe *r) {
    if (takes_bare_core(shifts_left, r)) {
        add_stage(r, to_bytes);
    } else {
        add_stage(r, whole);
        add_integer_narrower(r);
    }
}

void exactq_plan_fixed_point(const exactq_desc *desc, recipe *r) {
    static const stage cores[2][2][2] = {
        {{STAGE_once_up, STAGE_once_up8}, {STAGE_once_away, STAGE_once_away8}},
        {{STAGE_twice_up, STAGE_twice_up8}, {STAGE_twice_away, STAGE_twice_away8}},
    };
    const dialect_info *dialect = exactq_dialect_info(desc->dialect);
    const stage *core = cores[dialect->rounds_twice][dialect->ties_away];
    const survey found = survey_parameters(desc, r);
    const bool difference_fits = r->in_bits < 32 || !has_zero_points(desc);

    add_integer_widener(r);
    if (difference_fits && found.powers_of_two && core[0] == STAGE_once_up) {
        r->derive = derive_power_of_two;
        add_lane_core(STAGE_power_of_two, STAGE_power_of_two8, false, r);
    } else if (difference_fits && dialect->rounds_twice && found.fits_bias &&
               takes_bare_core(found.shifts_left, r) && r->kernels->stages[STAGE_twice_biased8]) {
        r->derive = derive_biased;
        add_stage(r, STAGE_twice_biased8);
    } else if (difference_fits && found.fits_lanes) {
        r->derive = derive_lanes;
        add_lane_core(core[0], core[1], found.shifts_left, r);
    } else {
        r->derive = derive_wide;
        r->constants.ties_away = mask_if(dialect->ties_away);
        r->constants.first_ties_away = mask_if(core[0] == STAGE_once_away);
        add_stage(r, STAGE_fixed_point_wide);
        add_integer_narrower(r);
    }
}
