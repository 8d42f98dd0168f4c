/* A table keyed by a public enumeration is written as a switch with no default. The library is
 * built with -Werror=switch, so an enumerator that has no row stops the build. */
#ifndef EXACTQ_PLAN_ROWS_H
#define EXACTQ_PLAN_ROWS_H

#define ROW(type, key, ...)                                                                        \
    case key: {                                                                                    \
        static const type row = {__VA_ARGS__};                                                     \
        return &row;                                                                               \
    }

#endif
