// SPDX-License-Identifier: GPL-2.0-only
// Pages, alone and in runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace trueno::test {

inline constexpr std::size_t page_bytes = 4096;

using Page = std::array<std::uint8_t, page_bytes>;

inline std::size_t page_count(std::span<const std::uint8_t> pages) {
    return pages.size() / page_bytes;
}

inline std::span<const std::uint8_t> page_at(std::span<const std::uint8_t> pages,
                                             std::size_t index) {
    return pages.subspan(index * page_bytes, page_bytes);
}

} // namespace trueno::test
