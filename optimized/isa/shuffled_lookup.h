/* look_up for SSE4.1 and AVX2, whose shuffles reach only a row of 16 bytes. Their headers define
 * load_row, which repeats a row across a register, and shuffle_bytes, which gives 0 for a negative
 * index. */
#ifndef EXACTQ_ISA_SHUFFLED_LOOKUP_H
#define EXACTQ_ISA_SHUFFLED_LOOKUP_H

/* Otherwise gcc reorders the loop below until it runs out of registers. */
INLINE vu8 computed_once(vu8 v) {
    __asm__("" : "+x"(v));
    return v;
}

/* Take each half of the table as 8 rows of 16 bytes, and let the low 7 bits of an index be
 * 16 * q + c. Less 16 * k, they are negative for k > q, and otherwise still end in c. So shuffle k
 * gives column c of its row for k = 0..q, and 0 for the rest. Its row is row k of the table xor row
 * k - 1, so the xor of all the shuffles is column c of row q. The index's top bit picks the half.
 */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    const uint8_t *upper = table + TABLE_BYTES / 2;
    vu8 index = (vu8)bytes & 0x7f;
    vu8 low = shuffle_bytes(load_row(table), index);
    vu8 high = shuffle_bytes(load_row(upper), index);
    UNROLLED_EIGHT for (size_t row = 16; row < TABLE_BYTES / 2; row += 16) {
        index = computed_once(index - 16);
        low = computed_once(
            low ^ shuffle_bytes(load_row(table + row) ^ load_row(table + row - 16), index));
        high = computed_once(
            high ^ shuffle_bytes(load_row(upper + row) ^ load_row(upper + row - 16), index));
    }
    return (vi32)choose_bytes_by_sign((vu8)bytes, high, low);
}

/* Six shuffles, in place of sixteen. */
#define look_up_line look_up_line
INLINE vi32 look_up_line(const byte_line *line, vi32 bytes) {
    typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
    static const uint8_t bits[2][ROW_BYTES] = {{1, 2, 4, 8, 16, 32, 64, 128},
                                               {[8] = 1, 2, 4, 8, 16, 32, 64, 128}};
    const vu8 row = (vu8)((vu16)bytes >> 4) & 15;
    const vu8 column = (vu8)bytes & 15;
    const vu8 carry =
        (shuffle_bytes(load_row(line->carries[0]), row) &
         shuffle_bytes(load_row(bits[0]), column)) |
        (shuffle_bytes(load_row(line->carries[1]), row) & shuffle_bytes(load_row(bits[1]), column));
    const vu8 on_line = shuffle_bytes(load_row(line->rows) + 1, row) +
                        shuffle_bytes(load_row(line->columns), column) + (vu8)(carry == 0);
    const vi8 place = (vi8)((vu8)bytes ^ line->flipped);
    const vu8 raised =
        choose_bytes_by_sign((vu8)(place < line->first), splat8(line->before), on_line);
    return (vi32)choose_bytes_by_sign((vu8)(place > line->last), splat8(line->after), raised);
}

#endif
