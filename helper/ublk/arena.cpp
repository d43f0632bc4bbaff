// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/arena.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace trueno::ublk {

Arena::Arena(std::size_t bytes, std::span<std::uint64_t> places, Counters& counters)
    : frames_(bytes), links_(footprint(bytes) - bytes), places_(places), counters_(counters) {
    const auto count = static_cast<Frame>(bytes / frame_bytes);
    for (Frame frame = 0; frame < count; ++frame)
        links(frame).next = frame + 1 < count ? frame + 1 : no_frame;
}

// An object starts on a granule and is at most a granule longer than a frame, so two pieces do.
std::array<std::span<std::uint8_t>, 2> Arena::pieces(Place place, std::size_t length) const {
    const auto head =
        frames_.as().subspan(place, std::min(length, frame_bytes - place % frame_bytes));
    if (head.size() == length)
        return {head, head.first(0)};
    const Place rest = links(place / frame_bytes).next * frame_bytes;
    return {head, frames_.as().subspan(rest, length - head.size())};
}

void Arena::grow(Class& of) {
    std::unique_lock lock(free_mutex_);
    const Frame frame = first_free_;
    assert(frame != no_frame);
    first_free_ = links(frame).next;
    const std::uint64_t used = counters_[&Statistics::mem_used_total] += frame_bytes;
    if (used > counters_[&Statistics::mem_used_max])
        counters_[&Statistics::mem_used_max] = used;
    lock.unlock();

    links(frame) = {.previous = of.last, .next = no_frame};
    if (of.last != no_frame)
        links(of.last).next = frame;
    of.last = frame;
}

void Arena::shrink(Class& of) {
    const Frame frame = of.last;
    of.last = links(frame).previous;

    const std::lock_guard lock(free_mutex_);
    links(frame).next = first_free_;
    first_free_ = frame;
    counters_[&Statistics::mem_used_total] -= frame_bytes;
}

void Arena::put(Owner owner, std::span<const std::uint8_t> object) {
    Class& of = class_of(object.size());
    const std::lock_guard lock(of.mutex);
    if (of.end == frame_bytes) {
        grow(of);
        of.end = 0;
    }
    const Place place = of.last * frame_bytes + of.end;
    of.end += cost(object.size());
    if (of.end > frame_bytes) {
        grow(of);
        of.end -= frame_bytes;
    }

    places_[owner] = place;
    std::memcpy(&frames_.as()[place], &owner, sizeof(owner));
    const auto [head, tail] = pieces(place + sizeof(owner), object.size());
    std::memcpy(head.data(), object.data(), head.size());
    std::memcpy(tail.data(), object.data() + head.size(), tail.size());
}

void Arena::get(Owner owner, std::span<std::uint8_t> object) {
    const std::lock_guard lock(class_of(object.size()).mutex);
    const auto [head, tail] = pieces(places_[owner] + sizeof(owner), object.size());
    std::memcpy(object.data(), head.data(), head.size());
    std::memcpy(object.data() + head.size(), tail.data(), tail.size());
}

void Arena::erase(Owner owner, std::size_t length) {
    Class& of = class_of(length);
    const std::size_t size = cost(length);
    const std::lock_guard lock(of.mutex);

    const bool straddles = of.end < size;
    const std::size_t start = (straddles ? frame_bytes : 0) + of.end - size;
    const Place last = (straddles ? links(of.last).previous : of.last) * frame_bytes + start;
    const auto source = pieces(last, size);

    if (const Place hole = places_[owner]; hole != last) {
        Owner moved = 0;
        std::memcpy(&moved, source[0].data(), sizeof(moved));
        places_[moved] = hole;
        auto [room, more_room] = pieces(hole, size);
        for (std::span<std::uint8_t> piece : source) {
            while (!piece.empty()) {
                const std::size_t step = std::min(piece.size(), room.size());
                std::memcpy(room.data(), piece.data(), step);
                piece = piece.subspan(step);
                room = step < room.size() ? room.subspan(step) : more_room;
            }
        }
    }
    for (const auto piece : source)
        std::memset(piece.data(), 0, piece.size());

    if (straddles)
        shrink(of);
    if (start == 0)
        shrink(of);
    of.end = start == 0 ? frame_bytes : start;
}

} // namespace trueno::ublk
