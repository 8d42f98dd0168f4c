/* The classes of input that a call holds, read from the reference's own steps. */
#ifndef ORACLE_CASE_CLASSES_H
#define ORACLE_CASE_CLASSES_H

#include "reference.h"

typedef enum input_class {
    CLASS_TIE,
    CLASS_LOW,
    CLASS_HIGH,
    CLASS_NAN,
    CLASS_INFINITY,
    CLASS_SUBNORMAL,
    CLASS_POWER_OF_TWO,
    CLASS_LEFT_SHIFT,
    CLASS_RIGHT_SHIFT,
    CLASS_OVERFLOW,
    CLASS_PER_TENSOR,
    CLASS_INNERMOST,
    CLASS_SHORT_ROWS,
    CLASS_LONG_ROWS,
    CLASS_BLOCKS,
    CLASS_SAME_SHAPE,
    CLASS_ONE_VALUE,
    CLASS_ONE_ROW,
    CLASS_ZERO_BLOCK,
    CLASS_EQUAL_EXTREMES,
    CLASS_WHOLE_GROUP,
    CLASS_PART_OF_GROUP,
    CLASS_COUNT
} input_class;

/* No ISA takes more elements than this in one turn of a loop, or more blocks in one group. */
enum { LONGEST_STEP = 64, LONGEST_GROUP = 16 };

/* As reports/values.toml spells it. */
const char *class_name(input_class which);

/* Bit n stands for class n. Only the first elements are looked at, so it errs towards too few. */
uint32_t classes_of(const ref_call *call);

/* Its part for the block ops, which looks at every element. */
uint32_t classes_of_blocks(const ref_call *call);

#endif
