// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/errno_error.hpp"

namespace trueno {

/// The limit alone would not stop a dump to a pipe, nor a debugger of the same user.
inline void forbid_core_dumps() {
    const rlimit none{0, 0};
    if (::setrlimit(RLIMIT_CORE, &none) < 0 || ::prctl(PR_SET_DUMPABLE, 0UL, 0UL, 0UL, 0UL) < 0)
        throw_errno("cannot turn core dumps off");
}

} // namespace trueno
