// SPDX-License-Identifier: GPL-2.0-only
#include "batch/cuda_device.hpp"

#include <array>

#include "batch/engine.hpp"
#include "kernels/kernels.hpp"

namespace trueno::cuda {
namespace {

std::string dotted(int capability) {
    return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

int capability(CUdevice device) {
    int major = 0;
    int minor = 0;
    driver().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver().cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return major * 10 + minor;
}

CUmodule load_module() {
    std::array<char, 1024> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // An option that is a number travels in the pointer itself.
    std::array<void*, options.size()> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};

    CUmodule module = nullptr;
    const auto& load = driver().cuModuleLoadDataEx;
    const CUresult result =
        load.raw(&module, kernels::ptx, options.size(), options.data(), values.data());
    if (result != CUDA_SUCCESS)
        throw Error(load.name, result, log.data());
    return module;
}

/// The driver copies the arguments before it returns.
template <typename... Arguments>
void launch(CUfunction kernel, const Stream& stream, std::uint32_t count, Arguments... arguments) {
    std::array<void*, sizeof...(arguments)> pointers{&arguments...};
    driver().cuLaunchKernel(kernel, count, 1U, 1U, kernels::warp_size, 1U, 1U, 0U, stream.handle(),
                            pointers.data(), nullptr);
}

} // namespace

std::string Card::title() const {
    return "GPU " + std::to_string(ordinal) + (name.empty() ? "" : " (" + name + ")");
}

Card find_card(int ordinal) {
    const int count = start_driver();
    Card card;
    card.ordinal = ordinal;
    if (ordinal < 0 || ordinal >= count)
        throw EngineUnavailable("there is no " + card.title() + ": choose " +
                                (count == 1 ? "0" : "from 0 to " + std::to_string(count - 1)));
    try {
        driver().cuDeviceGet(&card.handle, ordinal);
        std::array<char, 256> name{};
        driver().cuDeviceGetName(name.data(), static_cast<int>(name.size() - 1), card.handle);
        card.name = name.data();

        if (const int has = capability(card.handle); has < kernels::oldest_gpu)
            throw EngineUnavailable(card.title() + " is too old: it has compute capability " +
                                    dotted(has) + ", and the kernels need " +
                                    dotted(kernels::oldest_gpu) +
                                    " (Turing) or later; choose another GPU, or the CPU engine");
    } catch (const Error& error) {
        throw EngineUnavailable(card.title() + " does not answer (" + error.what() +
                                "): check nvidia-smi");
    }
    return card;
}

void explain_setup(const Card& card, const Error& error) {
    const auto unavailable = [&](const std::string& problem, const char* cure) {
        return EngineUnavailable(card.title() + " " + problem + " (" + error.what() + "): " + cure);
    };
    switch (error.code()) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        throw unavailable("is out of memory, on the card or in RAM that it can pin",
                          "stop other programs that use it, or choose another GPU");
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        throw unavailable(std::string("has a driver too old for PTX ") + kernels::ptx_version,
                          "upgrade NVIDIA's driver");
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        throw unavailable("cannot compile PTX", "install the driver's libnvidia-ptxjitcompiler, "
                                                "and unset CUDA_DISABLE_PTX_JIT");
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        throw unavailable("is reserved by another process, or closed to computing",
                          "see its compute mode in nvidia-smi, or choose another GPU");
    default:
        throw EngineFailure(card.title() + " failed to start: " + error.what());
    }
}

Device::Context::Context(CUdevice of) : device(of) {
    // By default a thread that waits for the GPU spins.
    driver().cuDevicePrimaryCtxSetFlags_v2(device, unsigned{CU_CTX_SCHED_BLOCKING_SYNC});
    driver().cuDevicePrimaryCtxRetain(&handle, device);
}

Device::Context::~Context() {
    driver().cuCtxSetCurrent.raw(nullptr);
    driver().cuDevicePrimaryCtxRelease_v2.raw(device);
}

void Device::Unload::operator()(CUmodule module) const noexcept {
    driver().cuModuleUnload.raw(module);
}

Device::Device(const Card& card) : context_(card.handle) {
    bind();
    module_.reset(load_module());
    driver().cuModuleGetFunction(&compress_, module_.get(), kernels::lz4_compress);
    driver().cuModuleGetFunction(&decompress_, module_.get(), kernels::lz4_decompress);
}

Device::~Device() {
    bind_for_release();
}

void Device::bind() const {
    driver().cuCtxSetCurrent(context_.handle);
}

void Device::bind_for_release() const noexcept {
    driver().cuCtxSetCurrent.raw(context_.handle);
}

void Device::compress(const Stream& stream, std::uint32_t count, CompressArguments with) const {
    launch(compress_, stream, count, with.pages, with.max_length, with.data, with.blocks,
           with.used);
}

void Device::decompress(const Stream& stream, std::uint32_t count, DecompressArguments with) const {
    launch(decompress_, stream, count, with.data, with.data_size, with.blocks, with.pages,
           with.decoded);
}

} // namespace trueno::cuda
