// SPDX-License-Identifier: GPL-2.0-only
// Memory for the I/O path. A page fault may wait for reclaim, and reclaim for this device, so all
// of it is touched beforehand. mlockall() then keeps it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace trueno::ublk {

struct Unmap {
    std::size_t bytes = 0;
    void operator()(void* address) const;
};
using Mapping = std::unique_ptr<void, Unmap>;

/// As mmap(). Throws std::system_error with `what`.
Mapping map_memory(std::size_t bytes, int protection, int flags, int fd, std::size_t offset,
                   const char* what);

/// Zeroed, page-aligned, left out of dumps and children, and wiped at its end.
class Region {
public:
    /// `bytes` is not 0. Throws std::system_error.
    explicit Region(std::size_t bytes);
    ~Region();

    template <typename Item = std::uint8_t>
    [[nodiscard]] std::span<Item> as() const {
        return {static_cast<Item*>(mapping_.get()), mapping_.get_deleter().bytes / sizeof(Item)};
    }

private:
    Mapping mapping_;
};

/// Touches more of the calling thread's stack than the I/O path uses.
void prefault_stack();

} // namespace trueno::ublk
