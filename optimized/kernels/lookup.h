/* Looking bytes up in a table of 256. */
#ifndef EXACTQ_KERNELS_LOOKUP_H
#define EXACTQ_KERNELS_LOOKUP_H

static void look_up_all(const void *table, const char *x, char *y, size_t count) {
    /* No store can change a local copy, so compilers keep it in registers. */
    uint8_t entries[TABLE_BYTES];
    memcpy(entries, table, sizeof entries);
    size_t i = 0;
    for (; count - i >= sizeof(vi32); i += sizeof(vi32))
        store32(y + i, look_up(entries, load32(x + i)));
    for (; i < count; i++)
        y[i] = ((const char *)table)[(uint8_t)x[i]];
}

#endif
