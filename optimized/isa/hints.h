/* Hints that change no result. They are given only on x86, the one place where they were timed. */
#ifndef EXACTQ_ISA_HINTS_H
#define EXACTQ_ISA_HINTS_H

#ifdef __x86_64__
/* Starts to fetch a cache line. The address may lie outside any buffer, so it is not a pointer. */
INLINE void prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
}

/* gcc loads a value again for each use, though the loads may be what limits the loop. */
INLINE vf32 loaded_once(vf32 v) {
    __asm__("" : "+v"(v));
    return v;
}
#else
INLINE void prefetch(uintptr_t address) {
    (void)address;
}

INLINE vf32 loaded_once(vf32 v) {
    return v;
}
#endif

#endif
