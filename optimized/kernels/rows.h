/* Copying short rows between padded and dense memory. A call to memcpy for each would cost more
 * than their arithmetic does. */
#ifndef EXACTQ_KERNELS_ROWS_H
#define EXACTQ_KERNELS_ROWS_H

INLINE void copy_piece(size_t width, char *to, const char *from) {
    if (width < sizeof(vi32)) {
        memcpy(to, from, width);
        return;
    }
    UNROLLED for (size_t i = 0; i < width; i += sizeof(vi32)) {
        store32(to + i, load32(from + i));
    }
}

/* Copies each row as a fixed number of pieces. The last may overlap the one before it. */
INLINE void copy_in(size_t pieces, size_t width, row_copy c) {
    const size_t last = c.bytes - width;
    UNROLLED for (size_t row = 0; row < c.rows; row++) {
        char *to = c.to + row * c.to_stride;
        const char *from = c.from + row * c.from_stride;
        UNROLLED for (size_t i = 0; i < (pieces - 1) * width; i += width) {
            copy_piece(width, to + i, from + i);
        }
        copy_piece(width, to + last, from + last);
    }
}

INLINE void copy_in_many(size_t width, row_copy c) {
    const size_t last = c.bytes - width;
    for (size_t row = 0; row < c.rows; row++) {
        for (size_t i = 0; i < last; i += width)
            copy_piece(width, c.to + row * c.to_stride + i, c.from + row * c.from_stride + i);
        copy_piece(width, c.to + row * c.to_stride + last, c.from + row * c.from_stride + last);
    }
}

static void copy_rows(const row_copy *c) {
    if (c->bytes > 128)
        copy_in_many(64, *c);
    else if (c->bytes > 96)
        copy_in(2, 64, *c);
    else if (c->bytes > 64)
        copy_in(3, 32, *c);
    else if (c->bytes > 32)
        copy_in(2, 32, *c);
    else if (c->bytes > 16)
        copy_in(2, 16, *c);
    else if (c->bytes > 8)
        copy_in(2, 8, *c);
    else if (c->bytes >= 4)
        copy_in(2, 4, *c);
    else
        copy_in_many(1, *c);
}

#endif
