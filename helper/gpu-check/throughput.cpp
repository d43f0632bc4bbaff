// SPDX-License-Identifier: GPL-2.0-only
#include "gpu-check/throughput.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace trueno::gpu_check {
namespace {

constexpr Seconds time_per_figure{0.2};
constexpr std::size_t most_link_pages = 16384;
constexpr std::size_t most_cpu_pages = 4096;

/// In bytes of pages per second. All but `kernel` are from host memory to host memory.
struct Row {
    KernelRates kernel;
    double compress;
    double two_callers;
    double verified;
    double unregistered;
    double decompress;
};

class Bench {
public:
    Bench(const cuda::Device& device, const Engines& engines, View pool, std::size_t largest)
        : device_(device), engines_(engines), pool_(pool), largest_(largest),
          emulated_(engines.unverified->emulated()),
          time_(emulated_ ? Seconds(0) : time_per_figure),
          link_(link_rates(device, std::min(largest, most_link_pages) * page_size, time_)),
          first_(largest), second_(largest), unregistered_(largest) {}

    void print() {
        if (emulated_)
            fmt::print("\nThis device is emulated, so its speed would mean nothing: no figures.\n");
        fmt::print("\nPCIe, pinned memory, GB/s: {} up, {} down, {} each way with both at once\n",
                   giga(link_.upload), giga(link_.download), giga(link_.both));
        for (Workspace* workspace : {&first_, &second_}) {
            if (const auto refusal = workspace->register_with(*engines_.unverified);
                !refusal.empty())
                fmt::print("Every column copies through pinned memory: {}\n", refusal);
        }
        for (const kernels::Codec& codec : kernels::codecs)
            print_codec(codec);
    }

private:
    [[nodiscard]] std::string figure(double value, int decimals) const {
        const std::string text = fmt::format("{:.{}f}", value, decimals);
        return emulated_ ? "-" : text;
    }
    [[nodiscard]] std::string giga(double rate) const { return figure(rate / 1e9, 2); }
    [[nodiscard]] std::string milli(Seconds time) const { return figure(time.count() * 1e3, 2); }
    [[nodiscard]] std::string percent(double share) const { return figure(share * 100, 0); }

    double compress_rate(Engine& engine, const Job& job) const {
        return rate_of([&] { engine.compress(job); }, job.pages.size(), time_);
    }

    Row measure(trueno_codec codec, std::size_t count) {
        for (Workspace* workspace : {&first_, &second_, &unregistered_})
            workspace->fill(pool_, count);
        Engine& engine = *engines_.unverified;
        const std::size_t bytes = count * page_size;
        const std::array<std::function<void()>, 2> callers{
            [&] { engine.compress(first_.job(codec)); },
            [&] { engine.compress(second_.job(codec)); }};
        return {.kernel = kernel_rates(device_, codec, first_.pages(), time_),
                .compress = compress_rate(engine, first_.job(codec)),
                .two_callers = rate_of(callers, bytes, time_),
                .verified = compress_rate(*engines_.verified, first_.job(codec)),
                .unregistered = compress_rate(engine, unregistered_.job(codec)),
                .decompress =
                    rate_of([&] { engine.decompress(first_.decode_job(codec)); }, bytes, time_)};
    }

    void print_codec(const kernels::Codec& codec) {
        const auto cpu = make_cpu_engine({.threads = 1});
        unregistered_.fill(pool_, std::min(largest_, most_cpu_pages));
        fmt::print("\n{}, GB/s of pages; {} compresses {} on one thread\n", codec.name, cpu->name(),
                   giga(compress_rate(*cpu, unregistered_.job(id_of(codec)))));

        constexpr auto columns = "{:>7} {:>9} {:>10} {:>11} {:>11} {:>9} {:>12} {:>10}\n";
        fmt::print("{:9}{:23}{}\n", "", "kernel alone", "host to host");
        fmt::print(columns, "pages", "compress", "decompress", "compress", "two callers",
                   "verified", "unregistered", "decompress");
        for (std::size_t step = 16;; step *= 4) {
            const std::size_t count = std::min(step, largest_);
            const Row row = measure(id_of(codec), count);
            fmt::print(columns, count, giga(row.kernel.compress), giga(row.kernel.decompress),
                       giga(row.compress), giga(row.two_callers), giga(row.verified),
                       giga(row.unregistered), giga(row.decompress));
            if (count == largest_)
                return print_pipeline(id_of(codec), row);
        }
    }

    /// `row` is that of the batch in first_. Events also count the time that a kernel shares the
    /// GPU with the next one, so the overlap is worked out from rates that were measured alone.
    void print_pipeline(trueno_codec codec, const Row& row) {
        const Timings events = engines_.unverified->compress(first_.job(codec));
        const auto bytes = static_cast<double>(first_.pages().size());
        double compressed = 0;
        for (std::size_t i = 0; i < largest_; ++i)
            compressed += static_cast<double>(first_.block(i).size());
        const std::array alone{Seconds(bytes / link_.upload), Seconds(bytes / row.kernel.compress),
                               Seconds(compressed / link_.download)};
        const Seconds elapsed(bytes / row.compress);

        fmt::print(
            "  {} pages take {} ms; upload, kernel and download alone take {} + {} + {}, and "
            "by the engine's events {} + {} + {}\n",
            largest_, milli(elapsed), milli(alone[0]), milli(alone[1]), milli(alone[2]),
            milli(events.upload), milli(events.kernel), milli(events.download));
        fmt::print(
            "  overlap: {} %; share of the PCIe rate: {} % compressing, {} % decompressing\n",
            percent(overlap(alone, elapsed)), percent(row.compress / link_.upload),
            percent(row.decompress / link_.download));
    }

    const cuda::Device& device_;
    const Engines& engines_;
    View pool_;
    std::size_t largest_;
    bool emulated_;
    Seconds time_;
    LinkRates link_;
    Workspace first_;
    Workspace second_; ///< for the second of two callers
    Workspace unregistered_;
};

} // namespace

void print_throughput(const cuda::Device& device, const Engines& engines, View pool,
                      std::size_t largest) {
    Bench(device, engines, pool, largest).print();
}

double overlap(const std::array<Seconds, 3>& stages, Seconds elapsed) {
    const Seconds sum = stages[0] + stages[1] + stages[2];
    return (sum - elapsed) / (sum - std::ranges::max(stages));
}

} // namespace trueno::gpu_check
