// SPDX-License-Identifier: GPL-2.0-only
// Finds LZ4 matches at 32 positions at once: a window of the page, with one lane for each byte.
//
// Three tables remember where strings of 4, 7 and 15 bytes were seen. An entry carries enough of
// its hash to tell a hit from a collision, so a lane takes the longest string that hits and has
// only one candidate to compare.
#pragma once

#include "kernels/lz4_format.cuh"

namespace trueno::kernels::lz4 {

/// A page in shared memory, between zeros that let words be read a little past either end.
struct alignas(granule) PaddedPage {
    static constexpr u32 margin = 2 * granule;
    u32 words[(margin + page_bytes + margin) / 4];

    /// All lanes; readable after a __syncwarp().
    __device__ void load(const u8* page) {
        clear<margin>(words);
        copy_page(words + margin / 4, page);
        clear<margin>(words + (margin + page_bytes) / 4);
    }

    __device__ const u8* bytes() const { return reinterpret_cast<const u8*>(words) + margin; }

    /// The words from byte `at` on, less `back` words. A GPU faults on a misaligned load, so this
    /// joins aligned ones; the shift counts modulo 32.
    template <u32 Count>
    __device__ void read(u32 (&text)[Count], u32 at, u32 back = 0) const {
        const u32* aligned = words + margin / 4 + at / 4 - back;
        u32 low = aligned[0];
#pragma unroll
        for (u32 i = 0; i < Count; ++i) {
            const u32 high = aligned[i + 1];
            text[i] = __funnelshift_r(low, high, at * 8);
            low = high;
        }
    }

    __device__ u32 word(u32 at, u32 back = 0) const {
        u32 text[1];
        read(text, at, back);
        return text[0];
    }
};

/// An entry is a rank above a tag, which is the low bits of the hash. Lanes that want the same
/// slot settle it with an atomic maximum, which has one outcome in any order and so keeps the
/// output repeatable. Later windows rank higher, and within a window earlier positions do: that
/// gives the lanes behind the winner a candidate inside their own window.
struct alignas(granule) Tables {
    static constexpr u32 count = 3;
    static constexpr u32 tag_bits = 20;
    static constexpr u32 tag_mask = (1U << tag_bits) - 1;
    static_assert(page_bytes == 1U << (32 - tag_bits));

    u32 of4[1024];
    u32 of7[512];
    u32 of15[512];

    __device__ static u32 entry(u32 position, u32 hash) {
        return (position ^ (warp_size - 1)) << tag_bits | (hash & tag_mask);
    }
    __device__ static u32 position(u32 entry) { return entry >> tag_bits ^ (warp_size - 1); }
    __device__ static bool hits(u32 entry, u32 hash) { return ((entry ^ hash) & tag_mask) == 0; }

    template <u32 Size>
    __device__ static u32* slot(u32 (&table)[Size], u32 hash) {
        static_assert((Size & (Size - 1)) == 0);
        return &table[hash / (0xffffffffU / Size + 1)];
    }
};

/// Lanes compare this many bytes by themselves; extend_match() finds the rest.
inline constexpr u32 probe_words = 4;
inline constexpr u32 probe_bytes = 4 * probe_words;

struct Match {
    u32 offset;
    u32 length; ///< below min_match: there is none
};

/// All lanes. Enters the string `text` at each lane's `position` in the tables, and returns an
/// earlier position that is likely to match it, or else one that is not below `position`.
__device__ inline u32 find_candidate(Tables& tables, const u32 (&text)[probe_words], u32 position) {
    // A multiplier shifted by 8 leaves out its word's last byte.
    const u32 hash4 = text[0] * 0x9e3779b1U;
    const u32 hash7 = hash4 + text[1] * (0x85ebca77U << 8);
    const u32 hash15 =
        hash4 + text[1] * 0x85ebca77U + text[2] * 0xc2b2ae3dU + text[3] * (0x27d4eb2fU << 8);
    const u32 hashes[Tables::count] = {hash4, hash7, hash15};
    u32* const slots[Tables::count] = {Tables::slot(tables.of4, hash4),
                                       Tables::slot(tables.of7, hash7),
                                       Tables::slot(tables.of15, hash15)};

    u32 before[Tables::count];
#pragma unroll
    for (u32 t = 0; t < Tables::count; ++t)
        before[t] = *slots[t];
    __syncwarp(); // this window's reads, and the last one's, come before the writes

#pragma unroll
    for (u32 t = 0; t < Tables::count; ++t) {
        // In a run of one byte all lanes would queue for a slot that only the first can win.
        const u32 neighbour = __shfl_up_sync(all_lanes, hashes[t], 1);
        if (lane() == 0 || neighbour != hashes[t])
            atomicMax(slots[t], Tables::entry(position, hashes[t]));
    }
    __syncwarp(); // the writes come before the reads below and in the next window

    // Each hit replaces the last: longer strings win, and then nearer ones.
    u32 candidate = position;
#pragma unroll
    for (u32 t = 0; t < Tables::count; ++t) {
        const u32 after = *slots[t];
        if (Tables::hits(before[t], hashes[t]))
            candidate = Tables::position(before[t]);
        if (Tables::hits(after, hashes[t]) && Tables::position(after) < position)
            candidate = Tables::position(after);
    }
    return candidate;
}

/// All lanes, each at its own `position` in one window. The length is at most probe_bytes.
__device__ inline Match find_match(const PaddedPage& page, Tables& tables, u32 position) {
    u32 text[probe_words];
    page.read(text, position);
    const u32 candidate = find_candidate(tables, text, position);
    u32 source[probe_words];
    page.read(source, candidate);

    // Backwards, so that the first word that differs has the last say. Where none does, the count
    // of leading zeros below is 32: the whole of the last word.
    u32 length = probe_bytes - 4;
    u32 difference = text[probe_words - 1] ^ source[probe_words - 1];
#pragma unroll
    for (int i = probe_words - 2; i >= 0; --i) {
        const u32 earlier = text[i] ^ source[i];
        if (earlier != 0) {
            difference = earlier;
            length = 4 * i;
        }
    }
    length += static_cast<u32>(__clz(__brev(difference))) / 8;

    const bool allowed = candidate < position && position <= last_match_start;
    return {position - candidate, allowed ? min(length, last_match_end - position) : 0};
}

/// All lanes, on one match that holds up to `end`. Returns where it really ends.
__device__ inline u32 extend_match(const PaddedPage& page, u32 end, u32 offset) {
    for (;; end += 4 * warp_size) {
        const u32 at = end + 4 * lane();
        const u32 difference = at < last_match_end ? page.word(at) ^ page.word(at - offset) : 1;
        const u32 differing = __ballot_sync(all_lanes, difference != 0);
        if (differing != 0) {
            const u32 first = lowest_bit(differing);
            const u32 bit = lowest_bit(__shfl_sync(all_lanes, difference, first));
            return min(end + 4 * first + bit / 8, last_match_end);
        }
    }
}

/// All lanes. Returns those whose match is worth taking: one that the next two positions do not
/// beat by more than the literals that waiting for them costs.
__device__ inline u32 worthwhile_lanes(u32 length) {
    // At the end of the window a shuffle gives a lane its own length, which does not beat it.
    const u32 next = __shfl_down_sync(all_lanes, length, 1);
    const u32 second = __shfl_down_sync(all_lanes, length, 2);
    return __ballot_sync(all_lanes, length >= min_match && next <= length && second <= length + 1);
}

} // namespace trueno::kernels::lz4
