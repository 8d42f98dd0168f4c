/* A lookup does no arithmetic, so it needs no plan and no floating-point mode. */
#include "isa/isa.h"
#include "plan/validate.h"

exactq_status exactq_lookup(exactq_isa isa, const void *table, const void *x, size_t count,
                            void *y) {
    if (!exactq_isa_available(isa))
        return EXACTQ_ERROR_ISA;
    if (count == 0)
        return EXACTQ_OK;
    if (!table || !x || !y)
        return EXACTQ_ERROR_NULL;
    if (!are_apart(table, TABLE_BYTES, y, count) || (x != y && !are_apart(x, count, y, count)))
        return EXACTQ_ERROR_OVERLAP;
    exactq_kernels_of(exactq_resolve_isa(isa))->look_up(table, x, y, count);
    return EXACTQ_OK;
}
