// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>

namespace trueno {

/// `text` with a question mark for each byte that is not printable ASCII.
inline std::string printable(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        if (c < ' ' || c > '~')
            c = '?';
    return result;
}

} // namespace trueno
