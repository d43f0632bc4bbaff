// SPDX-License-Identifier: GPL-2.0-only
// Whom the server talks to: whoever started it, and in the background the system's log. A write
// here can wait, so it is for the main thread alone.
#pragma once

#include <string>

#include "common/unique_fd.hpp"

namespace trueno::ublk {

class Console {
public:
    /// With `background`, returns in a child. The parent exits with success on ready(), and else as
    /// the child does. Locked memory is not inherited, so this comes first. Throws a Failure.
    explicit Console(bool background);

    /// Prints `path`, and in the background lets go of the terminal.
    void ready(const std::string& path);
    void say(const std::string& message) const;

private:
    bool background_;
    UniqueFd parent_{-1};
};

} // namespace trueno::ublk
