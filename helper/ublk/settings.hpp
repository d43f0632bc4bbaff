// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "ublk/store.hpp"

namespace trueno::ublk {

inline constexpr const char* default_algorithm = "adaptive:backend=async:batch=256";

/// From what a user gave. The disk is rounded up to whole pages, and the pool down. `algorithm`
/// means what it does to the module. Throws a Failure for what a store cannot do.
StoreSettings settings_for(std::uint64_t disk_bytes, std::uint64_t pool_bytes,
                           const std::string& algorithm);

} // namespace trueno::ublk
