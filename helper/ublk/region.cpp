// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/region.hpp"

#include <sys/mman.h>

#include <array>
#include <cstring>

#include "common/errno_error.hpp"

namespace trueno::ublk {

void Unmap::operator()(void* address) const {
    ::munmap(address, bytes);
}

Mapping map_memory(std::size_t bytes, int protection, int flags, int fd, std::size_t offset,
                   const char* what) {
    void* address = ::mmap(nullptr, bytes, protection, flags, fd, static_cast<off_t>(offset));
    if (address == MAP_FAILED)
        throw_errno(what);
    return {address, Unmap{bytes}};
}

Region::Region(std::size_t bytes)
    : mapping_(map_memory(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0,
                          "cannot reserve memory")) {
    if (::madvise(mapping_.get(), bytes, MADV_DONTDUMP) < 0 ||
        ::madvise(mapping_.get(), bytes, MADV_DONTFORK) < 0)
        throw_errno("cannot keep memory private");
    // MAP_POPULATE does nothing under MCL_ONFAULT, and hides its failures.
    constexpr std::size_t smallest_page = 4096;
    for (std::size_t at = 0; at < bytes; at += smallest_page)
        as<volatile std::uint8_t>()[at] = 0;
}

Region::~Region() {
    ::explicit_bzero(mapping_.get(), as().size());
}

[[gnu::noinline]] void prefault_stack() {
    std::array<std::uint8_t, 64 << 10> room;
    ::explicit_bzero(room.data(), room.size());
}

} // namespace trueno::ublk
