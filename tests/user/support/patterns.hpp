// SPDX-License-Identifier: GPL-2.0-only
// Synthetic pages that reach the corners of a codec. The same seed gives the same bytes anywhere.
// They say nothing about size or speed: measure those on the corpus.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/page.hpp"

namespace trueno::test {

struct Pattern {
    std::string name; ///< enough to build the page again, seed included
    Page page;
};

void fill_random(std::span<std::uint8_t> bytes, std::uint64_t seed);

/// Incompressible.
Page random_page(std::uint64_t seed);

/// Random, but for the `length` bytes at `start`, which repeat those `offset` earlier. The bytes
/// on either side of the repeat do not extend it. Throws std::invalid_argument if it does not fit.
Page match_page(std::size_t start, std::size_t offset, std::size_t length, std::uint64_t seed);

/// A run of one byte, then 0 to 4096 random ones: LZ4 gives nearly every length that it can.
std::vector<Pattern> length_patterns(std::uint64_t seed);

/// Literal runs and matches around each length at which LZ4 needs one more length byte.
std::vector<Pattern> run_patterns(std::uint64_t seed);

/// Every offset up to two of the widest vectors, with matches that do and do not overlap.
std::vector<Pattern> offset_patterns(std::uint64_t seed);

/// Matches that start or end at each of the page's last bytes, and that refer to its first.
std::vector<Pattern> end_patterns(std::uint64_t seed);

/// `count` pages of noise from alphabets of all sizes, and of random literals and matches.
std::vector<Pattern> random_patterns(std::uint64_t seed, std::size_t count);

/// All of the above: several thousand pages.
std::vector<Pattern> all_patterns(std::uint64_t seed);

/// `count` pages in one run, drawn from each family in turn: for consumers too slow for them all.
std::vector<std::uint8_t> sample_patterns(std::uint64_t seed, std::size_t count);

} // namespace trueno::test
