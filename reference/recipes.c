#include "ops/fixed_point.h"

#include <stdio.h>

enum { MAX_RECIPES = 5 * 7 * 4 };

typedef struct recipe {
    ref_variant variant;
    int choices[REF_STEP_COUNT];
    char name[64];
} recipe;

#define CHOICES(...)                                                                               \
    (const ref_choice[]){__VA_ARGS__}, sizeof((ref_choice[]){__VA_ARGS__}) / sizeof(ref_choice)
#define SCALINGS                                                                                   \
    {"divide", "divides by the scale in f32"}, {"divide-f64", "divides by the scale in f64"},      \
        {"reciprocal", "multiplies by the scale's f32 reciprocal"},                                \
        {"multiply", "multiplies by the scale itself"}

static const ref_step_info quantize_scaling = {"scale", CHOICES(SCALINGS)};
static const ref_step_info requantize_scaling = {
    "scale", CHOICES(SCALINGS, {"ratio", "multiplies by the f32 ratio of the scales"})};
static const ref_step_info rounding_step = {
    "round",
    CHOICES({"even", "rounds ties to even"}, {"away", "rounds ties away from zero"},
            {"up", "rounds ties upward"}, {"floor", "rounds down"}, {"truncate", "truncates"},
            {"half-truncate", "adds 1/2 with the value's sign in f32, and truncates"},
            {"half-floor", "adds 1/2 in f32, and rounds down"})};
static const ref_step_info adding_zero = {
    "zero", CHOICES({"after", "adds the zero point after rounding"},
                    {"before", "adds the zero point before rounding"},
                    {"fused", "fuses the multiply with adding the zero point"},
                    {"before-f64", "adds the zero point before rounding, in f64"})};
static const ref_step_info subtracting_zero = {
    "zero", CHOICES({"after", "multiplies first, and then subtracts the scaled zero point"},
                    {"before", "subtracts the zero point first"},
                    {"fused", "multiplies first, fused with subtracting the scaled zero point"})};

const ref_step_info *ref_step_of(ref_op op, ref_step which) {
    static const ref_step_info none;
    static const ref_step_info *const steps[REF_OP_COUNT][REF_STEP_COUNT] = {
        [REF_QUANTIZE] = {&quantize_scaling, &rounding_step, &adding_zero},
        [REF_REQUANTIZE] = {&requantize_scaling, &rounding_step, &adding_zero},
        [REF_DEQUANTIZE] = {[REF_ZERO] = &subtracting_zero}};
    return steps[op][which] ? steps[op][which] : &none;
}

/* Formulas ----------------------------------------------------------------------------------- */

static int choice(const operands *e, ref_step which) {
    return ref_recipe_choices(e->call->variant)[which];
}

/* Without its `default`, the switch has a branch that no test can take. A new rounding that has no
 * case still does not compile. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch-enum"
static number to_integer(const operands *e, number v) {
    const number signed_half = less(v, integer(0)) ? negate(half()) : half();
    switch ((ref_rounding)choice(e, REF_ROUNDING)) {
    case REF_TIES_AWAY:
        return step(e, "n = rha(v)", rha(v));
    case REF_TIES_UP:
        return step(e, "n = rup(v)", rup(v));
    case REF_FLOOR:
        return step(e, "n = floor(v)", round_down(v));
    case REF_TRUNCATE:
        return step(e, "n = trunc(v)", round_towards_zero(v));
    case REF_HALF_TRUNCATE:
        return step(e, "n = trunc(f32(v +- 1/2))", round_towards_zero(f32(add(v, signed_half))));
    case REF_HALF_FLOOR:
        return step(e, "n = floor(f32(v + 1/2))", round_down(f32(add(v, half()))));
    case REF_TIES_EVEN:
    default:
        return step(e, "n = rne(v)", rne(v));
    }
}
#pragma GCC diagnostic pop

/* `exact` is the last product or quotient of the scaling, before it is rounded. */
static number finish(const operands *e, number exact, number z) {
    const ref_type F = choice(e, REF_SCALING) == REF_BY_DIVIDING_IN_F64 ? REF_F64 : REF_F32;
    if (choice(e, REF_ZERO) == REF_ZERO_FUSED)
        return to_integer(e, step(e, "v = f32(the exact product + z)", f32(add(exact, f32(z)))));
    const number v = step(e, "v = the scaled value", round_in(F, exact));
    if (choice(e, REF_ZERO) == REF_ZERO_AFTER)
        return step(e, "n + z", add(to_integer(e, v), z));
    const ref_type S = choice(e, REF_ZERO) == REF_ZERO_BEFORE_IN_F64 ? REF_F64 : F;
    return to_integer(e, step(e, "v = v + z, rounded", round_in(S, add(v, round_in(S, z)))));
}

static number scaled(const operands *e, number value, number s) {
    if (choice(e, REF_SCALING) == REF_BY_RECIPROCAL)
        return multiply(value, step(e, "r = f32(1 / s)", f32(divide(integer(1), s))));
    return choice(e, REF_SCALING) == REF_BY_MULTIPLYING ? multiply(value, s) : divide(value, s);
}

static number quantize(const operands *e) {
    return finish(e, scaled(e, e->x, e->s), e->z);
}

static number requantize(const operands *e) {
    const ref_type F = choice(e, REF_SCALING) == REF_BY_DIVIDING_IN_F64 ? REF_F64 : REF_F32;
    const number so = from_double(e->terms->out_scale), zo = from_double(e->terms->out_zero_point);
    const number s = round_in(F, multiply(e->s, from_double(e->terms->w_scale)));
    const number d = round_in(F, ref_difference(e));
    if (choice(e, REF_SCALING) == REF_BY_RATIO)
        return finish(e, multiply(d, step(e, "ratio = f32(s / so)", f32(divide(s, so)))), zo);
    return finish(e, scaled(e, step(e, "d * s, rounded", round_in(F, multiply(d, s))), so), zo);
}

static number dequantize(const operands *e) {
    if (choice(e, REF_ZERO) == REF_ZERO_BEFORE)
        return step(e, "f32(f32(x - z) * s)", f32(multiply(f32(subtract(e->x, e->z)), e->s)));
    const number minus_z = f32(subtract(integer(0), e->z));
    const number offset = step(e, "o = f32(-z * s)", f32(multiply(minus_z, e->s)));
    const number product = multiply(f32(e->x), e->s);
    if (choice(e, REF_ZERO) == REF_ZERO_FUSED)
        return step(e, "f32(x * s + o)", f32(add(product, offset)));
    return step(e, "f32(f32(x * s) + o)", f32(add(f32(product), offset)));
}

/* The recipes as variants -------------------------------------------------------------------- */

static ref_interval invertible_scales(const ref_call *call, ref_field slot) {
    (void)call;
    return ref_field_of(slot)->role == REF_ROLE_SCALE ? ref_invertible_range_of(REF_F32)
                                                      : ANY_VALUE;
}

static bool difference_fits(const ref_call *call, const ref_terms *terms) {
    return call->op == REF_QUANTIZE || fits_i32(terms->x - ref_neutral_input(call, terms));
}

static const ref_domain domain = {"each scale and its reciprocal are positive and normal, and d "
                                  "fits i32",
                                  invertible_scales, difference_fits};
static const ref_extras epilogue = {.fields = REF_BIT(REF_W_SCALE) | REF_BIT(REF_BIAS)};

#define PATTERN(in, out, formula, extras)                                                          \
    {NULL, {{in, out}}, {"as its name spells out", formula, NULL}, &domain, extras, "none"}

static const ref_variant patterns[REF_OP_COUNT] = {
    [REF_QUANTIZE] = PATTERN(TYPE(F32), INTEGERS | PACKED_INTEGERS, quantize, NULL),
    [REF_DEQUANTIZE] = PATTERN(INTEGERS | PACKED_INTEGERS, TYPE(F32), dequantize, NULL),
    [REF_REQUANTIZE] = PATTERN(INTEGERS, INTEGERS, requantize, &epilogue)};

static recipe recipes[REF_OP_COUNT][MAX_RECIPES];
static size_t counts[REF_OP_COUNT];

static void add_recipe(ref_op op, const int choices[REF_STEP_COUNT]) {
    recipe *added = &recipes[op][counts[op]++];
    added->variant = patterns[op];
    added->variant.dialect = added->name;
    int length = 0;
    for (ref_step which = 0; which < REF_STEP_COUNT; which++) {
        const ref_step_info *info = ref_step_of(op, which);
        added->choices[which] = choices[which];
        if (info->name)
            length += snprintf(added->name + length, sizeof added->name - (size_t)length, "%s%s=%s",
                               length ? "," : "", info->name, info->choices[choices[which]].name);
    }
}

static int choices_for(ref_op op, ref_step which) {
    return ref_step_of(op, which)->name ? ref_step_of(op, which)->choice_count : 1;
}

/* Only a multiply can be fused. */
__attribute__((constructor)) static void list_recipes(void) {
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        for (int zero = 0; patterns[op].domain && zero < choices_for(op, REF_ZERO); zero++)
            for (int ties = 0; ties < choices_for(op, REF_ROUNDING); ties++)
                for (int scaling = 0; scaling < choices_for(op, REF_SCALING); scaling++)
                    if (zero != REF_ZERO_FUSED || scaling >= REF_BY_RECIPROCAL ||
                        op == REF_DEQUANTIZE)
                        add_recipe(op, (int[]){scaling, ties, zero});
}

size_t ref_recipe_count(ref_op op) {
    return counts[op];
}

const ref_variant *ref_recipe_at(ref_op op, size_t index) {
    return &recipes[op][index].variant;
}

const ref_variant *ref_recipe_with(ref_op op, const int choices[REF_STEP_COUNT]) {
    for (const recipe *at = recipes[op]; at < recipes[op] + counts[op]; at++)
        if (at->choices[REF_SCALING] == choices[REF_SCALING] &&
            at->choices[REF_ROUNDING] == choices[REF_ROUNDING] &&
            at->choices[REF_ZERO] == choices[REF_ZERO])
            return &at->variant;
    return NULL;
}

const int *ref_recipe_choices(const ref_variant *variant) {
    return variant->domain == &domain ? ((const recipe *)variant)->choices : NULL;
}

bool ref_multiplies_by_scale(const ref_variant *variant) {
    const int *choices = ref_recipe_choices(variant);
    return choices && choices[REF_SCALING] == REF_BY_MULTIPLYING;
}
