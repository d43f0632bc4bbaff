// SPDX-License-Identifier: GPL-2.0-only
#include "common/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace trueno {
namespace {

struct Character {
    std::size_t bytes;
    bool safe;
};

Character first_character(std::string_view text) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
    if (length == 0)
        return {1, byte(0) >= ' ' && byte(0) != 0x7f};
    if (length == 1 || length > 4)
        return {1, false};
    char32_t code = byte(0) & (0x7fU >> length);
    for (std::size_t at = 1; at < length; ++at) {
        if (at == text.size() || byte(at) >> 6 != 2)
            return {at, false};
        code = code << 6 | (byte(at) & 0x3fU);
    }
    // Anything less is a longer spelling than needed, or one of the controls U+0080 to U+009F.
    constexpr std::array<char32_t, 3> least{0xa0, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return {length, code >= least[length - 2] && code <= 0x10ffff && !surrogate};
}

} // namespace

std::string displayable(std::string_view bytes) {
    std::string text;
    while (!bytes.empty()) {
        const Character next = first_character(bytes);
        text += next.safe ? bytes.substr(0, next.bytes) : "\uFFFD";
        bytes.remove_prefix(next.bytes);
    }
    return text;
}

std::size_t displayable_length(std::string_view bytes) {
    const Character first = first_character(bytes);
    return first.safe ? first.bytes : 0;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
    std::vector<std::string> pieces;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        if (end != start)
            pieces.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string joined(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string text;
    for (const std::string& piece : pieces)
        text.append(&piece == pieces.data() ? "" : separator).append(piece);
    return text;
}

std::string lowered(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

} // namespace trueno
