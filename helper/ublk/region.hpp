// SPDX-License-Identifier: GPL-2.0-only
// Memory for the I/O path. A page fault may wait for reclaim, and reclaim for this device, so all
// of it is touched beforehand. mlockall() then keeps it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/unique_mapping.hpp"

namespace trueno::ublk {

/// Zeroed, page-aligned, left out of dumps and children, and wiped at its end.
class Region {
public:
    /// `bytes` is not 0. Throws std::system_error.
    explicit Region(std::size_t bytes);
    ~Region();

    template <typename Item = std::uint8_t>
    [[nodiscard]] std::span<Item> as() const {
        return {reinterpret_cast<Item*>(mapping_.bytes().data()),
                mapping_.bytes().size() / sizeof(Item)};
    }

private:
    UniqueMapping mapping_;
};

/// Touches more of the calling thread's stack than the I/O path uses.
void prefault_stack();

} // namespace trueno::ublk
