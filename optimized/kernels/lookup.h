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

static void stage_look_up(const stage_call *call) {
    look_up_all(call->constants->outputs, call->x, call->y, call->count);
}

/* An ISA may define look_up16, which gives the 16-bit entries for half a batch of bytes. It is
 * worth having only where it takes fewer instructions than the arithmetic does. */
#ifdef look_up16
static void stage_look_up16(const stage_call *call) {
    const stage_call c = *call;
    uint16_t entries[TABLE_BYTES];
    memcpy(entries, c.constants->outputs, sizeof entries);
    for (size_t i = 0; i < c.count; i += BATCH / 2)
        store32((char *)c.y + 2 * i, look_up16(entries, (const char *)c.x + i));
}
#else
#define stage_look_up16 NULL
#endif

/* So is look_up_line, where it takes fewer than look_up does. */
#ifdef look_up_line
static void stage_look_up_line(const stage_call *call) {
    const stage_call c = *call;
    const byte_line line = *(const byte_line *)c.constants->outputs;
    for (size_t i = 0; i < c.count; i += BATCH)
        store32((char *)c.y + i, look_up_line(&line, load32((const char *)c.x + i)));
}
#else
#define stage_look_up_line NULL
#endif

#endif
