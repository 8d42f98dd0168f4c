/* ONNX's quantize to i8 as anyone would write it. Built twice, with OPEN_PLAIN as its name. */
#include "contender.h"

#include <math.h>

static void quantize(const float *restrict x, size_t count, float scale, float zero_point,
                     int8_t *restrict y) {
    for (size_t i = 0; i < count; i++) {
        float q = rintf(x[i] / scale) + zero_point;
        q = q > INT8_MIN ? q : INT8_MIN;
        q = q < INT8_MAX ? q : INT8_MAX;
        y[i] = (int8_t)q;
    }
}

static void call_plain(contender *self) {
    const job *work = self->work;
    quantize(self->x, work->elements, job_scales(work)[0], (float)job_zero_points(work)[0],
             self->y);
}

contender *OPEN_PLAIN(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return contender_create(&(contender){call_plain, NULL, work, x, y, pool}, sizeof(contender));
}
