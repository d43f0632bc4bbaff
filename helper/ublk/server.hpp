// SPDX-License-Identifier: GPL-2.0-only
// The whole life of `trueno-zram ublk`.
#pragma once

#include <functional>

#include "ublk/store.hpp"

namespace trueno::ublk {

inline constexpr unsigned max_queues = 4096;
inline constexpr unsigned max_number = (1U << 20) - 1;

struct ServerOptions {
    StoreSettings store;
    std::string algorithm; ///< for the status
    std::optional<unsigned> number;
    unsigned queues = 0;   ///< 0 is one for each CPU
    std::vector<int> gpus; ///< for Backend::gpu; none stands for all
    bool background = false;
    /// Called with the disk's name once it works. If it throws, the device is deleted.
    std::function<void(const std::string&)> prepare;
};

/// Serves the device until it is stopped, and prints its path once it is ready. This takes over the
/// process, which must have one thread; with `background`, the caller's exits at that point and a
/// child returns. Throws a Failure, but only before the device is ready.
void serve(const ServerOptions& options);

} // namespace trueno::ublk
