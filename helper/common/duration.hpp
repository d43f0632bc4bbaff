// SPDX-License-Identifier: GPL-2.0-only
// Lengths of time, as people write them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace trueno {

using Duration = std::chrono::milliseconds;

inline constexpr Duration max_duration = std::chrono::days(365);

/// "90" (seconds), "10m", "1.5h", "1h 30min", "2 Days". Nothing for any other text, for more than
/// max_duration, or for the unit "M", which is a month to systemd and a minute to others.
std::optional<Duration> parse_duration(std::string_view text);

/// "1h30min", which parse_duration() reads back.
std::string describe(Duration duration);

} // namespace trueno
