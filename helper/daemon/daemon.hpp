// SPDX-License-Identifier: GPL-2.0-only
// The helper's life, from its start to its exit.
#pragma once

#include "daemon/options.hpp"

namespace trueno {

/// Ends the process, with an ExitCode. Throws only before it has a log to explain itself in.
[[noreturn]] void run_daemon(const Options& options);

} // namespace trueno
