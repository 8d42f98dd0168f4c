/* Shows what the launcher and the emulated CPU do, by the first letter of its argument. */
#include <immintrin.h>
#include <stdio.h>
#include <sys/mman.h>

__attribute__((target("avx512f"))) static int half_of_a_tie(void) {
    volatile float tie = 1 + 0x1p-11f;
    return _mm256_extract_epi16(_mm512_cvtps_ph(_mm512_set1_ps(tie), _MM_FROUND_TO_NEAREST_INT), 0);
}

static int read_past_a_buffer(void) {
    enum { PAGE = 4096 };
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    return ((volatile char *)pages)[PAGE];
}

int main(int argc, char **argv) {
    switch (argv[argc - 1][0]) {
    case 'e':
        for (int byte = 0; (byte = getchar()) != EOF;)
            putchar(byte);
        return 7;
    case 'h':
        printf("%04x", half_of_a_tie());
        return 0;
    default:
        return read_past_a_buffer();
    }
}
