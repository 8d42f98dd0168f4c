#include "plan/pipeline.h"

#include "isa/isa.h"

/* An output this large does not fit the caches, so it is faster to write it past them. */
enum { STREAMING_BYTES = 32 << 20 };

static bool is_tiny(float value) {
    return value != 0 && __builtin_fabsf(value) < 0x1p-100F;
}

static bool is_moderate(float value) {
    return !is_tiny(value) && __builtin_fabsf(value) <= 0x1p100F;
}

/* Flushing subnormals to zero changes no result if every factor is 0, or has a magnitude within
 * 2^-100..2^100:
 * - A subnormal input is below 2^-126, so once scaled it is below 2^-26, and rounds to 0 in every
 *   output type. So does a subnormal product.
 * - A quantized value other than 0 is at least 2^-17, so once scaled it is normal.
 * - Dialect ONE also adds or subtracts a limit. If that is 0 or at least 2^-100, only a value of at
 *   least 2^-101 can cancel it. Both are multiples of 2^-124, so the result is 0 or normal. */
static bool survives_flushing(const job *j, float (*factor)(const job *, size_t)) {
    const exactq_desc *desc = &j->desc;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!is_moderate(factor(j, i)))
            return false;
        if (desc->nudged_min && (is_tiny(desc->nudged_min[i]) || is_tiny(desc->nudged_max[i])))
            return false;
    }
    return true;
}

void exactq_keep_subnormals(const job *j, float (*factor)(const job *, size_t), pipeline *p) {
    if (p->kernels->flushes_subnormals && !survives_flushing(j, factor))
        p->kernels = &exactq_scalar_kernels;
}

void exactq_make_pipeline(const job *j, pipeline *p) {
    const exactq_desc *desc = &j->desc;
    const type_info *in = j->in;
    const type_info *out = j->out;
    /* Field by field: gcc clears a struct this large with an instruction that is slow to start. */
    p->in_bits = in->bits;
    p->out_bits = out->bits;
    p->stage_count = 0;
    p->takes_one_set = false;
    p->by_column.scale = NOT_BY_COLUMN;
    p->constants = exactq_no_constants;
    p->isa = exactq_resolve_isa(desc->isa);
    p->kernels = exactq_kernels_of(p->isa);

    p->constants.min = desc->clamp ? desc->out_min : out->min;
    p->constants.max = desc->clamp ? desc->out_max : out->max;
    p->constants.out_zero_point = desc->out_zero_point;
    p->constants.ties_away = mask_if(j->variant->ties_away);
    p->constants.in_sign_bit = in->bits < 32 ? -in->min : 0;
    p->constants.per_nibble = in->bits == 2 || out->bits == 2 ? 2 : 1;

    if (in->bits <= 4)
        add_stage(p, STAGE_unpack4);
    if (in->bits == 2)
        add_stage(p, STAGE_unpack2);
    const size_t unpackers = p->stage_count;
    j->variant->plan(j, p);

    /* Kernels stream bytes themselves. 32-bit outputs take a stage of their own for it, because a
     * test in their kernels' loops made those 6% slower. */
    p->streams = (out->bits == 32 || out->bits == 8) &&
                 j->shape.elements * (out->bits / 8) >= STREAMING_BYTES &&
                 p->kernels->stages[STAGE_stream] && !has_padding(&j->shape);
    if (p->streams && out->bits == 32)
        add_stage(p, STAGE_stream);

    /* Packers and unpackers pass one byte for each element. Any two other stages pass four. */
    const size_t tile = p->stage_count - unpackers == 1 ? TILE_BYTES : TILE_BYTES / 4;
    if (out->bits == 2)
        add_stage(p, STAGE_pack2);
    if (out->bits <= 4)
        add_stage(p, STAGE_pack4);
    p->tile = p->stage_count == 1 ? LONE_STAGE_TILE : tile;
}
