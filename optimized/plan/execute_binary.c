/* Running a binary op. Its kernels take two dense operands of one length, so a short `w` is first
 * repeated in a buffer, and a long one is run where it lies, once for each row. */
#include "plan/execute.h"
#include "plan/validate.h"

enum { LONG_ROW_BYTES = 2048, WIDEST = 2 };

static void run_kernel(const pipeline *p, const char *x, const char *w, char *y, size_t count) {
    const binary_core *core = &p->binary;
    p->kernels->binary[core->kernel](
        &(binary_call){core->swaps ? w : x, core->swaps ? x : w, y, count, &core->terms});
}

/* Less than a batch goes through the same kernel, by way of copies that are filled up with zeros.
 */
static void run_pairs(const pipeline *p, const char *x, const char *w, char *y, size_t count) {
    const size_t body = count & ~(p->kernels->batch - 1);
    run_kernel(p, x, w, y, body);
    if (body == count)
        return;
    const size_t done = bytes_of(body, p->in_bits);
    const size_t rest = bytes_of(count - body, p->in_bits);
    char tails[2][MAX_BATCH * WIDEST] = {{0}};
    memcpy(tails[0], x + done, rest);
    memcpy(tails[1], w + done, rest);
    run_kernel(p, tails[0], tails[1], tails[0], p->kernels->batch);
    memcpy(y + done, tails[0], rest);
}

__attribute__((noinline)) static void run_short_rows(const execution *e, const char *w,
                                                     span range) {
    _Alignas(TABLE_ALIGNMENT) char repeated[TILE_BYTES + LONG_ROW_BYTES];
    const pipeline *p = e->pipeline;
    const size_t width = p->in_bits / 8;
    const size_t period = p->binary.w_elements;
    const size_t tile = min_size(TILE_BYTES / width, range.end - range.begin);
    const size_t needed = (tile + period) * width;
    memcpy(repeated, w, period * width);
    for (size_t filled = period * width; filled < needed; filled *= 2)
        memcpy(repeated + filled, repeated, min_size(filled, needed - filled));
    for (size_t i = range.begin; i < range.end; i += tile)
        run_pairs(p, e->x + i * width, repeated + i % period * width, e->y + i * width,
                  min_size(tile, range.end - i));
}

static void run_long_rows(const execution *e, const char *w, span range) {
    const pipeline *p = e->pipeline;
    const size_t width = p->in_bits / 8;
    for (size_t i = range.begin, count; i < range.end; i += count) {
        const size_t column = i % p->binary.w_elements;
        count = min_size(p->binary.w_elements - column, range.end - i);
        run_pairs(p, e->x + i * width, w + column * width, e->y + i * width, count);
    }
}

exactq_status exactq_execute_binary(const execution *e, const void *w, span range) {
    const size_t bytes = bytes_of(e->shape->elements, e->pipeline->in_bits);
    const size_t w_bytes = bytes_of(e->pipeline->binary.w_elements, e->pipeline->in_bits);
    if (bytes == 0)
        return EXACTQ_OK;
    if (!w)
        return EXACTQ_ERROR_W;
    const bool repeats = w_bytes != bytes;
    if ((repeats || w != e->y) && !are_apart(w, w_bytes, e->y, bytes))
        return EXACTQ_ERROR_OVERLAP;
    if (repeats && w_bytes < LONG_ROW_BYTES)
        run_short_rows(e, w, range);
    else
        run_long_rows(e, w, range);
    return EXACTQ_OK;
}
