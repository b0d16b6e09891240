// Adds two vectors on the given device, and checks the sum.
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "add.h"

int main(int argc, char** argv) {
    if (argc != 2) {
        std::fprintf(stderr, "usage: execute_add_op DEVICE\n");
        return 2;
    }
    std::vector<float> left(1 << 22), right(left.size(), 0.5f);
    std::iota(left.begin(), left.end(), 0.0f);
    const std::vector<float> sum = add(std::atoi(argv[1]), left, right);
    for (std::size_t i = 0; i < left.size(); ++i) {
        if (sum[i] != left[i] + right[i]) {
            std::fprintf(stderr, "element %zu is wrong\n", i);
            return 1;
        }
    }
}
