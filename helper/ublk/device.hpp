// SPDX-License-Identifier: GPL-2.0-only
// A store as /dev/ublkbN: the kernel's device, and a thread for each of its queues.
#pragma once

#include <deque>

#include "ublk/queue.hpp"

namespace trueno::ublk {

class Device {
public:
    /// Adds the device, with no disk yet. The kernel may give it fewer `queues`. Throws.
    Device(Control& control, std::optional<unsigned> number, unsigned queues, Store& store);
    /// Deletes it, whoever is using it.
    ~Device();

    [[nodiscard]] unsigned number() const { return info_.dev_id; }
    [[nodiscard]] unsigned queues() const { return info_.nr_hw_queues; }
    [[nodiscard]] std::uint64_t token() const { return info_.ublksrv_flags; }

    /// Starts the queues and adds the disk. Throws.
    void start();

    /// An eventfd that is readable once a queue has ended.
    [[nodiscard]] int ended() const { return ended_.get(); }
    /// The errno of a queue that ended without the disk's having been stopped, or 0.
    [[nodiscard]] int error() const { return error_; }

private:
    void start_queue(std::uint16_t id);

    Control& control_;
    Store& store_;
    UniqueFd ended_;
    std::atomic<int> error_ = 0;
    const ublksrv_ctrl_dev_info info_;
    UniqueFd channel_{-1};
    std::deque<Queue> queues_;
    std::vector<std::thread> threads_;
};

} // namespace trueno::ublk
