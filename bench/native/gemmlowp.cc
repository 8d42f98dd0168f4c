// Per-tensor i32 to i8 by gemmlowp's AVX2 fixed-point routines, inlined into a loop that packs 32
// results a store. It rounds a ragged end up, into the buffers' padding.
#define GEMMLOWP_ENABLE_AVX2
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <pthreadpool.h>

extern "C" {
#include "contender.h"
}

#ifdef GEMMLOWP_AVX2
namespace {

struct gemmlowp_call {
    contender base;
    int32_t multiplier, shift;
};

void call_gemmlowp(contender *base) {
    const auto *self = reinterpret_cast<gemmlowp_call *>(base);
    const __m256i multiplier = _mm256_set1_epi32(self->multiplier);
    const int right_shift = -self->shift;
    const __m256i zero_point = _mm256_set1_epi16(static_cast<int16_t>(base->work->out_zero_point));
    const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const auto rescale = [&](__m256i value) {
        return gemmlowp::RoundingDivideByPOT(
            gemmlowp::SaturatingRoundingDoublingHighMul(value, multiplier), right_shift);
    };
    const auto rescale_pair = [&](const __m256i *pair) {
        return _mm256_adds_epi16(_mm256_packs_epi32(rescale(pair[0]), rescale(pair[1])),
                                 zero_point);
    };
    const auto *x = static_cast<const __m256i *>(base->x);
    auto *y = static_cast<__m256i *>(base->y);
    for (size_t i = 0, count = base->work->elements; i < count; i += sizeof *y, x += 4) {
        const __m256i bytes = _mm256_packs_epi16(rescale_pair(x), rescale_pair(x + 2));
        *y++ = _mm256_permutevar8x32_epi32(bytes, in_order);
    }
}

} // namespace

contender *open_gemmlowp(const job *work, const void *x, void *y, pthreadpool_t pool) {
    const contender base = {call_gemmlowp, nullptr, work, x, y, pool};
    auto *self = static_cast<gemmlowp_call *>(contender_create(&base, sizeof(gemmlowp_call)));
    const double ratio = static_cast<double>(job_scales(work)[0]) / work->out_scale;
    const exactq_status status =
        exactq_split_multiplier(EXACTQ_TFLITE, ratio, &self->multiplier, &self->shift);
    if (status != EXACTQ_OK || self->shift > 0) {
        give_up("the gemmlowp loop needs a ratio below 1");
    }
    return &self->base;
}
#endif
