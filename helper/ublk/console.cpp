// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/console.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <syslog.h>

#include <array>
#include <csignal>

#include "common/failure.hpp"
#include "common/text.hpp"
#include "common/write.hpp"

namespace trueno::ublk {
namespace {

[[noreturn]] void await_child(pid_t child, int pipe) {
    if (char mark = 0; ::read(pipe, &mark, 1) == 1)
        ::_exit(static_cast<int>(Exit::ok));
    int status = 0;
    const bool exited = ::waitpid(child, &status, 0) == child && WIFEXITED(status);
    if (!exited)
        write_all(STDERR_FILENO, "trueno-zram: the server was killed as it started\n");
    ::_exit(exited ? WEXITSTATUS(status) : static_cast<int>(Exit::failure));
}

/// Out of the way of a standard descriptor that the caller has closed.
UniqueFd above_standard(int fd) {
    const UniqueFd original(fd);
    return UniqueFd(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

} // namespace

Console::Console(bool background) : background_(background) {
    if (!background)
        return;
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) < 0)
        throw errno_failure(errno, "cannot make a pipe");
    const UniqueFd from_child = above_standard(ends[0]);
    parent_ = above_standard(ends[1]);
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = ::fork();
    if (child < 0)
        throw errno_failure(errno, "cannot go into the background");
    if (child != 0) {
        parent_ = UniqueFd(-1);
        await_child(child, from_child.get());
    }
}

void Console::ready(const std::string& path) {
    // The device may be swap by now, so nothing here is a reason to end it.
    write_all(STDOUT_FILENO, path + "\n");
    if (!background_)
        return;
    ::setsid();
    [[maybe_unused]] const int moved = ::chdir("/");
    const UniqueFd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
        ::dup2(null.get(), fd);
    ::openlog("trueno-zram", LOG_PID, LOG_DAEMON);
    write_all(parent_.get(), "\n");
    parent_ = UniqueFd(-1);
}

void Console::say(const std::string& message) const {
    if (background_)
        ::syslog(LOG_WARNING, "%s", displayable(message).c_str());
    else
        write_all(STDERR_FILENO, "trueno-zram: " + displayable(message) + "\n");
}

} // namespace trueno::ublk
