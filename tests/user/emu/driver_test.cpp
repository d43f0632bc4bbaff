// SPDX-License-Identifier: GPL-2.0-only
// The rules that the emulated driver enforces.
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <thread>

#include "fixture.hpp"

namespace trueno::test {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

TEST_F(EmulatedDriver, NeedsInitAndThenACurrentContextInEachThread) {
    int number = 0;
    OK(CU(cuDriverGetVersion)(&number));
    EXPECT_EQ(number, 12020);
    EXPECT_EQ(CU(cuDeviceGetCount)(&number), CUDA_ERROR_NOT_INITIALIZED);
    EXPECT_EQ(CU(cuMemAlloc)(&device, 1), CUDA_ERROR_NOT_INITIALIZED);
    EXPECT_EQ(CU(cuInit)(1), invalid);
    make_context();
    std::thread([&] {
        EXPECT_EQ(CU(cuMemAlloc)(&device, 1), CUDA_ERROR_INVALID_CONTEXT);
        OK(CU(cuCtxSetCurrent)(context));
        OK(CU(cuMemAlloc)(&device, 1));
    }).join();
    OK(CU(cuDevicePrimaryCtxRelease)(0));
    EXPECT_EQ(CU(cuMemFree)(device), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    EXPECT_EQ(CU(cuCtxSetCurrent)(context), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(CU(cuDevicePrimaryCtxRelease)(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(EmulatedDriver, IsUselessInAForkedChild) {
    make_context();
    EXPECT_EXIT(_exit(CU(cuCtxSynchronize)()), testing::ExitedWithCode(CUDA_ERROR_NOT_INITIALIZED),
                "forked");
}

TEST_F(EmulatedDriver, DescribesItself) {
    start();
    char name[64];
    OK(CU(cuDeviceGetName)(name, sizeof name, 0));
    EXPECT_THAT(name, HasSubstr("emulated"));
    const char* text = nullptr;
    OK(CU(cuGetErrorName)(CUDA_ERROR_MISALIGNED_ADDRESS, &text));
    EXPECT_STREQ(text, "CUDA_ERROR_MISALIGNED_ADDRESS");
    EXPECT_EQ(CU(cuGetErrorString)(static_cast<CUresult>(77), &text), invalid);
    EXPECT_EQ(text, nullptr);
    CUfunction function = nullptr;
    int value = 0;
    OK(CU(cuModuleGetFunction)(&function, module, "increment"));
    OK(CU(cuFuncGetAttribute)(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    EXPECT_EQ(value, 64);
    OK(CU(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&value, function, 32, 16 << 10));
    EXPECT_EQ(value, 4);
}

TEST_F(EmulatedDriver, SymbolsOfTheWrongVersionFailLoudly) {
    start();
    expect_loud([&] { return symbol<decltype(&cuMemAlloc)>("cuMemAlloc")(&device, 1); },
                CUDA_ERROR_NOT_SUPPORTED, "use cuMemAlloc_v2");
    float time = 0;
    expect_loud(
        [&] {
            return symbol<decltype(&cuEventElapsedTime)>("cuEventElapsedTime_v2")(&time, nullptr,
                                                                                  nullptr);
        },
        CUDA_ERROR_NOT_SUPPORTED, "before 12.8");
}

TEST_F(EmulatedDriver, BadPtxIsExplainedInTheLog) {
    make_context();
    char log[32];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER};
    void* values[] = {reinterpret_cast<void*>(sizeof log), log};
    const std::string text = module_text("6.3", ".entry k() {\nsin; }");
    EXPECT_EQ(CU(cuModuleLoadDataEx)(&module, text.c_str(), 2, options, values),
              CUDA_ERROR_INVALID_PTX);
    EXPECT_STREQ(log, "PTX line 2: sin: unknown instru");
    EXPECT_EQ(values[0], reinterpret_cast<void*>(sizeof log - 1));
}

TEST_F(EmulatedDriver, StaleAndForeignHandlesAreRefused) {
    start();
    CUfunction function = nullptr;
    int value = 0;
    EXPECT_EQ(CU(cuModuleGetFunction)(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(CU(cuModuleGetFunction)(&function, module, "increment"));
    EXPECT_EQ(CU(cuEventQuery)(reinterpret_cast<CUevent>(stream)), CUDA_ERROR_INVALID_HANDLE);
    OK(CU(cuStreamDestroy)(stream));
    EXPECT_EQ(launch("increment", device, stream), CUDA_ERROR_INVALID_HANDLE);
    OK(CU(cuModuleUnload)(module));
    EXPECT_EQ(CU(cuFuncGetAttribute)(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, function),
              CUDA_ERROR_INVALID_HANDLE);
    EXPECT_EQ(CU(cuMemFree)(device + 1), invalid);
    OK(CU(cuMemFree)(device));
    EXPECT_EQ(CU(cuMemFree)(device), invalid);
    EXPECT_EQ(CU(cuMemFreeHost)(&value), invalid);
}

TEST_F(EmulatedDriver, LaunchesAndCopiesHaveLimits) {
    start();
    EXPECT_EQ(launch("increment", device, stream, 65), invalid);
    EXPECT_EQ(launch("store_word", device, stream, 1025), invalid);
    EXPECT_EQ(launch("store_word", device, stream, 0), invalid);
    EXPECT_EQ(launch("store_word", device, stream, 1, 50000), invalid);
    CUfunction function = nullptr;
    OK(CU(cuModuleGetFunction)(&function, module, "store_word"));
    OK(CU(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000));
    OK(launch("store_word", device, stream, 1, 50000));

    Bytes pageable(2 * size);
    EXPECT_EQ(CU(cuMemcpyHtoD)(device, pageable.data(), size + 1), invalid);
    EXPECT_EQ(CU(cuMemcpyDtoH)(pageable.data(), device - 1, 2), invalid);
    EXPECT_EQ(CU(cuMemcpyDtoHAsync)(pinned + 1, device, size, stream), invalid);
    EXPECT_EQ(CU(cuMemcpyHtoD)(device, reinterpret_cast<void*>(device), 1), invalid);
    EXPECT_EQ(CU(cuMemcpyDtoD)(device + 1, device, 2), invalid);
    EXPECT_EQ(CU(cuMemsetD32)(device + 2, 0, 1), invalid);
    EXPECT_EQ(CU(cuMemsetD32)(device, 0, size / 4 + 1), invalid);
}

TEST_F(EmulatedDriver, FreshMemoryIsPoisonAndFillsAreExact) {
    start();
    Bytes expected(size, 0xa5);
    EXPECT_EQ(fetch(), expected);
    EXPECT_EQ(Bytes(pinned, pinned + size), expected);
    OK(CU(cuMemsetD8)(device + 60, 9, 4));
    OK(CU(cuMemsetD32)(device + 4, 0x04030201, 2));
    OK(CU(cuMemsetD8)(device + 5, 7, 2));
    OK(CU(cuMemcpyDtoD)(device + 12, device + 63, 1));
    std::memset(&expected[60], 9, 4);
    std::memcpy(&expected[4], "\1\7\7\4\1\2\3\4\x09", 9);
    EXPECT_EQ(fetch(), expected);
}

TEST_F(EmulatedDriver, UnusedDeviceMemoryCostsNothing) {
    start();
    constexpr std::size_t large = 1 << 30;
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_SELF, &before);
    OK(CU(cuMemAlloc)(&device, large));
    OK(CU(cuMemsetD8)(device, 0, large));
    OK(launch("increment", device, nullptr));
    EXPECT_THAT(fetch(), Each(1));
    device += large - size;
    EXPECT_THAT(fetch(), Each(0));
    getrusage(RUSAGE_SELF, &after);
    EXPECT_LT(after.ru_maxrss - before.ru_maxrss, 16 << 10) << "KiB";
}

TEST_F(EmulatedDriver, PinnedMemoryIsUsedLateAndPageableMemoryAtOnce) {
    start();
    pinned[0] = 1;
    OK(CU(cuMemcpyHtoDAsync)(device, pinned, 1, stream));
    pinned[0] = 2;
    std::uint8_t pageable = 1;
    OK(CU(cuMemcpyHtoDAsync)(device + 1, &pageable, 1, stream));
    pageable = 2;
    OK(CU(cuMemcpyDtoHAsync)(pinned + 2, device, 2, stream));
    EXPECT_EQ(pinned[2], 0xa5);
    OK(CU(cuMemcpyDtoHAsync)(&pageable, device + 1, 1, stream));
    EXPECT_EQ(pageable, 1);
    EXPECT_EQ(Bytes(pinned + 2, pinned + 4), (Bytes{2, 1}));
}

TEST_F(EmulatedDriver, OnlyBlockingStreamsTakeTurnsWithTheDefaultOne) {
    start();
    CUstream blocking = nullptr;
    OK(CU(cuStreamCreate)(&blocking, CU_STREAM_DEFAULT));
    OK(CU(cuMemsetD8)(device, 0, size));
    OK(launch("increment", device, blocking));
    OK(launch("increment", device, stream));
    EXPECT_THAT(fetch(), Each(1));
    OK(CU(cuStreamDestroy)(stream));
    OK(CU(cuCtxSynchronize)());
    EXPECT_THAT(fetch(), Each(2));
}

TEST_F(EmulatedDriver, EventsCoverTheWorkBeforeThemAndOrderStreams) {
    start();
    CUstream other = nullptr;
    CUevent filled = nullptr;
    CUevent copied = nullptr;
    OK(CU(cuStreamCreate)(&other, CU_STREAM_NON_BLOCKING));
    OK(CU(cuEventCreate)(&filled, CU_EVENT_BLOCKING_SYNC));
    OK(CU(cuEventCreate)(&copied, 0));
    const auto elapsed = symbol<decltype(&cuEventElapsedTime)>("cuEventElapsedTime");
    float time = -1;
    EXPECT_EQ(elapsed(&time, filled, copied), CUDA_ERROR_INVALID_HANDLE);

    OK(CU(cuMemsetD8Async)(device, 5, size, stream));
    OK(CU(cuEventRecord)(filled, stream));
    OK(launch("increment", device, stream));
    OK(CU(cuStreamWaitEvent)(other, filled, 0));
    OK(CU(cuMemcpyDtoHAsync)(pinned, device, size, other));
    OK(CU(cuEventRecord)(copied, other));
    EXPECT_EQ(CU(cuEventQuery)(copied), CUDA_ERROR_NOT_READY);
    EXPECT_EQ(elapsed(&time, filled, copied), CUDA_ERROR_NOT_READY);
    OK(CU(cuEventSynchronize)(copied));
    EXPECT_EQ(pinned[0], 5);
    OK(elapsed(&time, filled, copied));
    EXPECT_GE(time, 0);

    EXPECT_EQ(CU(cuStreamQuery)(stream), CUDA_ERROR_NOT_READY);
    OK(CU(cuStreamQuery)(stream));
    EXPECT_THAT(fetch(), Each(6));
}

TEST_F(EmulatedDriver, RegisteredMemoryKeepsItsProtection) {
    start();
    void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CUdeviceptr mapped = 0;
    EXPECT_EQ(CU(cuMemHostGetDevicePointer)(&mapped, page, 0), invalid);
    EXPECT_EQ(CU(cuMemHostUnregister)(page), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    EXPECT_EQ(CU(cuMemHostRegister)(page, 4096, 0), invalid);
    OK(CU(cuMemHostRegister)(page, 4096, CU_MEMHOSTREGISTER_READ_ONLY));
    EXPECT_EQ(CU(cuMemHostRegister)(page, 1, CU_MEMHOSTREGISTER_READ_ONLY),
              CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    EXPECT_EQ(CU(cuMemcpyDtoH)(page, device, size), invalid);

    OK(CU(cuMemHostGetDevicePointer)(&mapped, pinned, 0));
    OK(launch("increment", mapped, stream));
    OK(CU(cuStreamSynchronize)(stream));
    EXPECT_EQ(pinned[size - 1], 0xa6);
    OK(CU(cuMemHostGetDevicePointer)(&mapped, page, 0));
    OK(launch("increment", mapped, stream));
    expect_loud([&] { return CU(cuStreamSynchronize)(stream); }, CUDA_ERROR_ILLEGAL_ADDRESS,
                "read-only");
    munmap(page, 4096);
}

TEST_F(EmulatedDriver, AFaultSurfacesAtTheWaitAndStaysForGood) {
    const std::tuple<const char*, unsigned, CUresult> cases[] = {
        {"store_word", 1, CUDA_ERROR_MISALIGNED_ADDRESS},
        {"increment", 1, CUDA_ERROR_ILLEGAL_ADDRESS},
        {"trapper", 0, CUDA_ERROR_LAUNCH_FAILED},
        {"bad_mask", 0, CUDA_ERROR_ILLEGAL_INSTRUCTION},
        {"stuck", 0, CUDA_ERROR_LAUNCH_TIMEOUT}};
    for (const auto& [kernel, offset, error] : cases) {
        unload();
        start();
        OK(launch(kernel, device + offset, stream));
        expect_loud([&] { return CU(cuStreamSynchronize)(stream); }, error,
                    kernel + std::string(", PTX line"));
        EXPECT_EQ(CU(cuMemAlloc)(&device, 1), error);
        OK(CU(cuDevicePrimaryCtxRelease)(0));
        EXPECT_EQ(CU(cuDevicePrimaryCtxRetain)(&context, 0), error);
    }
}

} // namespace
} // namespace trueno::test
