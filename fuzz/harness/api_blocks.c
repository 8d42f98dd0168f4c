#include "harness/api_blocks.h"

#include "engine/libfuzzer.h"
#include "target/translate.h"
#include "target/translate_blocks.h"

#include <math.h>
#include <string.h>

enum { MOST_ELEMENTS = 2 * REF_LONGEST_BLOCK, ROOM = 4 * MOST_ELEMENTS, NOWHERE = 4 * ROOM };
enum { VALUES, BYTES, SCALES, BUFFERS };

/* A call whose three buffers lie anywhere in `memory`, or are NULL. */
typedef struct attempt {
    ref_op op;
    exactq_block_desc desc;
    size_t places[BUFFERS];
    uint8_t fill; /* every byte of the input, and so every scale */
} attempt;

static uint8_t memory[NOWHERE];

/* The reference's call with this description. It has no variant if there is no such dialect. */
static ref_call call_of(const attempt *at) {
    const ref_op_info *op = ref_op_of(at->op);
    ref_call call = {.op = at->op,
                     .format = (ref_block_format)at->desc.format,
                     .in = at->op == REF_BLOCK_QUANTIZE ? (ref_type)at->desc.in : 0,
                     .shape = {1, {at->desc.count}}};
    for (size_t i = 0; i < op->variant_count; i++)
        if (library_dialect(&op->variants[i]) == at->desc.dialect)
            call.variant = &op->variants[i];
    return call;
}

static bool is_well_formed(const ref_call *call) {
    return call->variant && call->in < REF_TYPE_COUNT && !ref_check_attributes(call).reason;
}

static bool has_own_buffers(const attempt *at, const ref_call *call) {
    const size_t sizes[BUFFERS] = {ref_bytes(call->in ? call->in : REF_F32, at->desc.count),
                                   at->desc.byte_count, at->desc.scale_count};
    for (size_t a = 0; a < BUFFERS; a++) {
        if (sizes[a] && at->places[a] == NOWHERE)
            return false;
        for (size_t b = 0; b < a; b++)
            if (sizes[a] && sizes[b] && at->places[a] < at->places[b] + sizes[b] &&
                at->places[b] < at->places[a] + sizes[a])
                return false;
    }
    return true;
}

static bool is_valid(const attempt *at) {
    const exactq_block_desc *desc = &at->desc;
    const ref_call call = call_of(at);
    if (desc->size != sizeof *desc || !exactq_isa_available(desc->isa) || !is_well_formed(&call))
        return false;
    const exactq_block_desc right = describe_blocks(&call, desc->isa);
    const float t = desc->tensor_scale;
    const bool is_nvfp4 = call.format == REF_NVFP4;
    const bool has_negative_scale = is_nvfp4 && at->op == REF_BLOCK_DEQUANTIZE && desc->count > 0 &&
                                    ref_scale_value(REF_NVFP4, at->fill) < 0;
    return desc->byte_count == right.byte_count && desc->scale_count == right.scale_count &&
           (is_nvfp4 ? t > 0 && isfinite(t) : t == 0 && !signbit(t)) && !has_negative_scale &&
           has_own_buffers(at, &call);
}

static void make(const attempt *at) {
    static uint8_t before[sizeof memory];
    uint8_t *buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = at->places[i] == NOWHERE ? NULL : memory + at->places[i];
    memcpy(before, memset(memory, at->fill, sizeof memory), sizeof memory);
    const exactq_block_desc *desc = &at->desc;
    const exactq_status status =
        at->op == REF_BLOCK_QUANTIZE
            ? exactq_block_quantize(desc, buffers[VALUES], buffers[BYTES], buffers[SCALES])
            : exactq_block_dequantize(desc, buffers[BYTES], buffers[SCALES],
                                      (float *)buffers[VALUES]);
    const char *complaint = NULL;
    if (is_valid(at) != (status == EXACTQ_OK))
        complaint =
            status == EXACTQ_OK ? "accepted an invalid call" : exactq_status_message(status);
    else if (status != EXACTQ_OK && memcmp(memory, before, sizeof memory) != 0)
        complaint = "wrote something before it refused";
    REQUIRE(!complaint,
            "exactq_%s: %s\nformat %d, dialect %d, in %d, count %zu, byte_count %zu, scale_count "
            "%zu, tensor_scale %a, buffers at %zu, %zu and %zu, filled with %d",
            ref_op_name(at->op), complaint, desc->format, desc->dialect, desc->in, desc->count,
            desc->byte_count, desc->scale_count, desc->tensor_scale, at->places[VALUES],
            at->places[BYTES], at->places[SCALES], at->fill);
}

/* Gives the buffers the lengths of the new description, so that they hide no fault in it. */
static void fit_lengths(attempt *at) {
    const ref_call call = call_of(at);
    if (!is_well_formed(&call))
        return;
    const exactq_block_desc right = describe_blocks(&call, at->desc.isa);
    at->desc.byte_count = right.byte_count;
    at->desc.scale_count = right.scale_count;
}

static void apply(damage change, attempt *at) {
    exactq_block_desc *desc = &at->desc;
    const size_t nearby = change.index % 2 ? change.value : change.value % 5 - 2;
    const uint32_t bits = (uint32_t)(change.value >> (change.index % 2 ? 32 : 0));
    switch (change.code % 12) {
    case 0:
        desc->format = (exactq_format)(change.index % (REF_FORMAT_COUNT + 2));
        break;
    case 1:
        desc->dialect = (exactq_dialect)(change.index % 64);
        break;
    case 2:
        desc->in = (exactq_type)(change.index % 40);
        break;
    case 3:
        desc->count = (change.index % 2 ? change.value : change.value * 16) % (MOST_ELEMENTS + 1);
        break;
    case 4:
        desc->byte_count += nearby;
        return;
    case 5:
        desc->scale_count += nearby;
        return;
    case 6:
        memcpy(&desc->tensor_scale, &bits, sizeof bits);
        return;
    case 7:
        desc->isa = (exactq_isa)(change.index % 16);
        return;
    case 8:
        desc->size = change.index % (sizeof *desc + 1);
        return;
    case 9:
        at->places[change.index % BUFFERS] = NOWHERE;
        return;
    case 10:
        at->places[change.index % BUFFERS] = change.value % (NOWHERE - ROOM);
        return;
    default:
        at->fill = change.index;
        return;
    }
    fit_lengths(at);
}

void misuse_blocks(const ref_call *call, const damage *changes, size_t count) {
    attempt at = {call->op, describe_blocks(call, EXACTQ_ISA_BEST), {0, ROOM, 2 * (size_t)ROOM}, 1};
    if (call->format == REF_NVFP4)
        at.desc.tensor_scale = (float)ref_tensor_scale(call);
    make(&at);
    for (size_t i = 0; i < count; i++) {
        apply(changes[i], &at);
        make(&at);
    }
}
