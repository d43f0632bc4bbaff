// SPDX-License-Identifier: GPL-2.0-only
// One warp compresses one page, from shared memory to shared memory.
#pragma once

#include "kernels/lz4_emit.cuh"

namespace trueno::kernels::lz4 {

/// The sequences chosen and not yet written. Lane N keeps the Nth in its registers; `anchor` and
/// `count` are the same in every lane.
struct Queue {
    /// What one window can add. The last has fewer matches, and so room for the closing literals.
    static constexpr u32 per_window = warp_size / min_match;

    Sequence mine{};
    u32 anchor = 0; ///< the first byte that no sequence covers
    u32 count = 0;

    __device__ void push(u32 start, u32 end, u32 offset) {
        if (lane() == count)
            mine = {anchor, start, end, offset};
        anchor = end;
        ++count;
    }
};

/// All lanes. Queues matches that start in the window at `base`, which `queue` has not yet passed.
__device__ inline void parse_window(const PaddedPage& page, Tables& tables, u32 base,
                                    Queue& queue) {
    const Match match = find_match(page, tables, base + lane());
    const u32 worthwhile = worthwhile_lanes(match.length);

    u32 open = worthwhile & all_lanes << (max(queue.anchor, base) - base);
    while (open != 0) {
        const u32 first = lowest_bit(open);
        const u32 offset = __shfl_sync(all_lanes, match.offset, first);
        const u32 length = __shfl_sync(all_lanes, match.length, first);
        u32 end = base + first + length;
        if (length == probe_bytes)
            end = extend_match(page, end, offset);
        queue.push(base + first, end, offset);
        // Unlike <<, this is defined for a count of 32 and more, where it gives 0.
        open &= __funnelshift_lc(0, all_lanes, end - base);
    }
}

/// All lanes, with `tables` cleared. Returns the length of the block in `out`, which is readable
/// after a __syncwarp(), or 0 if it needs more than `room`.
__device__ inline u32 compress(const PaddedPage& page, Tables& tables, u8* out, u32 room) {
    Queue queue;
    u32 size = 0;
#pragma unroll 1
    for (u32 base = 0; base < page_bytes; base += warp_size) {
        // A window inside a match holds only strings that the tables have seen.
        if (queue.anchor < base + warp_size)
            parse_window(page, tables, base, queue);

        const bool last = base == page_bytes - warp_size;
        if (last || queue.count > warp_size - Queue::per_window) {
            if (last)
                queue.push(page_bytes, page_bytes, 0);
            size = emit(page, queue.mine, queue.count, out, size, room);
            if (size > room)
                return 0;
            queue.count = 0;
        }
    }
    return size;
}

} // namespace trueno::kernels::lz4
