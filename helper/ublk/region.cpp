// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/region.hpp"

#include <sys/mman.h>

#include <array>
#include <cstring>

#include "common/errno_error.hpp"

namespace trueno::ublk {

Region::Region(std::size_t bytes)
    : mapping_(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS) {
    if (!mapping_)
        throw_errno("cannot reserve memory");
    if (::madvise(as().data(), bytes, MADV_DONTDUMP) < 0 ||
        ::madvise(as().data(), bytes, MADV_DONTFORK) < 0)
        throw_errno("cannot keep memory private");
    // MAP_POPULATE does nothing under MCL_ONFAULT, and hides its failures.
    constexpr std::size_t smallest_page = 4096;
    for (std::size_t at = 0; at < bytes; at += smallest_page)
        as<volatile std::uint8_t>()[at] = 0;
}

Region::~Region() {
    ::explicit_bzero(as().data(), as().size());
}

[[gnu::noinline]] void prefault_stack() {
    std::array<std::uint8_t, 64 << 10> room;
    ::explicit_bzero(room.data(), room.size());
}

} // namespace trueno::ublk
