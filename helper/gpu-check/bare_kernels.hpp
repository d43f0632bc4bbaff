// SPDX-License-Identifier: GPL-2.0-only
// The kernels without an engine around them, to try them on what no engine would give them.
#pragma once

#include <algorithm>
#include <optional>

#include "batch/cuda_device.hpp"
#include "gpu-check/samples.hpp"
#include "kernels/kernels.hpp"

namespace trueno::gpu_check {

/// A pinned buffer and its twin on the GPU, each of exactly `size` bytes: at least one.
struct Mirror {
    explicit Mirror(std::size_t size) : host(size), gpu(size) {}

    template <typename T>
    void upload(const cuda::Stream& stream, std::span<const T> values) const {
        std::copy_n(reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes(),
                    host.bytes().data());
        stream.upload(gpu.address(), host.bytes());
    }

    cuda::PinnedBuffer host;
    cuda::DeviceBuffer gpu;
};

/// A page, or nothing where the kernel refused the block.
using Decoded = std::vector<std::optional<Bytes>>;

/// Runs the decompress kernel on `blocks`, which may point anywhere. Throws cuda::Error.
Decoded decode_on_gpu(const cuda::Device& device, std::span<const std::uint8_t> data,
                      std::span<const kernels::Block> blocks);

/// The same for blocks that it first lays out as the kernel wants them.
Decoded decode_on_gpu(const cuda::Device& device, std::span<const Bytes> blocks);

} // namespace trueno::gpu_check
