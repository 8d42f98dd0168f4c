/* Hints that change no result. They are given only on x86, the one place where they were timed. */
#ifndef EXACTQ_ISA_HINTS_H
#define EXACTQ_ISA_HINTS_H

/* Starts to fetch a cache line. The address may lie outside any buffer, so it is not a pointer. */
INLINE void prefetch(uintptr_t address, bool from_memory) {
    const void *line = (const void *)address; // NOLINT(performance-no-int-to-ptr)
#if defined(__AVX512F__)
    /* Only a long wait is worth it where each load is a whole line. It goes to the second cache,
     * which can wait for more lines at once. */
    if (from_memory)
        __builtin_prefetch(line, 0, 2);
#elif defined(__x86_64__)
    if (!from_memory)
        __builtin_prefetch(line);
#else
    (void)line, (void)from_memory;
#endif
}

/* gcc loads a value again for each use, though the loads may be what limits the loop. */
INLINE vf32 loaded_once(vf32 v) {
#ifdef __x86_64__
    __asm__("" : "+v"(v));
#endif
    return v;
}

INLINE vi32 loaded_once_i32(vi32 v) {
#if defined(__x86_64__) && VECTOR_BYTES > 4
    __asm__("" : "+v"(v));
#endif
    return v;
}

#endif
