// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cerrno>
#include <system_error>

namespace trueno {

[[noreturn]] inline void throw_errno(const char* what) {
    throw std::system_error(errno, std::generic_category(), what);
}

} // namespace trueno
