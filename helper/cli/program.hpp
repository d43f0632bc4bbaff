// SPDX-License-Identifier: GPL-2.0-only
// trueno-zram, all but main().
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace trueno::cli {

/// Returns the exit status, an Exit of common/failure.hpp.
int run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);

} // namespace trueno::cli
