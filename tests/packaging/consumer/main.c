#include <exactq/exactq.h>
#include <stdio.h>

int main(void) {
    const float x[4] = {0.25f, 0.75f, -1.25f, 1000.0f};
    int8_t y[4];
    if (exactq_quantize(EXACTQ_ONNX, x, 4, 0.5f, 1, EXACTQ_I8, y) != EXACTQ_OK)
        return 1;
    printf("%d %d %d %d\n", y[0], y[1], y[2], y[3]);
    return 0;
}
