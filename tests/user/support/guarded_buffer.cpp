// SPDX-License-Identifier: GPL-2.0-only
#include "support/guarded_buffer.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <sys/mman.h>
#include <unistd.h>

namespace trueno::test {

GuardedBuffer::GuardedBuffer(std::size_t capacity) {
    const auto guard = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = (capacity + guard - 1) / guard * guard;
    const std::size_t total = usable + 2 * guard;
    void* base = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "mmap");
    mapping_ = {static_cast<std::uint8_t*>(base), total};
    usable_ = mapping_.subspan(guard, usable);
    if (mprotect(usable_.data(), usable, PROT_READ | PROT_WRITE) != 0) {
        const int error = errno;
        munmap(base, total);
        throw std::system_error(error, std::generic_category(), "mprotect");
    }
}

GuardedBuffer::~GuardedBuffer() {
    munmap(mapping_.data(), mapping_.size());
}

std::span<std::uint8_t> GuardedBuffer::span(std::size_t size, Edge edge) {
    if (size > usable_.size())
        throw std::length_error("the guarded buffer is too small");
    return edge == Edge::front ? usable_.first(size) : usable_.last(size);
}

std::span<std::uint8_t> GuardedBuffer::place(std::span<const std::uint8_t> bytes, Edge edge) {
    const auto copy = span(bytes.size(), edge);
    std::copy(bytes.begin(), bytes.end(), copy.begin());
    return copy;
}

} // namespace trueno::test
