// SPDX-License-Identifier: GPL-2.0-only
// Numbers in text, with no blanks, plus sign or prefix. They are decimal unless a base is given.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace trueno {

/// Returns whether all of `text` is one number that fits in `number`.
template <typename Number, typename... Base>
bool read_whole(std::string_view text, Number& number, Base... base) {
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, base...);
    return error == std::errc{} && rest == text.end();
}

/// That number, or nothing.
template <typename Number = std::uint64_t, typename... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
    Number number{};
    return read_whole(text, number, base...) ? std::optional(number) : std::nullopt;
}

} // namespace trueno
