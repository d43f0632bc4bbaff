// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/queue.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common/failure.hpp"

namespace trueno::ublk {
namespace {

std::size_t descriptor_bytes(std::size_t tags) {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    return (tags * sizeof(ublksrv_io_desc) + page - 1) / page * page;
}

bool is_passing(int result) {
    return result == -EINTR || result == -EAGAIN || result == -ENOMEM || result == -EBUSY;
}

} // namespace

Queue::Queue(const Control& control, int channel, std::uint16_t id, Store& store)
    : channel_(channel), id_(id),
      fetch_opcode_(control.opcode_for(_IOWR('u', UBLK_IO_FETCH_REQ, ublksrv_io_cmd))),
      commit_opcode_(control.opcode_for(_IOWR('u', UBLK_IO_COMMIT_AND_FETCH_REQ, ublksrv_io_cmd))),
      counters_(store.counters()), handler_(store) {
    const auto offset =
        static_cast<off_t>(UBLKSRV_CMD_BUF_OFFSET + id * descriptor_bytes(UBLK_MAX_QUEUE_DEPTH));
    requests_ = {descriptor_bytes(depth), PROT_READ, MAP_SHARED | MAP_POPULATE, channel, offset};
    if (!requests_)
        throw errno_failure(errno, "cannot map a ublk queue");
}

void Queue::send(unsigned tag, std::uint32_t opcode) {
    ublksrv_io_cmd command{};
    command.q_id = id_;
    command.tag = tag;
    command.result = results_[tag];
    command.addr = reinterpret_cast<std::uintptr_t>(buffer(tag).data());
    ring_.prepare(channel_, opcode, as_bytes(std::span(&command, 1)), tag);
}

void Queue::fetch() {
    prefault_stack();
    // The first look at the clock maps a page.
    static_cast<void>(std::chrono::steady_clock::now());
    for (unsigned tag = 0; tag < depth; ++tag)
        send(tag, fetch_opcode_);
    int result = io_uring_submit(ring_.get());
    // There is no disk yet, so any answer is a refusal.
    if (io_uring_cqe* answer = nullptr; io_uring_peek_cqe(ring_.get(), &answer) == 0)
        result = answer->res;
    if (result != depth)
        throw errno_failure(result < 0 ? -result : EAGAIN, "cannot start a ublk queue");
}

int Queue::serve() {
    const std::span requests(reinterpret_cast<const ublksrv_io_desc*>(requests_.bytes().data()),
                             depth);
    for (unsigned live = depth; live != 0;) {
        // What is not submitted stays in the ring, for the next time.
        if (const int result = io_uring_submit_and_wait(ring_.get(), 1);
            result < 0 && !is_passing(result))
            return -result;

        std::array<io_uring_cqe*, depth> answers{};
        const unsigned count = std::min(io_uring_cq_ready(ring_.get()), depth);
        io_uring_peek_batch_cqe(ring_.get(), answers.data(), count);
        for (const io_uring_cqe* answer : std::span(answers).first(count)) {
            const auto tag = static_cast<unsigned>(answer->user_data);
            if (answer->res == UBLK_IO_RES_ABORT) {
                --live;
                continue;
            }
            // io_uring can lack memory for a command. The driver has not seen it then.
            if (answer->res == UBLK_IO_RES_OK)
                results_[tag] = handler_.handle(requests[tag], buffer(tag));
            else if (answer->res != -ENOMEM && answer->res != -EAGAIN)
                return answer->res < 0 ? -answer->res : EPROTO;
            send(tag, commit_opcode_);
        }
        io_uring_cq_advance(ring_.get(), count);
        counters_.announce();
    }
    return 0;
}

} // namespace trueno::ublk
