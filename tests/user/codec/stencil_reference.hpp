// SPDX-License-Identifier: GPL-2.0-only
// The stencil format as Documentation/codecs.md gives it, sharing nothing with kmod/codec.
#pragma once

#include <bit>

#include "harness.hpp"

namespace trueno::test::stencil {

inline constexpr std::array<std::uint8_t, 16> masks{0x00, 0x01, 0x02, 0x10, 0x03, 0x11, 0x30, 0x07,
                                                    0x0f, 0x33, 0x55, 0x1f, 0xf1, 0x3f, 0x7f, 0xff};
inline constexpr std::size_t rows = 128;
inline constexpr std::size_t plan_bytes = 384;
inline constexpr std::size_t plan_at = 49;

using Plan = std::array<std::uint8_t, plan_bytes>;

inline std::uint8_t word_mask(const Plan& plan, std::size_t word) {
    return masks[plan[rows + word / 2] >> (word % 2 * 4) & 15];
}

inline std::optional<Page> decode(View block) {
    Page page{};
    if (block.size() == 1 + page_bytes && block[0] == 1) {
        std::memcpy(page.data(), &block[1], page_bytes);
        return page;
    }
    if (block.size() < plan_at || block[0] != 0)
        return std::nullopt;

    std::size_t taken = plan_at;
    const auto take = [&] { return ++taken <= block.size() ? block[taken - 1] : std::uint8_t{0}; };
    Plan plan{};
    for (std::size_t at = 0; at < plan_bytes; ++at)
        if ((block[1 + at / 8] >> (at % 8) & 1) != 0)
            plan[at] = take();

    std::size_t reference = 0;
    for (std::size_t row = 0; row < rows; ++row) {
        reference ^= plan[row];
        const std::size_t distance = 8 * (reference + 3);
        if (reference != 0 && distance <= 32 * row)
            std::memcpy(&page[32 * row], &page[32 * row - distance], 32);
        for (std::size_t word = 4 * row; word < 4 * row + 4; ++word)
            for (unsigned mask = word_mask(plan, word); mask != 0; mask &= mask - 1)
                page[8 * word + std::countr_zero(mask)] = take();
    }
    return taken == block.size() ? std::optional(page) : std::nullopt;
}

/// Any valid packed block, including those that no compressor would write.
inline Bytes random_block(Random& random) {
    const auto density = random() % 9;
    Bytes block(plan_at);
    Plan plan{};
    for (std::size_t at = 0; at < plan_bytes; ++at)
        if (random() % 8 < density) {
            block[1 + at / 8] |= 1U << (at % 8);
            plan[at] = static_cast<std::uint8_t>(random());
            block.push_back(plan[at]);
        }

    std::size_t literals = 0;
    for (std::size_t word = 0; word < 4 * rows; ++word)
        literals += std::popcount(word_mask(plan, word));
    block.resize(block.size() + literals);
    fill_random(std::span(block).last(literals), random());
    return block;
}

} // namespace trueno::test::stencil
