// SPDX-License-Identifier: GPL-2.0-only
#include "analyze/report.hpp"

#include <unistd.h>

#include <cmath>

#include <fmt/core.h>

#include "common/json.hpp"
#include "common/size.hpp"
#include "common/text.hpp"

namespace trueno::analyze {
namespace {

/// Of the driver's table, for each page.
constexpr std::uint64_t slot_bytes = 16;

/// An outcome, for the whole workload.
struct Estimate {
    std::uint64_t compressed_bytes;
    std::uint64_t memory_bytes; ///< as mem_used_total
    std::uint64_t saved_bytes;  ///< with the table paid for too
    std::optional<double> ratio;
    std::optional<double> compress_ns;
    std::optional<double> decompress_ns;
};

std::uint64_t total_bytes(const Analysis& analysis) {
    return analysis.workload.pages * page_size;
}

Estimate estimate_of(const Analysis& analysis, const Outcome& outcome) {
    const auto scaled = [&](auto bytes) {
        return static_cast<std::uint64_t>(
            std::round(static_cast<double>(bytes) * analysis.scale()));
    };
    const std::uint64_t memory = scaled(outcome.pool_bytes);
    const std::uint64_t room = total_bytes(analysis) - analysis.workload.pages * slot_bytes;
    Estimate estimate{
        scaled(outcome.compressed_bytes), memory, room - std::min(room, memory), {}, {}, {}};
    if (const auto coded = static_cast<double>(analysis.sampled_pages - analysis.same_filled_pages);
        coded != 0) {
        estimate.ratio = static_cast<double>(total_bytes(analysis)) / static_cast<double>(memory);
        estimate.compress_ns = outcome.compress_ns / coded;
        estimate.decompress_ns = outcome.decompress_ns / coded;
    }
    return estimate;
}

/// The default, unless another of ours is clearly smaller and at least about as fast.
const Outcome& best_outcome(const Analysis& analysis) {
    const auto time = [](const Outcome& of) { return of.compress_ns + of.decompress_ns; };
    const Outcome* best = &analysis.outcomes.front();
    for (const Outcome& other : analysis.outcomes) {
        const bool smaller =
            other.pool_bytes < best->pool_bytes * 0.95 && time(other) < time(*best) * 1.5;
        const bool faster =
            other.pool_bytes < best->pool_bytes * 1.02 && time(other) < time(*best) / 1.25;
        if (!other.stock && (smaller || faster))
            best = &other;
    }
    return *best;
}

double percent(std::uint64_t part, std::uint64_t whole) {
    return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string heading(const Analysis& analysis) {
    const Workload& workload = analysis.workload;
    const std::string name = displayable(workload.name);
    const std::string size = format_size(total_bytes(analysis));
    std::string text = workload.pid
                           ? fmt::format("Process {} ({}) has {} of anonymous memory in RAM.\n",
                                         *workload.pid, name, size)
                           : fmt::format("{} holds {}.\n", name, size);
    std::vector<std::string> others;
    for (const auto& [bytes, kind] : {std::pair{workload.swapped_bytes, " swapped out"},
                                      {workload.locked_bytes, " locked"},
                                      {workload.shared_bytes, " of shared memory"}})
        if (bytes != 0)
            others.push_back(format_size(bytes) + kind);
    if (!others.empty())
        text += "Not counted: " + joined(others, ", ") + ".\n";
    text += fmt::format("Sampled {} of {} pages; {:.1f}% are same-filled, and take no memory.\n",
                        analysis.sampled_pages, workload.pages,
                        percent(analysis.same_filled_pages, analysis.sampled_pages));
    if (analysis.missed_pages != 0)
        text += fmt::format("{} more had gone or were out of reach, which may skew the figures.\n",
                            analysis.missed_pages);
    return text;
}

std::string table(const Analysis& analysis) {
    constexpr std::string_view row = "{:<12} {:<17} {:>9} {:>7} {:>5} {:>9} {:>11}\n";
    std::string text =
        fmt::format(row, "DRIVER", "ALGORITHM", "MEMORY", "RATIO", "RAW", "COMPRESS", "DECOMPRESS");
    const auto micros = [](const auto& ns) {
        return fmt::format("{:.1f} us", ns.value_or(0) / 1000);
    };
    for (const Outcome& outcome : analysis.outcomes) {
        const Estimate estimate = estimate_of(analysis, outcome);
        text += fmt::format(
            row, outcome.stock ? "stock zram" : "trueno_zram", outcome.algorithm,
            format_size(estimate.memory_bytes), fmt::format("{:.2f}", estimate.ratio.value_or(0)),
            fmt::format("{:.0f}%", percent(outcome.raw_pages, analysis.sampled_pages)),
            micros(estimate.compress_ns), micros(estimate.decompress_ns));
    }
    return text;
}

std::string conclusion(const Analysis& analysis) {
    const Outcome& best = best_outcome(analysis);
    const Outcome& stock = analysis.stock("lz4");
    const Estimate estimate = estimate_of(analysis, best);
    const double share = percent(estimate.saved_bytes, total_bytes(analysis));
    const Outcome& zstd = analysis.stock("zstd");
    const std::uint64_t saved_by_zstd = estimate_of(analysis, zstd).saved_bytes;
    if (const auto most = std::max(estimate.saved_bytes, saved_by_zstd);
        percent(most, total_bytes(analysis)) < 20)
        return fmt::format(
            "These pages hardly compress: swapping them to RAM would free {} at most.\n"
            "Swap on a disk suits them better.\n",
            format_size(most));
    std::string text =
        fmt::format("Swapping all of it with {} ({}) would free {} ({:.0f}%).\n"
                    "Against stock zram's lz4: {:.2f}x the memory, {:.1f}x the speed out and "
                    "{:.1f}x back in.\n",
                    best.algorithm, analysis.simd, format_size(estimate.saved_bytes), share,
                    best.pool_bytes / stock.pool_bytes, stock.compress_ns / best.compress_ns,
                    stock.decompress_ns / best.decompress_ns);
    if (zstd.pool_bytes < best.pool_bytes * 0.8)
        text += fmt::format("If size matters most, zstd, on either driver, would free {}.\n",
                            format_size(saved_by_zstd));
    if (::sysconf(_SC_PAGESIZE) != page_size)
        text +=
            "That is on a kernel with pages of 4 KiB; on this one, our codecs are not offered.\n";
    return text;
}

} // namespace

std::string as_text(const Analysis& analysis) {
    if (analysis.same_filled_pages == analysis.sampled_pages)
        return heading(analysis) + "Any zram would free nearly all of it, whatever the codec.\n";
    return heading(analysis) + '\n' + table(analysis) + '\n' + conclusion(analysis);
}

std::string as_json(const Analysis& analysis) {
    Json results = Json::array();
    for (const Outcome& outcome : analysis.outcomes) {
        const Estimate estimate = estimate_of(analysis, outcome);
        results.push_back({{"driver", outcome.stock ? "zram" : "trueno_zram"},
                           {"algorithm", outcome.algorithm},
                           {"compressed_bytes", estimate.compressed_bytes},
                           {"used_bytes", estimate.memory_bytes},
                           {"saved_bytes", estimate.saved_bytes},
                           {"ratio", or_null(estimate.ratio)},
                           {"raw_pages", outcome.raw_pages},
                           {"compress_ns", or_null(estimate.compress_ns)},
                           {"decompress_ns", or_null(estimate.decompress_ns)}});
    }
    const Workload& workload = analysis.workload;
    return json_text({{"name", workload.name},
                      {"pid", or_null(workload.pid)},
                      {"data_bytes", total_bytes(analysis)},
                      {"swapped_bytes", workload.swapped_bytes},
                      {"locked_bytes", workload.locked_bytes},
                      {"shared_bytes", workload.shared_bytes},
                      {"sampled_pages", analysis.sampled_pages},
                      {"same_filled_pages", analysis.same_filled_pages},
                      {"missed_pages", analysis.missed_pages},
                      {"simd", analysis.simd},
                      {"best", best_outcome(analysis).algorithm},
                      {"results", results}});
}

} // namespace trueno::analyze
