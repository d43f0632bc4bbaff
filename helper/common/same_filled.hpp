// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace trueno {

/// The word that fills `page`, if one does. Such a page takes no memory on a device.
inline std::optional<std::uint64_t> repeated_word(std::span<const std::uint8_t> page) {
    std::uint64_t word = 0;
    if (std::memcmp(page.data(), &page[sizeof(word)], page.size() - sizeof(word)) != 0)
        return std::nullopt;
    std::memcpy(&word, page.data(), sizeof(word));
    return word;
}

} // namespace trueno
