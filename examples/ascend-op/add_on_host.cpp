// For trying the suite where there is no CANN toolkit.
#include <algorithm>
#include <cstdio>
#include <functional>

#include "add.h"

std::vector<float> add(int device, const std::vector<float>& left, const std::vector<float>& right) {
    std::printf("Built without CANN: adding on the host, not on device %d.\n", device);
    std::vector<float> sum(left.size());
    std::transform(left.begin(), left.end(), right.begin(), sum.begin(), std::plus<>());
    return sum;
}
