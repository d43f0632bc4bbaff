// SPDX-License-Identifier: GPL-2.0-only
// One GPU with our kernels loaded.
#pragma once

#include <memory>

#include "batch/cuda_memory.hpp"

namespace trueno::cuda {

/// Which GPU, as far as can be known without using it.
struct Card {
    int ordinal = 0;
    CUdevice handle = 0;
    std::string name;

    /// For messages: "GPU 0 (NVIDIA H100)".
    [[nodiscard]] std::string title() const;
    [[nodiscard]] bool emulated() const { return name.find("mulat") != std::string::npos; }
};

/// Starts the driver and finds a GPU that can run the kernels. Throws EngineUnavailable.
Card find_card(int ordinal);

/// Throws what a user should hear about an Error while `card` was being set up:
/// EngineUnavailable if it has a cure, else EngineFailure.
[[noreturn]] void explain_setup(const Card& card, const Error& error);

/// The arguments of the kernels, in the order of kernels/kernels.hpp.
struct CompressArguments {
    CUdeviceptr pages;
    std::uint32_t max_length;
    CUdeviceptr data;
    CUdeviceptr blocks;
    CUdeviceptr used;
};

struct DecompressArguments {
    CUdeviceptr data;
    std::uint32_t data_size;
    CUdeviceptr blocks;
    CUdeviceptr pages;
    CUdeviceptr decoded;
};

/// Outlives every buffer and stream made under it. Failures throw Error.
class Device : Owner {
public:
    /// Leaves the device bound to this thread.
    explicit Device(const Card& card);
    ~Device();

    /// Makes this the device that the calling thread's CUDA calls refer to.
    void bind() const;
    void bind_for_release() const noexcept;

    /// Queues a kernel over `count` pages: at least one.
    void compress(const Stream& stream, std::uint32_t count, CompressArguments with) const;
    void decompress(const Stream& stream, std::uint32_t count, DecompressArguments with) const;

private:
    struct Context : Owner {
        explicit Context(CUdevice of);
        ~Context();
        CUdevice device;
        CUcontext handle = nullptr;
    };
    struct Unload {
        void operator()(CUmodule module) const noexcept;
    };

    Context context_;
    std::unique_ptr<CUmod_st, Unload> module_;
    CUfunction compress_ = nullptr;
    CUfunction decompress_ = nullptr;
};

} // namespace trueno::cuda
