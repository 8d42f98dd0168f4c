/* Numbers of 1, 2, 4 or 8 bytes, which block formats keep little-endian on every CPU. */
#ifndef EXACTQ_BLOCKS_LITTLE_ENDIAN_H
#define EXACTQ_BLOCKS_LITTLE_ENDIAN_H

INLINE uint64_t load_little_endian(const uint8_t *from, size_t count) {
    uint64_t value = 0;
    memcpy(&value, from, count);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    value = __builtin_bswap64(value);
#endif
    return value;
}

INLINE void store_little_endian(uint8_t *to, uint64_t value, size_t count) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    value = __builtin_bswap64(value);
#endif
    memcpy(to, &value, count);
}

#endif
