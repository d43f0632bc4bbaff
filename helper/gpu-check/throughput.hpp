// SPDX-License-Identifier: GPL-2.0-only
// How fast a GPU is, in bytes of pages per second by the host's clock.
#pragma once

#include <chrono>

#include "batch/cuda_device.hpp"

namespace trueno::gpu_check {

using Seconds = std::chrono::duration<double>;

/// A table for people: the kernels alone, and the engine from host memory to host memory, beside
/// the CPU engine on one thread. It has a row for each of a few batch sizes up to `largest` pages,
/// drawn from `pages`. Each figure takes at least `time`.
std::string throughput_table(const cuda::Card& card, const cuda::Device& device,
                             std::span<const std::uint8_t> pages, std::size_t largest,
                             Seconds time);

} // namespace trueno::gpu_check
