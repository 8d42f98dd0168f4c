// The arithmetic of gemmlowp's fixed-point output stage, for `exactq check --kernel`.
#include <exactq/adapter.h>
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <algorithm>

namespace {

int32_t rescale(int32_t x, int32_t multiplier, int32_t shift) {
    const int32_t raised = gemmlowp::ShiftLeft(x, std::max(shift, 0));
    const int32_t product = gemmlowp::SaturatingRoundingDoublingHighMul(raised, multiplier);
    return gemmlowp::RoundingDivideByPOT(product, std::max(-shift, 0));
}

bool run(const exactq_call *call) {
    const exactq_desc &desc = call->desc;
    const auto *x = static_cast<const int32_t *>(call->x);
    auto *y = static_cast<int32_t *>(call->y);
    for (size_t i = 0; i < call->count; i++) {
        const size_t channel = i / call->inner % call->channels;
        y[i] = rescale(x[i], desc.multiplier[channel], desc.shift[channel]) + desc.out_zero_point;
    }
    return true;
}

constexpr exactq_adapter describe() noexcept {
    exactq_adapter adapter{};
    adapter.version = EXACTQ_ADAPTER_VERSION;
    adapter.run = run;
    adapter.ops = EXACTQ_BIT(EXACTQ_RESCALE);
    adapter.in_types = adapter.out_types = EXACTQ_BIT(EXACTQ_I32);
    adapter.takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL;
    adapter.zero_point = EXACTQ_BETWEEN(0, 0);
    adapter.shift = EXACTQ_BETWEEN(-31, 30);
    return adapter;
}

} // namespace

const exactq_adapter exactq_kernel = describe();
