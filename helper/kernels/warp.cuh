// SPDX-License-Identifier: GPL-2.0-only
// What a warp does together. All 32 lanes call a function here, with the same arguments unless it
// says otherwise.
//
// Lanes are not assumed to run in lockstep: wherever one lane reads or overwrites shared memory
// that another has touched, a __syncwarp() lies between. Votes and shuffles order no memory.
#pragma once

#include "kernels/kernels.hpp"

namespace trueno::kernels {

using u8 = std::uint8_t;
using u32 = std::uint32_t;

inline constexpr u32 all_lanes = 0xffffffff;

__device__ inline u32 lane() {
    return threadIdx.x;
}

/// The index of the lowest set bit; `bits` is not 0. Any lane may call this alone.
__device__ inline u32 lowest_bit(u32 bits) {
    return __clz(__brev(bits));
}

/// How many granules hold `bytes`. Any lane may call this alone.
__device__ inline u32 granules(u32 bytes) {
    return (bytes + granule - 1) / granule;
}

/// The sum of `value`, which differs by lane, over this lane and those below it.
__device__ inline u32 inclusive_sum(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < warp_size; distance *= 2) {
        const u32 below = __shfl_up_sync(all_lanes, value, distance);
        if (lane() >= distance)
            value += below;
    }
    return value;
}

/// Coalesced. Both pointers are aligned to a granule.
__device__ inline void copy_granules(void* to, const void* from, u32 count) {
#pragma unroll 1
    for (u32 i = lane(); i < count; i += warp_size)
        static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
}

/// The same for a whole page, unrolled so that the loads overlap.
__device__ inline void copy_page(void* __restrict__ to, const void* __restrict__ from) {
#pragma unroll
    for (u32 i = 0; i < page_bytes / granule; i += warp_size)
        static_cast<uint4*>(to)[i + lane()] = static_cast<const uint4*>(from)[i + lane()];
}

template <u32 Bytes>
__device__ inline void clear(void* to) {
    static_assert(Bytes % granule == 0);
#pragma unroll
    for (u32 i = 0; i < Bytes / granule; i += warp_size) {
        if (i + warp_size <= Bytes / granule || i + lane() < Bytes / granule)
            static_cast<uint4*>(to)[i + lane()] = uint4{};
    }
}

/// Any alignment. The ranges do not overlap.
__device__ inline void copy_bytes(u8* to, const u8* from, u32 count) {
#pragma unroll 1
    for (u32 i = lane(); i < count; i += warp_size)
        to[i] = from[i];
}

} // namespace trueno::kernels
