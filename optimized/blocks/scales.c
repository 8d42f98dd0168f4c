/* Tables of the scales that are one byte. Dequantizing a block takes so few instructions that
 * working its scale out would show. */
#include "blocks/kernels.h"

#define FOUR(F, b) F(b), F((b) + 1), F((b) + 2), F((b) + 3)
#define SIXTEEN(F, b) FOUR(F, b), FOUR(F, (b) + 4), FOUR(F, (b) + 8), FOUR(F, (b) + 12)
#define SIXTY_FOUR(F, b)                                                                           \
    SIXTEEN(F, b), SIXTEEN(F, (b) + 16), SIXTEEN(F, (b) + 32), SIXTEEN(F, (b) + 48)
#define EVERY_BYTE(F) SIXTY_FOUR(F, 0), SIXTY_FOUR(F, 64), SIXTY_FOUR(F, 128), SIXTY_FOUR(F, 192)

/* The top bit of the fraction is 2^-127 by itself, and beside the greatest exponent a NaN. */
#define E8M0(byte) ((byte) << 23 | ((byte) % 255 == 0) << 22)

/* A subnormal has no leading 1, and the exponent of the least normal number. */
#define E4M3_NUMBER(code) ((code) < 8 ? 2 * (code) : (8 + (code) % 8) << (code) / 8)
#define E4M3_MAGNITUDE(code) ((code) == 0x7f ? __builtin_nanf("") : E4M3_NUMBER(code) * 0x1p-10F)
#define E4M3(byte) (((byte) < 128 ? 1 : -1) * E4M3_MAGNITUDE((byte) % 128))

const int32_t exactq_e8m0_bits[256] = {EVERY_BYTE(E8M0)};
const float exactq_e4m3_values[256] = {EVERY_BYTE(E4M3)};
