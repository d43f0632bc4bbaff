// SPDX-License-Identifier: GPL-2.0-only
// Memory between two inaccessible pages, so that a stray read or write kills the test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trueno::test {

/// Which end of a span touches an inaccessible page.
enum class Edge { front, back };

class GuardedBuffer {
public:
    /// Room for at least `capacity` bytes. Throws std::system_error.
    explicit GuardedBuffer(std::size_t capacity);
    ~GuardedBuffer();
    GuardedBuffer(const GuardedBuffer&) = delete;
    GuardedBuffer& operator=(const GuardedBuffer&) = delete;
    GuardedBuffer(GuardedBuffer&&) = delete;
    GuardedBuffer& operator=(GuardedBuffer&&) = delete;

    /// `size` bytes against one guard; against both if they fill the buffer. All spans of one
    /// buffer share its memory. Throws std::length_error past the capacity.
    std::span<std::uint8_t> span(std::size_t size, Edge edge);

    /// A copy of `bytes` against one guard.
    std::span<std::uint8_t> place(std::span<const std::uint8_t> bytes, Edge edge);

private:
    std::span<std::uint8_t> mapping_;
    std::span<std::uint8_t> usable_;
};

} // namespace trueno::test
