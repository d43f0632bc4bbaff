// SPDX-License-Identifier: GPL-2.0-only
// An io_uring that carries the ublk driver's commands.
#pragma once

#include <liburing.h>

#include <cstdint>
#include <span>

namespace trueno::ublk {

class Uring {
public:
    /// `flags` are IORING_SETUP_*. Throws a Failure.
    Uring(unsigned entries, unsigned flags);
    Uring(const Uring&) = delete;
    Uring& operator=(const Uring&) = delete;
    ~Uring() { io_uring_queue_exit(&ring_); }

    io_uring* get() { return &ring_; }

    /// Queues a command for the next submission. The ring must have room.
    void prepare(int fd, std::uint32_t opcode, std::span<const std::byte> payload,
                 std::uint64_t cookie);

private:
    io_uring ring_{};
};

} // namespace trueno::ublk
