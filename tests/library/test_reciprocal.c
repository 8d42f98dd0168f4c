/* The proof behind plan/reciprocal.h, by exhaustion. */
#include "plan/reciprocal.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Both quotients are monotone in x. So they compare alike with a threshold for every x if they do
 * in a window that reaches from below it to above it. Returns the failures of either kind. */
#if defined(__x86_64__)
__attribute__((target_clones("fma", "default")))
#endif
static int
count_failures(float scale) {
    const split_reciprocal reciprocal = split_reciprocal_of(scale);
    int failures = !(reciprocal.high > 0 && reciprocal.low > 0x1p-50F);
    for (int offset = -2; offset <= 2; offset++) {
        for (int nine_bits = 256; nine_bits < 512; nine_bits++) {
            const float threshold = (float)nine_bits;
            const float x = f32_of_bits(bits_of_f32(threshold * scale) + offset);
            const float exact = x / scale;
            const float fast = fmaf(x, reciprocal.high, x * reciprocal.low);
            failures += (exact < threshold) != (fast < threshold);
            failures += (exact > threshold) != (fast > threshold);
            failures +=
                (offset == -2) * (exact >= threshold) + (offset == 2) * (exact <= threshold);
        }
    }
    return failures;
}

/* Verifies: QUANT-1, LIB-1 */
static void exactly_the_listed_significands_fail(void **state) {
    (void)state;
    for (int32_t significand = 0; significand < 1 << 23; significand++) {
        const float scale = f32_of_bits(bits_of_f32(1) | significand);
        if (reciprocal_is_exact(scale) != (count_failures(scale) == 0))
            fail_msg("significand 0x%06x is misjudged", (unsigned)significand);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exactly_the_listed_significands_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
