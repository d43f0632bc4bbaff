// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/removal.hpp"

#include <fcntl.h>

#include <thread>

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/openers.hpp"
#include "common/root.hpp"
#include "ublk/control.hpp"
#include "ublk/status.hpp"

namespace trueno::ublk {
namespace {

/// Wiping a large pool takes a while.
constexpr std::chrono::minutes server_patience{5};

/// Those who have the disk open without claiming it, of whom the kernel shows no count.
std::string describe_users(const std::string& name) {
    const Root root;
    for (const std::string& other : root.list("/sys/block"))
        if (root.text("/sys/block/" + other + "/loop/backing_file") == "/dev/" + name)
            return other;
    return describe_openers(name);
}

} // namespace

void stop_unless_used(Control& control, unsigned number) {
    const std::string name = fmt::format("ublkb{}", number);
    const std::string disk = disk_path(number);
    std::string users;
    if (try_until_closed(name, [&] { return (users = describe_users(name)).empty() ? 0 : EBUSY; }))
        throw Failure(Exit::busy, disk + " is open in " + users, "close it there first");

    // While this is held, nothing can mount the disk or swap on it.
    const UniqueFd claim(::open(disk.c_str(), O_RDONLY | O_EXCL | O_CLOEXEC));
    const int error = claim.get() < 0 ? errno : 0;
    if (error == EBUSY)
        throw Failure(Exit::busy, disk + " is in use", "swapoff or unmount it first");
    if (error != 0 && Root().exists("/sys/block/" + name))
        throw errno_failure(error, "cannot tell whether " + disk + " is in use");
    control.stop(number);
}

void remove_device(unsigned number) {
    const auto status = read_status(number);
    if (!status)
        throw Failure(Exit::not_found, disk_path(number) + " is not a device of trueno-zram's",
                      "'trueno-zram list' shows those");
    const auto is_left = [&](bool alive) {
        const auto now = read_status(number);
        return now && now->token == status->token && now->alive == alive;
    };

    // Unloading the driver takes a killed server's device along.
    if (status->alive || Root().exists(fmt::format("/sys/class/ublk-char/ublkc{}", number))) {
        Control control;
        if (control.token_of(number) == status->token)
            stop_unless_used(control, number);
        const auto deadline = std::chrono::steady_clock::now() + server_patience;
        while (is_left(true) && std::chrono::steady_clock::now() < deadline)
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        if (is_left(true))
            throw Failure(Exit::failure,
                          fmt::format("{} is gone, but its server goes on", disk_path(number)),
                          fmt::format("kill process {}, and run this again", status->pid));
        if (is_left(false) && control.token_of(number) == status->token) {
            // First, since a new server may take the number as soon as it is free.
            forget_status(number);
            control.remove(number);
        }
    }
    if (is_left(false))
        forget_status(number);
}

} // namespace trueno::ublk
