// SPDX-License-Identifier: GPL-2.0-only
// /dev/ublk-control: makes, starts, stops and deletes the kernel's side of a device.
#pragma once

#include <linux/ublk_cmd.h>
#include <sched.h>

#include <optional>
#include <string>

#include "common/unique_fd.hpp"
#include "ublk/uring.hpp"

namespace trueno::ublk {

inline std::string disk_path(unsigned number) {
    return "/dev/ublkb" + std::to_string(number);
}

/// For one thread. What fails throws a Failure.
class Control {
public:
    Control();

    /// Linux 6.4 gave each command a second opcode, made like an ioctl's, and may be built to know
    /// only that. This gives the one for the running kernel.
    [[nodiscard]] std::uint32_t opcode_for(std::uint32_t encoded) const;

    /// Returns `wanted` as the kernel has settled it. A dev_id of ~0 takes the first that is free.
    ublksrv_ctrl_dev_info add(ublksrv_ctrl_dev_info wanted);
    void set_parameters(unsigned number, ublk_params parameters);
    /// The CPUs whose requests go to `queue`; none if the kernel does not tell.
    cpu_set_t cpus_of(unsigned number, unsigned queue);
    /// Adds the disk, whose queues must be served by then.
    void start(unsigned number);
    /// Removes the disk, whoever is using it, and ends its queues.
    void stop(unsigned number);
    /// Frees the number, or leaves that to the kernel if something still refers to the device.
    void remove(unsigned number);
    /// The ublksrv_flags with which it was added. Nothing if there is no such device.
    std::optional<std::uint64_t> token_of(unsigned number);

private:
    void send(std::uint32_t opcode, const ublksrv_ctrl_cmd& command);
    /// The result of the last command that was sent, or nothing after `patience`.
    std::optional<int> receive(__kernel_timespec* patience);
    int call(std::uint32_t opcode, const ublksrv_ctrl_cmd& command);

    UniqueFd file_;
    Uring ring_{4, 0};
    std::uint64_t serial_ = 0;
    std::uint64_t features_ = 0;
    bool encoded_ = true; ///< whether the kernel tells its features, as it does from Linux 6.5
};

} // namespace trueno::ublk
