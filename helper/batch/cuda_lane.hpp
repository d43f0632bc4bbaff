// SPDX-License-Identifier: GPL-2.0-only
// A lane is a stream with buffers of its own: what one batch in flight needs.
#pragma once

#include "batch/cuda_device.hpp"
#include "batch/engine.hpp"

namespace trueno::cuda {

/// Every call succeeded, but what the GPU wrote is wrong. what() does not name the GPU.
class WrongResult : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// For one thread at a time, which has bound the device. Between jobs every buffer is zero.
class Lane {
public:
    Lane(const Device& device, std::uint32_t chunk_pages);

    /// `job` has passed check_job(). Throws Error or WrongResult, after which the lane is wiped as
    /// far as the GPU allows, and is not to be used again.
    void compress(const Job& job, bool verify);

private:
    struct Chunk;

    std::uint32_t compress_chunk(const Job& job, const Chunk& chunk, std::uint32_t packed,
                                 bool verify);
    void run_kernels(const Chunk& chunk, std::uint32_t max_length, bool verify);
    void check_layout(const Chunk& chunk, std::uint32_t max_length) const;
    void check_round_trip(const Chunk& chunk) const;
    void wipe_device(const Chunk& chunk);
    void abandon() noexcept;

    const Device& device_;
    std::uint32_t chunk_pages_;
    DeviceBuffer gpu_pages_; ///< the pages, and then what their blocks decode to
    DeviceBuffer gpu_data_;
    DeviceBuffer gpu_index_;
    PinnedBuffer snapshot_; ///< the pages as they were: the job's own may change at any time
    PinnedBuffer received_; ///< the decoded pages, and then the blocks
    PinnedBuffer index_;
    Stream stream_;
};

} // namespace trueno::cuda
