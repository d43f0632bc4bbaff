// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace trueno {

using Json = nlohmann::ordered_json;

/// With a final newline, and on one line if `indent` is -1. Bytes that are not UTF-8, as a file's
/// name may have, become U+FFFD.
inline std::string json_text(const Json& value, int indent = 2) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

} // namespace trueno
