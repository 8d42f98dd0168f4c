/* What checking a layer needs beyond the other ops. */
#ifndef ORACLE_CHECK_LAYERS_LAYERS_H
#define ORACLE_CHECK_LAYERS_LAYERS_H

#include "check/shrink.h"

#include <stdio.h>

/* dimensions.c ------------------------------------------------------------------------------- */

/* Where a dimension lies in one tensor. `stride` is 0 if the tensor does not have it. */
typedef struct placement {
    size_t axis, stride;
} placement;

typedef enum dimension_kind { PLAIN_DIMENSION, IMAGE_SIDE, WINDOW_SIDE } dimension_kind;

/* One size of a layer, such as its input channels, which several tensors may share. */
typedef struct layer_dim {
    size_t size;
    placement x, w;
    size_t channel_stride; /* in the slots that have a value for each channel, or 0 */
    dimension_kind kind;
    size_t side; /* 0 is down, and 1 is across */
} layer_dim;

/* False past the last. The batch comes first. */
bool layer_dimension(const ref_call *call, size_t index, layer_dim *found);

/* A copy with `length` positions from `begin` on. Those past the end copy old ones, which `random`
 * picks. The reference may refuse the outcome. */
ref_call layer_slice(const ref_call *call, layer_dim along, size_t begin, size_t length,
                     rng *random);

/* How a window slides along one side of the image. */
typedef struct sliding {
    size_t length, window, stride, dilation, before, after;
} sliding;

sliding layer_sliding(const ref_call *call, size_t side);

/* Makes every product 0, by giving `x` and `w` their zero points. */
void layer_clear_products(ref_call *call);

/* shrink_layer.c ----------------------------------------------------------------------------- */

/* Takes the products or the scaling out of a layer with weights, if the fault needs only one. */
void shrink_to_one_stage(shrinker *self);

/* Returns whether it made progress. */
bool shrink_layer(shrinker *self);

/* shrinker_try for other values in the same shapes. With weights, it then also tries the bias that
 * keeps the wrong output's accumulator. */
bool shrinker_try_values(shrinker *self, ref_call candidate);

/* stretch_layer.c: makes the long layer that is due in this turn, if the options allow it. */
bool stretch_layer(rng *random, const generator_options *options, const ref_call *answered,
                   size_t turn, size_t most_outputs, ref_call *stretched);

/* gathered.c: the layer's attributes, and what one output reads. */
void explain_gathered(FILE *out, const ref_call *call, size_t output);

/* stage.c: asks further questions, within `options`, and says whether the accumulator of a wrong
 * output is at fault or its requantization. It says nothing of an op without those stages. */
void explain_stage(FILE *out, target *judged, const generator_options *options,
                   const trial *finding);

#endif
