// SPDX-License-Identifier: GPL-2.0-only
#include "bench/bench.hpp"

#include <fstream>
#include <ostream>

#include <fmt/core.h>

#include "bench/report.hpp"
#include "common/text.hpp"

namespace trueno::bench {
namespace {

/// With fewer, a branch predictor can remember some of one pass in the next.
constexpr std::size_t enough_pages = 256;

std::string cpu_name() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (const auto colon = line.find(": ");
            line.starts_with("model name") && colon != std::string::npos)
            return line.substr(colon + 2);
    return "unknown";
}

std::vector<BatchFigures> measure_batches(BatchBench& batches, const PageFile& file,
                                          const Contenders& contenders, const Method& method) {
    std::vector<BatchFigures> all;
    for (const auto& contender : contenders) {
        const Identity& who = contender->identity();
        if (auto figures =
                batches.measure(file, who.codec, who.simd, who.level, method.repetitions))
            all.push_back(std::move(*figures));
    }
    return all;
}

} // namespace

void run(const BenchOptions& options, std::ostream& out, std::ostream& err) {
    const Contenders contenders = choose_contenders(options.choice);
    const std::vector<PageFile> files = read_page_files(options.files, options.pages);

    Report report{cpu_name(), options.method, timer_overhead_ns(), {}};
    std::optional<BatchBench> batches;
    if (options.batches)
        report.gpus = batches.emplace(options.library).describe_gpus();

    for (const PageFile& file : files) {
        const std::string name = displayable(file.name);
        if (options.json && file.same_filled != 0)
            err << fmt::format("trueno-zram: {}: same-filled pages left out: {}\n", name,
                               file.same_filled);
        if (file.pages.size() < enough_pages &&
            (options.method.repetitions > 1 || options.method.cold))
            err << fmt::format("trueno-zram: {}: the CPU can learn fewer than {} pages by heart, "
                               "so these times may be too low\n",
                               name, enough_pages);
        report.files.push_back({file.name, file.pages.size(), file.same_filled,
                                measure(file, contenders, options.method, report.timer_ns)});
        if (batches)
            report.files.back().batches =
                measure_batches(*batches, file, contenders, options.method);
    }
    out << (options.json ? as_json(report) : as_text(report));
}

} // namespace trueno::bench
