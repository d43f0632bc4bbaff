// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <charconv>
#include <string_view>

namespace trueno::library {

/// Returns whether all of `text` is one decimal number that fits in `number`.
template <typename Number>
bool read_whole(std::string_view text, Number& number) {
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && rest == text.data() + text.size();
}

} // namespace trueno::library
