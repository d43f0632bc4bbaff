// SPDX-License-Identifier: GPL-2.0-only
// The kernels against the CPU codec. A disagreement throws cuda::WrongResult.
#pragma once

#include <optional>

#include "batch/cuda_lane.hpp"
#include "gpu-check/samples.hpp"

namespace trueno::gpu_check {

/// Each page's block, which is empty if it did not fit.
std::vector<Bytes> compress_with(Engine& engine, std::span<const std::uint8_t> pages,
                                 std::uint32_t max_length = page_size);

/// Never empty: a block may be longer than its page.
Bytes compress_on_cpu(std::span<const std::uint8_t> page);

std::optional<Bytes> decode_on_cpu(std::span<const std::uint8_t> block);

/// In bytes; a page that does not fit counts as a page.
struct Sizes {
    std::uint64_t gpu = 0;
    std::uint64_t cpu = 0;
};

/// The GPU writes the same blocks twice, and each side decodes what both sides wrote.
Sizes check_pages(Engine& gpu, const cuda::Device& device, std::span<const std::uint8_t> pages);

/// Both decoders say the same of a damaged block for each page. Returns how many they refused.
std::size_t check_damage(const cuda::Device& device, std::span<const std::uint8_t> pages,
                         std::mt19937& random);

} // namespace trueno::gpu_check
