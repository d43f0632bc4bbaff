// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/uring.hpp"

#include <cstring>

#include "common/failure.hpp"

namespace trueno::ublk {

Uring::Uring(unsigned entries, unsigned flags) {
    const int error = -io_uring_queue_init(entries, &ring_, flags | IORING_SETUP_SQE128);
    if (error == ENOSYS || error == EINVAL)
        throw Failure(Exit::unsupported, "this kernel lacks the io_uring that ublk needs",
                      "use Linux 6.1 or later with CONFIG_IO_URING, and no seccomp filter on it");
    if (error == EPERM || error == EACCES)
        throw Failure(Exit::permission, "io_uring is forbidden here",
                      "see the sysctl kernel.io_uring_disabled, and any seccomp filter");
    if (error != 0)
        throw errno_failure(error, "cannot set up an io_uring");
}

void Uring::prepare(int fd, std::uint32_t opcode, std::span<const std::byte> payload,
                    std::uint64_t cookie) {
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    std::memset(entry, 0, 2 * sizeof(*entry));
    entry->opcode = IORING_OP_URING_CMD;
    entry->fd = fd;
    entry->cmd_op = opcode;
    entry->user_data = cookie;
    std::memcpy(reinterpret_cast<std::byte*>(entry) + offsetof(io_uring_sqe, cmd), payload.data(),
                payload.size());
}

} // namespace trueno::ublk
