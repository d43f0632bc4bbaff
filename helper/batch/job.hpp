// SPDX-License-Identifier: GPL-2.0-only
// What every engine asks of a job.
#pragma once

#include "batch/engine.hpp"

namespace trueno {

/// Returns the number of pages. Throws std::invalid_argument if `job` breaks a rule of Job, or
/// asks for a codec whose bit is not in `codecs`.
std::size_t check_job(const Job& job, std::uint64_t codecs);

} // namespace trueno
