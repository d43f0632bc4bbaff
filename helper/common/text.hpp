// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trueno {

/// `bytes` as UTF-8 that is safe on a terminal: U+FFFD for what is invalid or a control character.
std::string displayable(std::string_view bytes);

/// The length of the first character of `bytes`, which is not empty; 0 if that would be replaced.
std::size_t displayable_length(std::string_view bytes);

std::string_view trimmed(std::string_view text);

/// The pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators = " \t\n");

std::string joined(const std::vector<std::string>& pieces, std::string_view separator);

/// In ASCII's lower case.
std::string lowered(std::string_view text);

} // namespace trueno
