/* The loop that every quantizing kernel runs. It takes a group of blocks at a time, one for each
 * lane, so that a single division or conversion serves them all. It finds each block's extremes,
 * derives the scales in lanes, and then encodes and stores each block. */
#ifndef EXACTQ_BLOCKS_GROUPS_H
#define EXACTQ_BLOCKS_GROUPS_H

/* A block of q8_K is long enough to be a group by itself. */
INLINE size_t group_blocks(size_t length) {
    return length == K_LENGTH ? 1 : LANES;
}

/* Extremes. */

/* Gives the register that starts at element `i`, in the form that is to be combined. */
typedef vi32 read_fn(const char *x, size_t i);

INLINE vi32 combine_registers(const char *x, size_t length, read_fn *read, combine_fn *combine) {
    vi32 v = read(x, 0);
    UNROLLED_SIXTEEN for (size_t i = LANES; i < length; i += LANES) {
        v = combine(v, read(x, i));
    }
    return v;
}

/* Lane b combines the `length` elements that start b * `stride` bytes into x. */
INLINE vi32 combine_blocks(const char *x, size_t stride, size_t length, read_fn *read,
                           combine_fn *combine) {
    vi32 v[LANES];
    UNROLLED_SIXTEEN for (size_t b = 0; b < LANES; b++) {
        v[b] = combine_registers(x + b * stride, length, read, combine);
    }
    return combine_each(v, combine);
}

/* Every lane combines all the lanes of v. */
INLINE vi32 combine_all(vi32 v, combine_fn *combine) {
    vi32 copies[LANES];
    UNROLLED_SIXTEEN for (size_t lane = 0; lane < LANES; lane++) {
        copies[lane] = v;
    }
    return combine_each(copies, combine);
}

/* An extreme of each block of a group. That of a lone block fills every lane. */
INLINE vi32 extremes_of(const char *x, size_t length, read_fn *read, combine_fn *combine) {
    if (length == K_LENGTH)
        return combine_all(combine_registers(x, length, read, combine), combine);
    return combine_blocks(x, 4 * length, length, read, combine);
}

INLINE vi32 read_bits(const char *x, size_t i) {
    return load32(x + 4 * i);
}

/* As integers, magnitudes are in order, and the NaNs are above them all. */
INLINE vi32 read_magnitude(const char *x, size_t i) {
    return read_bits(x, i) & INT32_MAX;
}

/* Scales. */

/* What a group's blocks need once their extremes are known. */
typedef struct group_scales {
    float factor[LANES];  /* what an element is multiplied or divided by */
    float minimum[LANES]; /* what q4_1 and q5_1 first subtract from it */
    float d[LANES];
    uint16_t stored_d[LANES], stored_m[LANES];
    uint8_t scale_bytes[VECTOR_BYTES]; /* the first LANES of them */
} group_scales;

INLINE void store_f32(void *to, vf32 v) {
    store32(to, as_i32(v));
}

/* Keeps the low byte of each lane. */
INLINE void keep_scale_bytes(group_scales *scales, vi32 bytes) {
    const vi32 v = shift_left_by(bytes, 24) >> 24;
    store32(scales->scale_bytes, signed_bytes((const vi32[BATCH_REGISTERS]){v, v, v, v}));
}

/* Codes. */

/* Elements, with the factor and the minimum of each register's block. */
typedef struct batch {
    vf32 x[BATCH_REGISTERS], factor[BATCH_REGISTERS], minimum[BATCH_REGISTERS];
} batch;

/* Gives a register with the code of each element in a byte. */
typedef vi32 code_fn(const block_call *call, const batch *in);

/* A group that is ready to be encoded. */
typedef struct group {
    const block_call *call;
    const char *x;
    const group_scales *scales;
    size_t length; /* of a block */
    size_t first;  /* the number of its first block in the call */
} group;

/* The fewest blocks from which `run` elements each make whole batches. */
INLINE size_t step_blocks(size_t run) {
    return (BATCH + run - 1) / run;
}

/* Takes `run` elements, from element `start`, of each block in the step that begins with block b.
 * This encodes the batch that begins with the ith of those. */
INLINE vi32 encode_batch(const group *g, size_t b, size_t start, size_t run, size_t i,
                         code_fn *code) {
    batch in;
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const size_t at = i + r * LANES;
        const size_t block = b + at / run;
        in.x[r] = loaded_once(as_f32(read_bits(g->x, block * g->length + start + at % run)));
        in.factor[r] = splat_f32(g->scales->factor[block]);
        in.minimum[r] = splat_f32(g->scales->minimum[block]);
    }
    return code(g->call, &in);
}

/* Writes a byte for each element of the step that begins with block b. */
INLINE void encode_step(const group *g, size_t b, code_fn *code, uint8_t *codes) {
    for (size_t i = 0; i < step_blocks(g->length) * g->length; i += BATCH) {
        store32(codes + i, encode_batch(g, b, 0, g->length, i, code));
    }
}

/* The loop. */

/* Returns the largest magnitude of each block. */
typedef vi32 derive_fn(const block_call *call, const char *x, group_scales *scales);
typedef void write_fn(const group *g);

/* Deriving is a long chain of dependent steps. So each group's is begun this many turns early, and
 * runs beside the encoding of the groups before it. Their scales wait in a ring. */
enum { TURNS_AHEAD = 2, RING_GROUPS = 4 };

/* For whole groups of f32. It returns whether any block was rare. Less 1, a magnitude of 0 is the
 * greatest unsigned number, so `least` passes over it. */
INLINE bool quantize_groups(const block_call *call, size_t length, derive_fn *derive,
                            write_fn *write) {
    const block_call c = *call;
    const size_t blocks = group_blocks(length);
    group_scales scales[RING_GROUPS];
    vi32 greatest = splat(0);
    vi32 least = splat(-1);
    for (size_t turn = 0; turn < c.blocks / blocks + TURNS_AHEAD; turn++) {
        const size_t next = turn * blocks;
        if (next < c.blocks) {
            const vi32 a = derive(&c, c.values + 4 * length * next, &scales[turn % RING_GROUPS]);
            greatest = max_i32(greatest, a);
            least = min_u32(least, a - 1);
        }
        if (turn >= TURNS_AHEAD) {
            const size_t first = next - TURNS_AHEAD * blocks;
            const group ready = {&c, c.values + 4 * length * first,
                                 &scales[(turn - TURNS_AHEAD) % RING_GROUPS], length, first};
            write(&ready);
        }
    }
    return any_lane(is_rare(greatest) | is_rare(least + 1));
}

typedef bool quantize_fn(const block_call *call);

#define QUANTIZING_KERNEL(name, length, derive)                                                    \
    static bool quantize_##name(const block_call *call) {                                          \
        return quantize_groups(call, length, derive, write_##name);                                \
    }

#endif
