// SPDX-License-Identifier: GPL-2.0-only
#include "batch/cuda_self_test.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "batch/cpu_codec.hpp"

namespace trueno::cuda {
namespace {

/// Each page repeats its first `period` random bytes, but for a new one every `change` bytes.
struct Sample {
    std::size_t period;
    std::size_t change;
};

// Long overlapping matches, many short sequences, long literals, and a page that cannot fit.
constexpr std::array<Sample, 4> samples{{{3, 1500}, {56, 13}, {1000, 301}, {page_size, 1}}};

std::vector<std::uint8_t> sample_pages() {
    std::mt19937 random;
    std::vector<std::uint8_t> pages;
    for (const Sample& sample : samples) {
        for (std::size_t i = 0; i < page_size; ++i) {
            const bool fresh = i < sample.period || i % sample.change == 0;
            const std::uint8_t byte = fresh ? random() : pages[pages.size() - sample.period];
            pages.push_back(byte);
        }
    }
    return pages;
}

} // namespace

void self_test(Lane& lane) {
    const std::vector<std::uint8_t> pages = sample_pages();
    std::vector<std::uint8_t> data(pages.size());
    std::array<Extent, samples.size()> extents{};
    lane.compress({.pages = pages, .extents = extents, .data = data}, true);

    std::array<std::uint8_t, page_size> decoded{};
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const auto [offset, length] = extents[i];
        const bool right =
            samples[i].period == page_size
                ? length == 0
                : best_variant(tz_lz4).decompress(&data[offset], length, decoded.data()) &&
                      std::equal(decoded.begin(), decoded.end(), &pages[i * page_size]);
        if (!right)
            throw WrongResult("the CPU disagrees about page " + std::to_string(i));
    }
}

} // namespace trueno::cuda
