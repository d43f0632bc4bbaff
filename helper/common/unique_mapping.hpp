// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>
#include <utility>

namespace trueno {

/// Owns a mapping, or nothing.
class UniqueMapping {
public:
    UniqueMapping() = default;
    /// As mmap(). If that fails, it owns nothing and errno says why.
    UniqueMapping(std::size_t size, int protection, int flags, int fd = -1, off_t offset = 0) {
        if (void* start = ::mmap(nullptr, size, protection, flags, fd, offset); start != MAP_FAILED)
            bytes_ = {static_cast<std::uint8_t*>(start), size};
    }
    UniqueMapping(UniqueMapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    UniqueMapping& operator=(UniqueMapping other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~UniqueMapping() {
        if (*this)
            ::munmap(bytes_.data(), bytes_.size());
    }

    explicit operator bool() const { return !bytes_.empty(); }
    [[nodiscard]] std::span<std::uint8_t> bytes() const { return bytes_; }

private:
    std::span<std::uint8_t> bytes_;
};

} // namespace trueno
