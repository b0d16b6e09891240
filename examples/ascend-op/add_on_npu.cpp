// CANN's built-in Add. To time an operator of your own, call its aclnn functions here and link cust_opapi.
#include <acl/acl.h>
#include <aclnnop/aclnn_add.h>

#include <cstdio>
#include <cstdlib>

#include "add.h"

#define REQUIRE(call)                                                \
    if (const int status = (call); status != 0) {                    \
        std::fprintf(stderr, "%s failed with %d\n", #call, status);  \
        std::exit(1);                                                \
    }

namespace {

// Device memory is given back when the device is reset.
aclTensor* to_device(const std::vector<float>& values, void** memory) {
    const int64_t length = values.size(), stride = 1;
    const size_t bytes = values.size() * sizeof(float);
    REQUIRE(aclrtMalloc(memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    REQUIRE(aclrtMemcpy(*memory, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    return aclCreateTensor(&length, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &length, 1, *memory);
}

}  // namespace

std::vector<float> add(int device, const std::vector<float>& left, const std::vector<float>& right) {
    aclrtStream stream;
    REQUIRE(aclInit(nullptr));
    REQUIRE(aclrtSetDevice(device));
    REQUIRE(aclrtCreateStream(&stream));

    std::vector<float> sum(left.size());
    void *left_memory, *right_memory, *sum_memory, *workspace = nullptr;
    float one = 1;
    uint64_t workspace_bytes = 0;
    aclOpExecutor* executor;
    REQUIRE(aclnnAddGetWorkspaceSize(to_device(left, &left_memory), to_device(right, &right_memory),
                                     aclCreateScalar(&one, ACL_FLOAT), to_device(sum, &sum_memory), &workspace_bytes,
                                     &executor));
    if (workspace_bytes) {
        REQUIRE(aclrtMalloc(&workspace, workspace_bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    REQUIRE(aclnnAdd(workspace, workspace_bytes, executor, stream));
    REQUIRE(aclrtSynchronizeStream(stream));

    const size_t bytes = sum.size() * sizeof(float);
    REQUIRE(aclrtMemcpy(sum.data(), bytes, sum_memory, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    REQUIRE(aclrtDestroyStream(stream));
    REQUIRE(aclrtResetDevice(device));
    REQUIRE(aclFinalize());
    return sum;
}
