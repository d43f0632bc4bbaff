// SPDX-License-Identifier: GPL-2.0-only
// The scripts in system/completion ask the program, so they know every subcommand and flag.
#pragma once

#include "cli/arguments.hpp"

namespace trueno::cli {

/// `words` follow the program's name, and the last is the one being typed. The answer's first line
/// is "files" or "folders" for the shell to complete those, or else "words". After that, each line
/// has a word that would do, and perhaps a tab and what it means.
std::string complete(const CLI::App& app, const std::vector<std::string>& words);

} // namespace trueno::cli
