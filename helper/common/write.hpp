// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "common/unique_fd.hpp"

namespace trueno {

/// Writes all of `text`, however long that takes. Returns 0 or the errno.
inline int write_all(int fd, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = ::write(fd, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            pollfd room{.fd = fd, .events = POLLOUT, .revents = 0};
            ::poll(&room, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/// One write to a file of /sys or /proc, which a signal may cut short. Returns 0 or the errno.
inline int write_setting(const std::string& path, std::string_view text) {
    const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.get() < 0 || ::write(file.get(), text.data(), text.size()) < 0 ? errno : 0;
}

} // namespace trueno
