// SPDX-License-Identifier: GPL-2.0-only
// What zsmalloc takes for an object.
#pragma once

#include <cstddef>

#include "bench/page_file.hpp"

namespace trueno::analyze {

/// The pool's bytes for a page that compresses to `length`, once its size class is well filled.
///
/// An object and its handle go to a class, whose objects share the chain of pages that wastes
/// least. Where that is one object to a page, the driver stores the page itself, at the same cost.
constexpr double pool_bytes(std::size_t length) {
    constexpr std::size_t page = bench::page_size;
    constexpr std::size_t handle = 8;
    constexpr std::size_t smallest_class = 32;
    constexpr std::size_t class_step = 16;
    constexpr std::size_t longest_chain = 8; // the default of CONFIG_ZSMALLOC_CHAIN_SIZE

    std::size_t size = (length + handle + class_step - 1) / class_step * class_step;
    if (length == 0 || size >= page)
        return page;
    size = size < smallest_class ? smallest_class : size;
    std::size_t chain = page;
    for (std::size_t bytes = 2 * page; bytes <= longest_chain * page; bytes += page)
        if (bytes % size < chain % size)
            chain = bytes;
    const std::size_t objects = chain / size;
    return static_cast<double>(chain) / static_cast<double>(objects);
}

} // namespace trueno::analyze
