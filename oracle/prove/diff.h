/* Where two dialects differ, without running any kernel. */
#ifndef ORACLE_PROVE_DIFF_H
#define ORACLE_PROVE_DIFF_H

#include "prove/set_result.h"

/* Enough for every range between two dialects with outputs of up to 16 bits. */
enum { DIFF_MAX_RANGES = 1 << 17 };

/* Compares the call's dialect with `against` on a range of inputs. */
void diff_range(const ref_call *call, ref_dialect against, key_range keys, set_result *found);

#endif
