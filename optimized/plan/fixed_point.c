/* Rescale, and the requantize dialects that come down to it. Below, d is x plus the bias, less the
 * zero point, m is the multiplier and r is the right shift. */
#include "plan/direct.h"
#include "plan/forms.h"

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

/* The proof above needs only that u = d + k * 2^32, so it holds for a d of 33 bits too. */
static void derive_offset(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_unsigned(j, index, entry);
    entry[OFFSET] = (int32_t)offset_of(j, index);
}

/* As derive_unsigned, for an h + half that needs 33 bits. The kernel rounds the magnitude, which
 * fits 32 unsigned bits, and then restores the sign.
 *
 * If k is 0, the magnitude of the result is (h + half) >> r. If k is 1, it is (half - h) >> r with
 * ties away, or (half - h - 1) >> r with ties upward and r > 0. The kernel has the complement of
 * h + 2m, which is -h - 2m - 1. So the term is half + 2m + 1, less 1 for ties upward.
 *
 * One rounding with ties upward and r > 0 is the same, with h = floor(d * m / 2^31): the half is a
 * whole number, so the fraction that h drops cannot carry the sum past a multiple of 2^r. */
static void derive_magnitude(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_offset(j, index, entry);
    const uint32_t half = (uint32_t)entry[POSITIVE_TERM];
    const bool turns_ties = !j->variant->ties_away && half != 0;
    entry[NEGATIVE_TERM] = (int32_t)(half + (uint32_t)entry[MULTIPLIER] + 1 - turns_ties);
}

/* A bound on |h| + half, from |d| <= 2^31 + |offset|. */
static int64_t reach_of(lane_form form, int64_t offset) {
    const int64_t beyond = (offset < 0 ? -offset : offset) * form.multiplier >> 31;
    return form.multiplier + beyond + 1 + half_unit_of(form);
}

/* For the ordinary cores, after a stage that has subtracted the offset. */
static void derive_saturating(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_lanes(j, index, entry);
    entry[IN_ZERO] = 0;
    entry[OFFSET] = (int32_t)offset_of(j, index);
}

static void derive_power_of_two(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[RIGHT_SHIFT] = 1 - j->variant->factor(j, index).shift;
}

/* The factor is m * 2^(shift + 1) / 2^32, which has no more than 32 bits after the point. */
static void derive_whole_and_fraction(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const fixed_point f = j->variant->factor(j, index);
    const uint64_t factor = (uint64_t)f.multiplier << (f.shift + 1);
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[WHOLE_PART] = (int32_t)(factor >> 32);
    entry[FRACTION] = (int32_t)(uint32_t)factor;
    entry[SCALE] = bits_of_f32((float)f.multiplier * f32_of_bits((127 - 31 + f.shift) << 23));
}

/* With no right shift, a dialect that rounds twice does so only once. */
static bool has_whole_and_fraction(const job *j) {
    for (size_t i = 0; i < j->desc.param_count; i++) {
        const int32_t shift = j->variant->factor(j, i).shift;
        if (shift < (j->variant->rounds_twice ? 0 : -1) || shift > 31)
            return false;
    }
    return true;
}

static void derive_wide(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const lane_form form = wide_form_of(j, j->variant->factor(j, index));
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[LEFT_SHIFT] = form.left;
    entry[MULTIPLIER] = form.multiplier;
    entry[RIGHT_SHIFT] = form.right;
    entry[BIAS] = bias_of(j, index);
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

static bool takes_unsigned_core(bool shifts_left, const pipeline *p) {
    return p->in_bits == 32 && p->out_bits <= 16 && !shifts_left &&
           p->kernels->stages[STAGE_twice_unsigned8];
}

/* From 16 bits or fewer, |d| is below 2^16. */
static left_shift_kind left_shift_kind_of(const job *j, const pipeline *p) {
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (p->in_bits == 32 || lane_form_of(j, j->variant->factor(j, i)).left > 15)
            return MAY_SATURATE;
    }
    return WITHIN_32_BITS;
}

/* A wide difference has been widened, and its offset subtracted, by earlier stages. */
static void add_lane_core(const job *j, stage whole, stage to_bytes, bool shifts_left,
                          pipeline *p) {
    if (takes_bare_core(shifts_left, p)) {
        add_stage(p, to_bytes);
    } else if (has_long_runs(j) && !j->has_wide_difference) {
        p->constants.left_shift = shifts_left ? left_shift_kind_of(j, p) : NO_LEFT_SHIFT;
        exactq_add_direct(j, STAGE_direct_rescale, whole, p);
    } else {
        if (!j->has_wide_difference)
            add_integer_widener(p);
        add_stage(p, whole);
        add_integer_narrower(p);
    }
}

/* The core that does the whole formula, and the one from i32 to bytes. */
static const stage *lane_cores_of(const variant *v) {
    static const stage cores[2][2][2] = {
        {{STAGE_once_up, STAGE_once_up8}, {STAGE_once_away, STAGE_once_away8}},
        {{STAGE_twice_up, STAGE_twice_up8}, {STAGE_twice_away, STAGE_twice_away8}},
    };
    return cores[v->rounds_twice][v->ties_away];
}

/* These two add the cheapest core in 32-bit lanes that is exact, or return false if none is. */

static bool add_narrow_difference_core(const job *j, pipeline *p) {
    const stage *core = lane_cores_of(j->variant);
    const traits found = traits_of(j, p);
    if (found.powers_of_two && core[0] == STAGE_once_up) {
        p->derive = derive_power_of_two;
        add_lane_core(j, STAGE_power_of_two, STAGE_power_of_two8, false, p);
    } else if (j->variant->rounds_twice && found.room_for_half &&
               takes_unsigned_core(found.shifts_left, p)) {
        p->derive = derive_unsigned;
        add_stage(p, p->out_bits == 8 ? STAGE_twice_unsigned8 : STAGE_twice_unsigned16);
    } else if (found.fits_lanes) {
        p->derive = derive_lanes;
        add_lane_core(j, core[0], core[1], found.shifts_left, p);
    } else {
        return false;
    }
    return true;
}

typedef struct offset_traits {
    bool has_lane_form, shifts_left, fits_signed, fits_magnitude, may_saturate;
} offset_traits;

static offset_traits offset_traits_of(const job *j, const pipeline *p) {
    offset_traits found = {true, false, true, true, true};
    for (size_t i = 0; i < j->desc.param_count; i++) {
        const fixed_point f = j->variant->factor(j, i);
        const lane_form form = lane_form_of(j, f);
        const int64_t reach = reach_of(form, offset_of(j, i));
        /* With a d of 33 bits, every result is 0 only from a shift of -33 down. */
        found.has_lane_form &= f.shift != -32;
        found.shifts_left |= form.left != 0;
        found.fits_signed &= reach <= INT32_MAX;
        found.fits_magnitude &= reach <= (form.right == 0 ? INT32_MAX : (int64_t)UINT32_MAX);
        found.may_saturate &= form.multiplier == 0 || saturation_is_harmless(form, p);
    }
    return found;
}

static bool add_wide_difference_core(const job *j, pipeline *p) {
    if (!offsets_fit(j))
        return false;
    const offset_traits found = offset_traits_of(j, p);
    if (!found.has_lane_form)
        return false;
    const stage *core = lane_cores_of(j->variant);
    const bool is_bare = takes_bare_core(found.shifts_left, p);
    const bool twice = j->variant->rounds_twice;
    const bool by_magnitude = is_bare && found.fits_magnitude && core[0] != STAGE_once_away;
    /* An ISA that rounds while it shifts has no unsigned core, and saturates in one instruction. */
    const bool prefers_unsigned = p->kernels->stages[STAGE_twice_offset8] != NULL;

    if (prefers_unsigned && is_bare && twice && found.fits_signed) {
        p->derive = derive_offset;
        add_stage(p, STAGE_twice_offset8);
    } else if (by_magnitude && (prefers_unsigned || !found.may_saturate)) {
        p->derive = derive_magnitude;
        add_stage(p, twice ? STAGE_twice_magnitude8 : STAGE_once_magnitude8);
    } else if (found.may_saturate) {
        p->derive = derive_saturating;
        add_integer_widener(p);
        add_stage(p, STAGE_subtract_offset);
        add_lane_core(j, core[0], core[1], found.shifts_left, p);
    } else {
        return false;
    }
    return true;
}

void exactq_plan_fixed_point(const job *j, pipeline *p) {
    if (j->has_wide_difference ? add_wide_difference_core(j, p) : add_narrow_difference_core(j, p))
        return;
    add_integer_widener(p);
    p->constants.first_ties_away = mask_if(lane_cores_of(j->variant)[0] == STAGE_once_away);
    if (!j->has_wide_difference && has_whole_and_fraction(j)) {
        p->derive = derive_whole_and_fraction;
        add_stage(p, STAGE_whole_and_fraction);
    } else {
        const bool adds_bias = j->has_wide_difference && j->desc.bias;
        p->derive = derive_wide;
        add_stage(p, adds_bias ? STAGE_fixed_point_biased : STAGE_fixed_point_wide);
    }
    add_integer_narrower(p);
}

/* The multiplier is first rounded to 15 bits. |x * m| is then 0, or in 1..2^78. So every result is
 * 0 from a divisor of 2^80 up, and is 0 or saturates from one of 2^-16 down. */
static void derive_64(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const int32_t exponent = clamp(j->desc.shift[index], -65, 31) - 15;
    const int32_t dropped = exponent < -32 ? 32 : 0;
    entry[MULTIPLIER] = clamp(((j->desc.multiplier[index] >> 15) + 1) >> 1, 0, INT16_MAX);
    entry[LEFT_SHIFT] = exponent + dropped;
    entry[RIGHT_SHIFT] = dropped;
}

void exactq_plan_fixed_point64(const job *j, pipeline *p) {
    (void)j;
    p->derive = derive_64;
    add_stage(p, STAGE_fixed_point64);
    add_integer_narrower(p);
}
