// SPDX-License-Identifier: GPL-2.0-only
// An engine compresses batches of pages. This is all that its users know of CPUs and GPUs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "trueno_zram_ring.h"

namespace trueno {

inline constexpr std::size_t page_size = TRUENO_RING_PAGE_SIZE;

/// Where a page's compressed form lies in Job::data. A length of 0: it did not fit.
using Extent = trueno_ring_result;

/// One batch. `pages` may change, and the outputs may be wiped, while an engine works on it: the
/// results are then worthless, but that is no failure of the engine.
struct Job {
    trueno_codec codec = TRUENO_CODEC_LZ4;
    int level = 0;                        ///< a hint; 0 is the default
    std::uint32_t max_length = page_size; ///< the longest result worth having, up to page_size
    std::span<const std::uint8_t> pages;  ///< whole pages, possibly none
    std::span<Extent> extents;            ///< out: one per page
    std::span<std::uint8_t> data;         ///< out: at least as long as `pages`
};

/// The engine cannot start here: no driver, no GPU, too old. what() names the cause and the cure.
class EngineUnavailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The engine is broken for the rest of this process. what() names the device and the cause.
class EngineFailure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    Engine(Engine&&) = delete;
    Engine& operator=(Engine&&) = delete;
    virtual ~Engine() = default;

    /// For people: "cpu (avx2)", "cuda (NVIDIA H100)".
    [[nodiscard]] virtual std::string name() const = 0;

    /// Bit N is set if it writes trueno_codec N.
    [[nodiscard]] virtual std::uint64_t codecs() const = 0;

    /// How many threads may be inside compress() without waiting for each other.
    [[nodiscard]] virtual unsigned concurrency() const = 0;

    /// Sleeps until the job is done, whatever its size. Thread-safe, allocates nothing, and keeps
    /// no copy of the pages afterwards. Throws EngineFailure, or std::invalid_argument for a job
    /// that breaks the rules above.
    virtual void compress(const Job& job) = 0;
};

struct CpuOptions {
    unsigned threads = 0; ///< concurrency(); 0 is one per CPU
};

struct CudaOptions {
    int device = 0;     ///< CUDA's ordinal
    bool verify = true; ///< run each batch back through the decompress kernel
    unsigned lanes = 2; ///< concurrency(); at most TRUENO_RING_MAX_BATCHES
    /// Pages per launch, at most TRUENO_RING_MAX_BATCH_PAGES; a longer job takes several. Each
    /// lane holds twice this many in pinned RAM, and as many again on the GPU.
    unsigned chunk_pages = 1024;
};

std::unique_ptr<Engine> make_cpu_engine(const CpuOptions& options);

/// Loads NVIDIA's driver, allocates all that it will need, and launches each kernel once.
/// Throws EngineUnavailable (also in a build without CUDA), EngineFailure, or
/// std::invalid_argument for options out of range.
std::unique_ptr<Engine> make_cuda_engine(const CudaOptions& options);

} // namespace trueno
