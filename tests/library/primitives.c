/* Holds each primitive of one ISA to its meaning in scalar.h, lane by lane, worked out here in
 * 64-bit integers and doubles. It needs only libc and libm, so that it runs on every target. */
#include TESTED_HEADER

#include "primitives.h"
#include "kernels/across_lanes.h"
#include "kernels/fused.h"
#include "kernels/optional.h"
#include "kernels/rounding_shifts.h"

#include <math.h>
#include <stdio.h>

enum { BATCH = BATCH_REGISTERS * LANES, HALF = (LANES + 1) / 2, ROUNDS = 8000 / LANES };

typedef union {
    int32_t i[LANES];
    float f[LANES];
} lanes;

static long check_count, failure_count;
static uint64_t seed = 1;

static uint32_t random_bits(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 32);
}

static int32_t awkward_integer(void) {
    const uint32_t power = 1U << random_bits() % 32;
    const uint32_t nudge = random_bits() % 3 - 1;
    const uint32_t choices[] = {random_bits(), power + nudge, 0 - power + nudge,
                                random_bits() * power,
                                (uint32_t)((int32_t)random_bits() >> random_bits() % 32)};
    return (int32_t)choices[random_bits() % 5];
}

static int32_t bits_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Ties and their neighbours, special values, and any bits at all. */
static int32_t awkward_float(void) {
    static const uint32_t special[] = {0,          1,          0x7f800000, 0x7f800001,
                                       0x7fc00000, 0x4f000000, 0x4a000000};
    const uint32_t tie = (uint32_t)bits_of((float)(awkward_integer() % (1 << 22)) + 0.5F);
    const uint32_t choices[] = {random_bits(), tie + random_bits() % 3 - 1,
                                special[random_bits() % 7] | random_bits() << 31};
    return (int32_t)choices[random_bits() % 3];
}

static int32_t unflushed_float(void) {
    const int32_t bits = awkward_float();
    return FLUSHES_SUBNORMALS && (bits & INT32_MAX) < 70 << 23 ? bits & INT32_MIN : bits;
}

static lanes draw(int32_t (*source)(void)) {
    lanes drawn;
    for (int lane = 0; lane < LANES; lane++)
        drawn.i[lane] = source();
    return drawn;
}

static lanes lanes_of(vi32 v) {
    lanes out;
    store32(&out, v);
    return out;
}

static void expect(const char *what, int64_t got, int64_t wanted) {
    check_count++;
    if (got != wanted && failure_count++ < 20)
        printf("%s: got %lld, not %lld\n", what, (long long)got, (long long)wanted);
}

/* These use the caller's `n` as the lane. */
#define EXPECT(call, wanted) expect(#call, lanes_of(call).i[n], wanted)
#define EXPECT_F32(call, wanted)                                                                   \
    expect(#call, any_nan(lanes_of(as_i32(call)).f[n]), any_nan(wanted))

static int32_t any_nan(float value) {
    return isnan(value) ? -1 : bits_of(value);
}

static int64_t clamp(int64_t value, int64_t min, int64_t max) {
    return value < min ? min : value > max ? max : value;
}

static int64_t up(int64_t value, int count) {
    return count == 0 ? value : (value + ((int64_t)1 << (count - 1))) >> count;
}

static int64_t away(int64_t value, int count) {
    return value < 0 ? -up(-value, count) : up(value, count);
}

static void check_integers(void) {
    const lanes x = draw(awkward_integer);
    const lanes y = draw(awkward_integer);
    const vi32 a = load32(&x);
    const vi32 b = load32(&y);
    for (int n = 0; n < LANES; n++) {
        const int64_t p = x.i[n];
        const int64_t q = y.i[n];
        EXPECT(splat(x.i[0]), x.i[0]);
        EXPECT(add_wrap(a, b), (int32_t)(p + q));
        EXPECT(subtract_wrap(a, b), (int32_t)(p - q));
        EXPECT(multiply_low(a, b), (int32_t)(p * q));
        EXPECT(multiply_high_round(a, b & INT32_MAX), up(p * (q & INT32_MAX), 31));
        EXPECT(multiply_round_unsigned(a, b),
               (int32_t)(((uint64_t)(uint32_t)p * (uint32_t)q + (1U << 31)) >> 32));
        EXPECT(subtract_saturate(a, b), clamp(p - q, INT32_MIN, INT32_MAX));
        EXPECT(choose_if_less(a, b, ~a, b), p < q ? ~p : q);
        EXPECT(max_u32(a, b), (uint32_t)p > (uint32_t)q ? p : q);
        EXPECT(is_greater(a, b), -(p > q));
        EXPECT(is_equal(a, b), -(p == q));
        EXPECT(choose(a >> 31, a, b), p < 0 ? p : q);
        EXPECT(min_i32(a, b), p < q ? p : q);
        EXPECT(max_i32(a, b), p > q ? p : q);
        EXPECT(min_u32(a, b), (uint32_t)p < (uint32_t)q ? p : q);
        EXPECT(shift_left_by(a, 7), (int32_t)(p * 128));
        EXPECT_F32(to_f32(a), (float)p);
    }
}

static void check_shifts(bool same) {
    const lanes x = draw(awkward_integer);
    const lanes y = draw(awkward_integer);
    lanes counts;
    for (int n = 0; n < LANES; n++)
        counts.i[n] = same && n > 0 ? counts.i[0] : (int32_t)(random_bits() % 32);
    const vi32 v = load32(&x);
    const vi32 multiplier = load32(&y) & INT32_MAX;
    const vi32 count = load32(&counts);
    const vi32 two_or_more = max_i32(count, splat(2));
    for (int n = 0; n < LANES; n++) {
        const int64_t p = x.i[n];
        const int64_t product = p * (y.i[n] & INT32_MAX);
        const int c = counts.i[n];
        EXPECT(shift_right_unsigned(v, count, same), (int32_t)((uint32_t)p >> c));
        EXPECT(shift_left_saturate(v, count, same),
               clamp(p * ((int64_t)1 << c), INT32_MIN, INT32_MAX));
        EXPECT(shift_round_up(v, count, same), up(p, c));
        EXPECT(shift_round_away(max_i32(v, splat(-INT32_MAX)), count, same),
               away(clamp(p, -INT32_MAX, INT32_MAX), c));
        EXPECT(multiply_round_up(v, multiplier, two_or_more, same),
               up(product, 31 + (c < 2 ? 2 : c)));
        EXPECT(multiply_round_away(v, multiplier, two_or_more, same),
               away(product, 31 + (c < 2 ? 2 : c)));
        EXPECT(shift_right(v, count, same), p >> c);
#if !ROUNDS_WHILE_SHIFTING
        EXPECT(multiply_high(v, load32(&y)), (p * y.i[n]) >> 32);
        EXPECT(choose_by_sign(v, count, load32(&y)), p < 0 ? c : y.i[n]);
        EXPECT(shift_left(v, count, same), (int32_t)(p * ((int64_t)1 << c)));
        EXPECT(shift_magnitude(v, splat(0), count, same), p / ((int64_t)1 << c));
#endif
    }
}

static float flushed(float v) {
    return FLUSHES_SUBNORMALS && HAS_FMA && fabsf(v) < FLT_MIN ? copysignf(0, v) : v;
}

static float expected_fma(float a, float b, float c) {
    return flushed(fmaf(flushed(a), flushed(b), flushed(c)));
}

static void check_floats(void) {
    const lanes x = draw(unflushed_float);
    const lanes y = draw(unflushed_float);
    const vf32 a = as_f32(load32(&x));
    const vf32 b = as_f32(load32(&y));
    for (int n = 0; n < LANES; n++) {
        const float p = x.f[n];
        const float q = y.f[n];
        EXPECT_F32(add_f32(a, b), p + q);
        EXPECT_F32(subtract_f32(a, b), p - q);
        EXPECT_F32(multiply_f32(a, b), p * q);
        EXPECT_F32(divide_f32(a, b), p / q);
        EXPECT(is_less_f32(a, b), -(p < q));
        EXPECT(is_number(a), isnan(p) ? 0 : -1);
        EXPECT(choose_by_nan(a, splat(5), as_i32(b)), isnan(p) ? 5 : y.i[n]);
        EXPECT_F32(min_f32(a, b), p < q ? p : q);
        EXPECT_F32(max_f32(a, b), p > q ? p : q);
        EXPECT_F32(fused_multiply_add(a, b, -(a * b)), expected_fma(p, q, -(p * q)));
    }
}

/* The second product falls short of half of c's last bit by so little that an f64 sum is a tie. */
static void check_fused(void) {
    const lanes x = draw(awkward_float);
    const lanes y = draw(awkward_float);
    const lanes z = draw(awkward_float);
    lanes above;
    lanes below;
    for (int n = 0; n < LANES; n++) {
        const int exponent = (z.i[n] >> 23 & 0xff) - 127;
        above.f[n] = ldexpf(1 + 0x1p-23F, exponent);
        below.f[n] = copysignf(0x1p-24F - 0x1p-47F, x.f[n]);
    }
    const vf32 c = as_f32(load32(&z));
    for (int n = 0; n < LANES; n++) {
        EXPECT_F32(fused_multiply_add(as_f32(load32(&x)), as_f32(load32(&y)), c),
                   expected_fma(x.f[n], y.f[n], z.f[n]));
        EXPECT_F32(fused_multiply_add(as_f32(load32(&above)), as_f32(load32(&below)), c),
                   expected_fma(above.f[n], below.f[n], z.f[n]));
    }
}

static void expect_rounding(const char *what, int32_t got, double v, double rounded) {
    if (fabs(v) <= 0x1p21)
        expect(what, got, (int64_t)rounded);
    else if (!ROUNDING_SATURATES && !(fabs(v) < 0x1p31) && got == INT32_MIN)
        check_count++;
    else
        expect(what, clamp(got, -(1 << 21), 1 << 21), isnan(v) ? 0 : v < 0 ? -(1 << 21) : 1 << 21);
}

static void check_roundings(void) {
    const lanes x = draw(unflushed_float);
    const vf32 v = as_f32(load32(&x));
    for (int n = 0; n < LANES; n++) {
        const double p = x.f[n];
        expect_rounding("round_even", lanes_of(round_even(v)).i[n], p, rint(p));
        expect_rounding("round_away", lanes_of(round_away(v)).i[n], p, round(p));
        expect_rounding("round_down", lanes_of(round_down(v)).i[n], p, floor(p));
        EXPECT_F32(whole_f32(v, 0), rintf(x.f[n]));
        EXPECT_F32(whole_f32(v, -1), roundf(x.f[n]));
        EXPECT_F32(add_f32(floor_f32(v), splat_f32(0)), floorf(x.f[n]) + 0);
    }
}

static int64_t lane64(vi64 v, int n) {
    int64_t all[HALF];
    memcpy(all, &v, sizeof all);
    return all[n % HALF];
}

static void check_f64(void) {
    const lanes x = draw(awkward_integer);
    const lanes y = draw(awkward_float);
    const vi32 a = load32(&x);
    const vf32 b = as_f32(load32(&y));
    double wide[2 * HALF];
    for (int n = 0; n < 2 * HALF; n++)
        wide[n] = x.i[n % LANES] / 3.0;
    for (int n = 0; n < LANES; n++) {
        const int half = n / HALF;
        expect("f64_from_words", lane64(as_i64(f64_from_words(a, as_i32(b), half)), n),
               (int64_t)((uint64_t)x.i[n] << 32 | (uint32_t)y.i[n]));
        expect("is_less_f64", lane64(is_less_f64(f64_from_i32(a, half), f64_from_f32(b, half)), n),
               -((double)x.i[n] < y.f[n]));
        expect("splat_f64", lane64(as_i64(splat_f64(-0.0)), n), INT64_MIN);
        EXPECT(i32_from_f64(f64_from_i32(a, 0), f64_from_i32(a, 1)), x.i[n]);
        EXPECT_F32(f32_from_f64(f64_from_f32(b, 0), f64_from_f32(b, 1)), y.f[n]);
        EXPECT(i32_from_f64(floor_f64(load_f64(wide, 0)), floor_f64(load_f64(wide, 1))),
               x.i[n] / 3 - (x.i[n] % 3 < 0));
        EXPECT_F32(f32_from_f64(clamp_f64(f64_from_f32(b, 0), -3, 900),
                                clamp_f64(f64_from_f32(b, 1), -3, 900)),
                   y.f[n] > -3 ? fminf(y.f[n], 900) : -3);
        EXPECT_F32(f32_from_f64(load_f64(wide, 0), load_f64(wide, 1)), (float)wide[n]);
    }
}

static void check_spread(void) {
    int32_t table[LANES + 8];
    for (int i = 0; i < LANES + 8; i++)
        table[i] = awkward_integer();
    const int run = 3 + (int)(random_bits() % 20);
    const int phase = (int)(random_bits() % (uint32_t)run);
    for (int lead = 0; lead < (SPREADS_A_BATCH ? BATCH : LANES); lead += LANES) {
        lanes index;
        for (int n = 0; n < LANES; n++)
            index.i[n] = (phase + lead + n) / run;
        const bool far = index.i[LANES - 1] >= LANES;
        for (int n = 0; n < LANES; n++)
            EXPECT(spread(table, load32(&index), far), table[index.i[n]]);
    }
}

static void check_loads_and_stores(void) {
    const lanes x = draw(awkward_integer);
    uint8_t bytes[sizeof x];
    uint16_t halves[2 * LANES];
    uint16_t stored[LANES];
    memcpy(bytes, &x, sizeof x);
    memcpy(halves, &x, sizeof x);
    store_low16(stored, load32(&x));
    uint16_t pair[2 * LANES];
    store_low16_pair(pair, load32(&x), ~load32(&x));

    for (int n = 0; n < LANES; n++) {
        EXPECT(load_u8(bytes + 1), bytes[n + 1]);
        for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            const uint8_t byte = bytes[r * LANES + n];
            EXPECT(load_of_batch((const char *)bytes, r, false), byte);
            EXPECT(load_of_batch((const char *)bytes, r, true), (byte ^ 128) - 128);
        }
        EXPECT(load_u16(halves + 1), halves[n + 1]);
        EXPECT(load_high16(halves + 1), (int32_t)((uint32_t)halves[n + 1] << 16));
        expect("store_low16_pair", pair[n] + (pair[LANES + n] << 8),
               (x.i[n] & 0xffff) + ((~x.i[n] & 0xffff) << 8));
        expect("store_low16", stored[n], x.i[n] & 0xffff);
    }
#if HAS_STREAMING
    vi32 streamed;
    store_streaming(&streamed, load32(&x));
    finish_streaming();
    for (int n = 0; n < LANES; n++)
        EXPECT(streamed, x.i[n]);
#endif
}

#if HAS_F16
/* Each finite f16, and the tie above it, which goes to the even code. */
static void check_f16(void) {
    for (int first = 0; first < 0x7c00; first += LANES) {
        uint16_t codes[LANES];
        uint16_t stored[LANES];
        lanes values;
        lanes ties;
        for (int n = 0; n < LANES; n++) {
            const int exponent = (first + n) >> 10;
            const float unit = ldexpf(1, (exponent == 0 ? 1 : exponent) - 25);
            codes[n] = (uint16_t)(first + n);
            values.f[n] = (float)((codes[n] & 0x3ff) + (exponent == 0 ? 0 : 0x400)) * unit;
            ties.f[n] = values.f[n] + unit / 2;
        }
        store_f16(stored, as_f32(load32(&ties)));
        for (int n = 0; n < LANES; n++) {
            EXPECT_F32(load_f16(codes), values.f[n]);
            expect("store_f16", stored[n], codes[n] + codes[n] % 2);
        }
    }
}
#endif

static void check_bytes(void) {
    const int32_t type_min = random_bits() % 2 ? -128 : 0;
    const int32_t min = type_min + (random_bits() % 2 ? (int32_t)(random_bits() % 256) : 0);
    const int32_t max = (int32_t)clamp(min + random_bits() % 512, min, type_min + 255);
    const int32_t lowest = random_bits() % 2 ? INT32_MIN : INT16_MIN + 1;
    int32_t values[BATCH];
    int32_t offsets[BATCH];
    bool has_lowest = false;
    for (int i = 0; i < BATCH; i++) {
        values[i] = (int32_t)clamp(awkward_integer(), lowest, INT32_MAX);
        offsets[i] = type_min + (int32_t)(random_bits() % 256);
        has_lowest |= values[i] <= INT16_MIN;
    }
    vi32 v[BATCH_REGISTERS];
    vi32 offset[BATCH_REGISTERS];
    memcpy(v, values, sizeof v);
    memcpy(offset, offsets, sizeof offset);
    uint8_t bytes[BATCH];
    store32(bytes, to_bytes(v, offset, min, max));
#if ROUNDING_SATURATES
    (void)has_lowest;
#else
    expect("saw_lowest", saw_lowest(note_lowest(splat(0), v)), has_lowest);
#endif

    const int bits = random_bits() % 2 ? 2 : 4;
    const int mask = (1 << bits) - 1;
    uint8_t pairs[BATCH / 2];
    uint8_t unpacked[BATCH];
    pack_pairs(pairs, bytes, bits);
    unpack_pairs(unpacked, pairs, bits);
    for (int i = 0; i < BATCH; i++) {
        expect("to_bytes", bytes[i], clamp((int64_t)values[i] + offsets[i], min, max) & 0xff);
        expect("pack_pairs", i % 2 ? pairs[i / 2] >> bits : pairs[i / 2] & mask, bytes[i] & mask);
        expect("unpack_pairs", unpacked[i], bytes[i] & mask);
    }
}

static void check_look_up(void) {
    uint8_t table[TABLE_BYTES];
    uint8_t bytes[sizeof(vi32)];
    uint8_t found[sizeof bytes];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)random_bits();
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_bits();
    store32(found, look_up(table, load32(bytes)));
    for (size_t i = 0; i < sizeof bytes; i++)
        expect("look_up", found[i], table[bytes[i]]);
#ifdef look_up16
    uint16_t wide_table[TABLE_BYTES];
    uint16_t wide[2 * LANES];
    for (size_t i = 0; i < TABLE_BYTES; i++)
        wide_table[i] = (uint16_t)random_bits();
    store32(wide, look_up16(wide_table, bytes));
    for (size_t i = 0; i < 2 * (size_t)LANES; i++)
        expect("look_up16", wide[i], wide_table[bytes[i]]);
#endif
}

static void check_across_lanes(void) {
    vi32 v[LANES];
    int32_t greatest[LANES];
    for (int row = 0; row < LANES; row++) {
        const lanes x = draw(awkward_integer);
        v[row] = load32(&x);
        greatest[row] = x.i[0];
        for (int n = 0; n < LANES; n++)
            greatest[row] = x.i[n] > greatest[row] ? x.i[n] : greatest[row];
    }
    expect("any_lane", any_lane(is_equal(v[0], splat(greatest[0]))), true);
    expect("any_lane", any_lane(is_greater(v[0], splat(greatest[0]))), false);
    const vi32 combined = combine_each(v, max_i32);
    for (int n = 0; n < LANES; n++)
        EXPECT(combined, greatest[n]);
}

long check_primitives(long *checks) {
    for (int round = 0; round < ROUNDS; round++) {
        check_integers();
        check_shifts(false);
        check_shifts(true);
        check_floats();
        check_fused();
        check_roundings();
        check_f64();
        check_spread();
        check_loads_and_stores();
        check_bytes();
        check_look_up();
        check_across_lanes();
    }
#if HAS_F16
    check_f16();
#endif
    *checks = check_count;
    return failure_count;
}
