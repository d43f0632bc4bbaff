// SPDX-License-Identifier: GPL-2.0-only
// Loads the emulated driver afresh for each test, as a program would.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

// The name goes through cuda.h's macros first, and so gains its version suffix.
#define NAME_OF(function) #function
#define CU(function) symbol<decltype(&(function))>(NAME_OF(function))
#define OK(call) ASSERT_EQ(call, CUDA_SUCCESS)

namespace trueno::test {

inline const std::string kernels = R"(
.entry increment(.param .u64 bytes) .maxntid 64 {
    .reg .b32 %r<2>; .reg .b64 %rd<2>;
    ld.param.u64 %rd0, [bytes]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 1, %rd0;
    ld.global.u8 %r1, [%rd1]; add.u32 %r1, %r1, 1; st.global.u8 [%rd1], %r1;
}
.entry store_word(.param .u64 word) {
    .reg .b64 %rd0; ld.param.u64 %rd0, [word]; st.global.u32 [%rd0], 1;
}
.entry trapper(.param .u64 unused) { trap; }
.entry bad_mask(.param .u64 unused) { bar.warp.sync 1; }
.entry stuck(.param .u64 unused) { bar.sync 0, 128; }
)";

inline std::string module_text(const std::string& version = "6.3",
                               const std::string& rest = kernels) {
    return ".version " + version + " .target sm_75 .address_size 64 " + rest;
}

class EmulatedDriver : public testing::Test {
protected:
    static constexpr unsigned size = 64;
    using Bytes = std::vector<std::uint8_t>;

    void TearDown() override {
        unload();
        for (const std::string& name : knobs_)
            unsetenv(name.c_str());
    }

    /// The driver reads its knobs once, so this unloads it.
    void set(const std::string& knob, const std::string& value) {
        unload();
        setenv(knobs_.emplace_back("TRUENO_EMU_" + knob).c_str(), value.c_str(), 1);
    }

    void unload() {
        if (library_ != nullptr)
            dlclose(library_);
        library_ = nullptr;
    }

    template <typename Pointer>
    Pointer symbol(const char* name) {
        if (library_ == nullptr)
            library_ = dlopen(TRUENO_OUTPUT "/emu/libcuda.so.1", RTLD_NOW);
        void* address = library_ != nullptr ? dlsym(library_, name) : nullptr;
        if (address == nullptr)
            throw std::runtime_error(dlerror());
        return reinterpret_cast<Pointer>(address);
    }

    void make_context() {
        OK(CU(cuInit)(0));
        OK(CU(cuDevicePrimaryCtxRetain)(&context, 0));
        OK(CU(cuCtxSetCurrent)(context));
    }

    /// With the kernels, a non-blocking stream, and `size` bytes of device and of pinned memory.
    void start() {
        make_context();
        OK(CU(cuModuleLoadData)(&module, module_text().c_str()));
        OK(CU(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
        OK(CU(cuMemAlloc)(&device, size));
        OK(CU(cuMemHostAlloc)(reinterpret_cast<void**>(&pinned), size, 0));
    }

    CUresult launch(const char* name, CUdeviceptr argument, CUstream queue, unsigned threads = size,
                    unsigned shared = 0) {
        CUfunction function = nullptr;
        if (const CUresult result = CU(cuModuleGetFunction)(&function, module, name))
            return result;
        void* arguments[] = {&argument};
        return CU(cuLaunchKernel)(function, 1, 1, 1, threads, 1, 1, shared, queue, arguments,
                                  nullptr);
    }

    /// What the device buffer holds once the default stream is done.
    Bytes fetch() {
        Bytes bytes(size);
        EXPECT_EQ(CU(cuMemcpyDtoH)(bytes.data(), device, size), CUDA_SUCCESS);
        return bytes;
    }

    /// Checks the result of a call, and what it says on stderr.
    template <typename Call>
    static void expect_loud(Call call, CUresult result, const std::string& text) {
        testing::internal::CaptureStderr();
        const CUresult actual = call();
        EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(text));
        EXPECT_EQ(actual, result);
    }

    CUcontext context = nullptr;
    CUmodule module = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr device = 0;
    std::uint8_t* pinned = nullptr;

private:
    void* library_ = nullptr;
    std::vector<std::string> knobs_;
};

} // namespace trueno::test
