// SPDX-License-Identifier: GPL-2.0-only
// Times whole batches through the batch library, from the caller's memory to the caller's memory.
// Every round trip is verified outside the timed part, and a time is the median of the repetitions.
#pragma once

#include <functional>
#include <optional>

#include <trueno_zram/batch.hpp>

#include "bench/page_file.hpp"

namespace trueno::bench {

/// Nanoseconds on the clock for each page.
struct Pace {
    double compress_ns = 0;
    double decompress_ns = 0;
};

struct ThreadStep {
    unsigned threads = 0;
    Pace pace;
};

/// Compressing batches of one size, in nanoseconds on the clock for each page.
struct SizeStep {
    std::size_t pages = 0;
    double one_thread_ns = 0;
    double all_threads_ns = 0;
    double gpu_ns = 0;
};

struct GpuSpeed {
    bool dma = false; ///< whether the driver let the buffers be registered
    Pace alone;
    Pace with_cpu;
    /// For each page, while compressing alone.
    double upload_ns = 0;
    double kernel_ns = 0;
    double download_ns = 0;
    std::vector<SizeStep> sizes; ///< ascending
};

struct GpuFigures {
    std::string name; ///< of all GPUs, which work together
    std::size_t pages = 0;
    std::size_t bytes_out = 0;
    std::optional<GpuSpeed> speed; ///< none if a GPU is emulated
};

struct BatchFigures {
    std::string codec;
    std::string simd;
    std::vector<ThreadStep> scaling; ///< from one thread up
    std::optional<GpuFigures> gpu;
};

/// The smallest batch from which the GPU beats `rival` at every size measured.
std::optional<std::size_t> break_even(std::span<const SizeStep> sizes, double SizeStep::*rival);

class BatchBench {
public:
    using Factory = std::function<zram::Compressor(const zram::Options&)>;

    /// `options` gives the most threads, and the GPUs. Throws as zram::Compressor does.
    explicit BatchBench(
        zram::Options options,
        Factory factory = [](const zram::Options& with) { return zram::Compressor(with); });

    /// For people: the GPUs, and why any is missing.
    [[nodiscard]] std::string describe_gpus() const;

    /// Nothing, unless the library runs this variant of `codec`. Throws std::runtime_error.
    std::optional<BatchFigures> measure(const PageFile& file, const std::string& codec,
                                        const std::string& simd, int level, unsigned repetitions);

private:
    Factory factory_;
    zram::Compressor whole_; ///< with all threads and GPUs
};

} // namespace trueno::bench
