// SPDX-License-Identifier: GPL-2.0-only
#include "admin/control.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>

#include "common/failure.hpp"
#include "common/text.hpp"
#include "devices/uses.hpp"

namespace trueno::admin {
namespace {

using namespace std::chrono_literals;

constexpr const char* hot_add = "/sys/class/zram-control/hot_add";
constexpr const char* hot_remove = "/sys/class/zram-control/hot_remove";

/// For an opener that may be anybody, and for one that is udev.
constexpr auto short_patience = 2s;
constexpr auto long_patience = 30s;

int write_file(const std::string& path, const std::string& value) {
    const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file.get() < 0 || ::write(file.get(), value.data(), value.size()) < 0 ? errno : 0;
}

struct Opener {
    std::string pid;
    std::string command;
};

std::vector<Opener> find_openers(const std::string& name) {
    const Root root;
    const auto number = root.text("/sys/block/" + name + "/dev");
    const auto is_device = [&](const std::string& link) {
        // Only what is in /dev: the status of a file on a dead server would never come.
        std::array<char, 5> start{};
        return ::readlink(link.c_str(), start.data(), start.size()) > 0 &&
               std::string_view(start.data(), start.size()) == "/dev/" &&
               devices::block_device_number(link) == number;
    };
    std::vector<Opener> openers;
    for (const std::string& pid : root.list("/proc")) {
        const std::string folder = "/proc/" + pid + "/fd/";
        if (to_number(pid) && std::ranges::any_of(root.list(folder), [&](const std::string& fd) {
                return is_device(folder + fd);
            }))
            openers.push_back({pid, root.text("/proc/" + pid + "/comm").value_or("")});
    }
    return openers;
}

bool only_udev_has(const std::string& name) {
    const auto openers = find_openers(name);
    return !openers.empty() && std::ranges::all_of(openers, [](const Opener& opener) {
        return opener.command.find("udev") != std::string::npos;
    });
}

int write_when_closed(const std::string& name, const std::string& path, const std::string& value) {
    const auto start = std::chrono::steady_clock::now();
    for (;; std::this_thread::sleep_for(50ms)) {
        // Look first, or udev could close the device between the write and the look.
        const auto waited = std::chrono::steady_clock::now() - start;
        const bool last =
            waited > long_patience || (waited > short_patience && !only_udev_has(name));
        if (const int error = write_file(path, value); error != EBUSY || last)
            return error;
    }
}

} // namespace

void require_live(const Root& root) {
    if (!root.live())
        throw Failure(Exit::usage, "nothing can be changed under --sysroot");
}

// Only root can open this file, and so nobody else can keep us waiting.
Control::Control() : lock_(::open(hot_remove, O_WRONLY | O_CLOEXEC)) {
    if (lock_.get() < 0 || ::flock(lock_.get(), LOCK_EX) != 0) {
        const int error = errno;
        throw errno_failure(error, "cannot change zram devices",
                            error == EROFS ? "run this outside the container" : "");
    }
}

int Control::set(const std::string& name, const char* file, const std::string& value) const {
    return write_file("/sys/block/" + name + "/" + file, value);
}

std::string Control::add() const {
    const UniqueFd file(::open(hot_add, O_RDONLY | O_CLOEXEC));
    std::array<char, 16> number{};
    if (file.get() < 0 || ::read(file.get(), number.data(), number.size() - 1) < 0)
        throw errno_failure(errno, "cannot add a zram device");
    return "zram" + std::string(trimmed(number.data()));
}

int Control::reset(const std::string& name) const {
    return write_when_closed(name, "/sys/block/" + name + "/reset", "1");
}

int Control::remove(const std::string& name) const {
    return write_when_closed(name, hot_remove, name.substr(std::string_view("zram").size()));
}

std::string describe_openers(const std::string& name) {
    std::vector<std::string> names;
    for (const Opener& opener : find_openers(name))
        names.push_back(opener.command + " (pid " + opener.pid + ")");
    return joined(names, ", ");
}

} // namespace trueno::admin
