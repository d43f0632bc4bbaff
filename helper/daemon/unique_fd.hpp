// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <unistd.h>

namespace trueno {

/// Owns a file descriptor, or nothing if given a negative one.
class UniqueFd {
public:
    explicit UniqueFd(int fd) : fd_(fd) {}
    UniqueFd(const UniqueFd&) = delete;
    UniqueFd& operator=(const UniqueFd&) = delete;
    ~UniqueFd() {
        if (fd_ >= 0)
            ::close(fd_);
    }

    [[nodiscard]] int get() const { return fd_; }

private:
    int fd_;
};

} // namespace trueno
