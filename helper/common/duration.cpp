// SPDX-License-Identifier: GPL-2.0-only
#include "common/duration.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "common/number.hpp"

namespace trueno {
namespace {

using namespace std::chrono_literals;

struct Unit {
    Duration length;
    std::array<std::string_view, 5> names; ///< the first is the one that we write
};

constexpr std::array<Unit, 6> units{{
    {std::chrono::weeks(1), {"w", "wk", "week", "weeks"}},
    {std::chrono::days(1), {"d", "day", "days"}},
    {1h, {"h", "hr", "hrs", "hour", "hours"}},
    {1min, {"min", "m", "mins", "minute", "minutes"}},
    {1s, {"s", "sec", "secs", "second", "seconds"}},
    {1ms, {"ms", "msec", "millisecond", "milliseconds"}},
}};

/// Removes the characters at the front of `text` that are `wanted`, and returns them.
template <typename Predicate>
std::string_view take(std::string_view& text, Predicate wanted) {
    const auto end = std::ranges::find_if_not(
        text, [&](char c) { return wanted(static_cast<unsigned char>(c)); });
    const std::string_view front(text.begin(), end);
    text.remove_prefix(front.size());
    return front;
}

void skip_blanks(std::string_view& text) {
    take(text, [](int c) { return std::isspace(c) != 0; });
}

std::optional<double> take_number(std::string_view& text) {
    return to_number<double>(take(text, [](int c) { return std::isdigit(c) != 0 || c == '.'; }));
}

std::optional<Duration> take_unit(std::string_view& text) {
    std::string name(take(text, [](int c) { return std::isalpha(c) != 0; }));
    if (name.empty() || name == "M")
        return std::nullopt;
    for (char& c : name)
        c = static_cast<char>(std::tolower(c));
    for (const Unit& unit : units)
        if (std::ranges::count(unit.names, name) != 0)
            return unit.length;
    return std::nullopt;
}

} // namespace

std::optional<Duration> parse_duration(std::string_view text) {
    std::chrono::duration<double, std::milli> sum{};
    skip_blanks(text);
    for (bool first = true; first || !text.empty(); first = false) {
        const auto number = take_number(text);
        skip_blanks(text);
        // Only a lone number may lack a unit: "1h30" could mean minutes or seconds.
        const auto unit = first && text.empty() ? std::optional<Duration>(1s) : take_unit(text);
        skip_blanks(text);
        if (!number || !unit)
            return std::nullopt;
        sum += *number * *unit;
        if (sum > max_duration)
            return std::nullopt;
    }
    return std::chrono::round<Duration>(sum);
}

std::string describe(Duration duration) {
    std::string text;
    for (const Unit& unit : units) {
        if (duration >= unit.length)
            text.append(std::to_string(duration / unit.length)).append(unit.names.front());
        duration %= unit.length;
    }
    return text.empty() ? "0s" : text;
}

} // namespace trueno
