// SPDX-License-Identifier: GPL-2.0-only
// Objects of up to a page, in a pool of fixed size.
//
// The objects of one size class lie end to end along a chain of 4 KiB frames, and may straddle two.
// Erasing one moves the class's last into its place. So there are never holes, nothing is left to
// compact, and whether an object fits follows from a count of bytes.
#pragma once

#include <array>
#include <mutex>

#include "ublk/counters.hpp"
#include "ublk/region.hpp"

namespace trueno::ublk {

/// Thread-safe, but for two calls about one owner. Its locks are held only while copying.
class Arena {
public:
    using Owner = std::uint32_t;
    static constexpr std::size_t frame_bytes = 4096;
    static constexpr std::size_t granule = 16;
    static constexpr std::size_t class_count = frame_bytes / granule + 1;
    /// Each class may have a frame that is partly empty.
    static constexpr std::size_t slack_bytes = class_count * frame_bytes;

    /// An object starts with its owner.
    static constexpr std::size_t cost(std::size_t length) {
        return (sizeof(Owner) + length + granule - 1) / granule * granule;
    }
    static constexpr std::size_t footprint(std::size_t bytes) {
        return bytes + bytes / frame_bytes * sizeof(Links);
    }

    /// `bytes` is whole frames, and more than slack_bytes. `places[owner]` belongs to the arena
    /// for as long as that owner has an object.
    Arena(std::size_t bytes, std::span<std::uint64_t> places, Counters& counters);

    /// The caller keeps the sum of the objects' costs within this.
    [[nodiscard]] std::size_t capacity() const { return frames_.as().size() - slack_bytes; }

    /// `owner` has no object, and `object` has from 1 to frame_bytes bytes.
    void put(Owner owner, std::span<const std::uint8_t> object);
    /// `object` has the length of the one that was put.
    void get(Owner owner, std::span<std::uint8_t> object);
    /// Leaves no trace of the object.
    void erase(Owner owner, std::size_t length);

private:
    using Frame = std::uint32_t;
    using Place = std::uint64_t; ///< an offset in the pool
    static constexpr Frame no_frame = ~Frame{0};

    struct Links {
        Frame previous;
        Frame next;
    };
    struct alignas(64) Class {
        /// Also guards its frames, their links and its objects' places.
        std::mutex mutex;
        Frame last = no_frame;
        std::size_t end = frame_bytes; ///< of the last object, in the last frame
    };

    Class& class_of(std::size_t length) { return classes_[cost(length) / granule - 1]; }
    [[nodiscard]] Links& links(Frame frame) const { return links_.as<Links>()[frame]; }
    /// The `length` bytes from `place` on, along its chain. The second piece may be empty.
    [[nodiscard]] std::array<std::span<std::uint8_t>, 2> pieces(Place place,
                                                                std::size_t length) const;
    void grow(Class& of);
    void shrink(Class& of);

    Region frames_;
    Region links_;
    std::span<Place> places_;
    Counters& counters_;
    std::array<Class, class_count> classes_;

    /// Guards the list of free frames. It is taken under a class's.
    std::mutex free_mutex_;
    Frame first_free_ = 0;
};

} // namespace trueno::ublk
