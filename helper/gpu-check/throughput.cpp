// SPDX-License-Identifier: GPL-2.0-only
#include "gpu-check/throughput.hpp"

#include <future>

#include <fmt/core.h>

#include "batch/engine.hpp"
#include "gpu-check/bare_kernels.hpp"

namespace trueno::gpu_check {
namespace {

using Clock = std::chrono::steady_clock;

double rate(std::size_t bytes, Clock::time_point since) {
    return static_cast<double>(bytes) / Seconds(Clock::now() - since).count();
}

struct KernelRates {
    double compress;
    double decompress;
};

/// `count` pages spread evenly over `pages`, which repeat if there are too few. No page refers to
/// another, so that flatters no codec.
Bytes make_batch(std::span<const std::uint8_t> pages, std::size_t count) {
    const std::size_t available = pages.size() / page_size;
    Bytes batch;
    batch.reserve(count * page_size);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t index = count <= available ? i * available / count : i % available;
        const auto page = pages.subspan(index * page_size, page_size);
        batch.insert(batch.end(), page.begin(), page.end());
    }
    return batch;
}

/// From GPU memory to GPU memory.
KernelRates kernel_rates(const cuda::Device& device, std::span<const std::uint8_t> batch,
                         Seconds time) {
    const auto bytes = static_cast<std::uint32_t>(batch.size());
    const std::uint32_t count = bytes / page_size;
    device.bind();
    const Mirror pages(bytes);
    const cuda::DeviceBuffer data(bytes);
    const cuda::DeviceBuffer blocks(count * sizeof(kernels::Block));
    const cuda::DeviceBuffer used(sizeof(std::uint32_t));
    const cuda::DeviceBuffer decoded(count * sizeof(std::uint32_t));
    const cuda::Stream stream;
    pages.upload(stream, batch);

    const auto kernel_rate = [&](const auto& launch) {
        // Several launches to a wait, so that waking this thread hardly counts.
        constexpr std::size_t launches = 8;
        launch();
        stream.wait();
        const auto start = Clock::now();
        std::size_t done = 0;
        do {
            for (std::size_t i = 0; i < launches; ++i)
                launch();
            stream.wait();
            done += launches * bytes;
        } while (Clock::now() - start < time);
        return rate(done, start);
    };
    const double compress = kernel_rate([&] {
        stream.wipe(used.address(), sizeof(std::uint32_t));
        device.compress(
            stream, TRUENO_CODEC_LZ4, count,
            {pages.gpu.address(), page_size, data.address(), blocks.address(), used.address()});
    });
    const double decompress = kernel_rate([&] {
        device.decompress(
            stream, TRUENO_CODEC_LZ4, count,
            {data.address(), bytes, blocks.address(), pages.gpu.address(), decoded.address()});
    });
    return {compress, decompress};
}

/// From host memory to host memory, with as many threads as the engine's concurrency.
double engine_rate(Engine& engine, std::span<const std::uint8_t> batch, Seconds time) {
    struct Output {
        std::vector<Extent> extents;
        Bytes data;
    };
    std::vector<Output> outputs(
        engine.concurrency(), {std::vector<Extent>(batch.size() / page_size), Bytes(batch.size())});
    const auto compress = [&](Output& output) {
        engine.compress({.pages = batch, .extents = output.extents, .data = output.data});
    };
    compress(outputs.front());

    // One clock for all threads: adding up rates of their own would overstate it.
    const auto start = Clock::now();
    std::vector<std::future<std::size_t>> threads;
    threads.reserve(outputs.size());
    for (Output& output : outputs) {
        threads.push_back(std::async(std::launch::async, [&] {
            std::size_t done = 0;
            do {
                compress(output);
                done += batch.size();
            } while (Clock::now() - start < time);
            return done;
        }));
    }
    std::size_t done = 0;
    for (auto& thread : threads)
        done += thread.get();
    return rate(done, start);
}

} // namespace

std::string throughput_table(const cuda::Card& card, const cuda::Device& device,
                             std::span<const std::uint8_t> pages, std::size_t largest,
                             Seconds time) {
    const auto unverified = make_cuda_engine({.device = card.ordinal, .verify = false});
    const auto verified = make_cuda_engine({.device = card.ordinal, .verify = true});
    const auto cpu = make_cpu_engine({.threads = 1});
    largest = std::min<std::size_t>(largest, TRUENO_RING_MAX_BATCH_PAGES);

    std::string table =
        fmt::format("Throughput in GB/s of pages; the peer is {} compressing on one thread.\n"
                    "           kernel alone           host to host, {} threads\n"
                    " pages   compress decompress   unverified  verified     peer  verified/peer\n",
                    cpu->name(), verified->concurrency());
    for (std::size_t step = 16;; step *= 4) {
        const std::size_t count = std::min(step, largest);
        const Bytes batch = make_batch(pages, count);
        const KernelRates kernel = kernel_rates(device, batch, time);
        const double without = engine_rate(*unverified, batch, time);
        const double with = engine_rate(*verified, batch, time);
        const double peer = engine_rate(*cpu, batch, time);
        table += fmt::format("{:6} {:10.2f} {:10.2f} {:12.2f} {:9.2f} {:8.2f} {:14.2f}\n", count,
                             kernel.compress / 1e9, kernel.decompress / 1e9, without / 1e9,
                             with / 1e9, peer / 1e9, with / peer);
        if (count == largest)
            return table;
    }
}

} // namespace trueno::gpu_check
