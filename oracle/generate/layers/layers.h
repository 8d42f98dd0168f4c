/* What the layers' strategies share. */
#ifndef ORACLE_GENERATE_LAYERS_LAYERS_H
#define ORACLE_GENERATE_LAYERS_LAYERS_H

#include "generate/aim.h"

/* The most elements that this case's input should have: usually a few dozen. */
size_t aim_room(rng *random, const generator_options *options);

/* A dimension of at most `most`, and one that is often beside the width of a vector. Each fits the
 * room, and divides it. */
size_t aim_size(rng *random, size_t *room, size_t most);
size_t aim_lanes(rng *random, size_t *room);

/* Gives an attribute the values that the options fix. False if they fix none. */
bool aim_fixed(const generator_options *options, ref_call *call, ref_field attribute);

/* Sets the shape, stride, dilation and padding for a window of this height and width. */
void aim_windows(rng *random, const generator_options *options, ref_call *call,
                 const size_t window[2], size_t channels, size_t room);

/* A window's height and width. */
void aim_window(rng *random, size_t window[2]);

/* Draws the clamp, every zero point, and usual values for `scale` and `out_scale`. */
void aim_layer_params(rng *random, const generator_options *options, ref_call *call);

/* Makes both of those scales powers of two, so that a ratio that is drawn comes out exactly. */
void aim_powers_of_two(const generator_options *options, ref_call *call);

/* Stores aim_settle's value. */
void aim_put(const generator_options *options, ref_call *call, ref_field slot, size_t channel,
             double drawn);

/* A ratio of at least 2^least and below 2^(most + 1). */
double aim_ratio_between(rng *random, int least, int most);

/* Fills a tensor with integers of `range` that lie within `reach` of `centre`. */
void aim_around(rng *random, const ref_tensor *values, ref_interval range, double centre,
                double reach);

/* The same with mostly the range's ends, and often just one of them. */
void aim_extremes(rng *random, const ref_tensor *values, ref_interval range);

/* A strategy's `element`. */
void aim_any_element(rng *random, ref_call *call, size_t index);

#endif
