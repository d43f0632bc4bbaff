// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace trueno::test {

/// $TRUENO_SEED, to explore or to replay.
inline std::uint64_t seed() {
    const char* text = std::getenv("TRUENO_SEED");
    return text != nullptr ? std::stoull(text) : 1;
}

} // namespace trueno::test
