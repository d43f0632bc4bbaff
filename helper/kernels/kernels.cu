// SPDX-License-Identifier: GPL-2.0-only
// The entry points, as kernels.hpp describes them. All access to global memory is here.
#include "kernels/compare.cuh"
#include "kernels/lz4_compress.cuh"
#include "kernels/lz4_decompress.cuh"

using namespace trueno::kernels;

extern "C" __global__ void __launch_bounds__(warp_size)
    trueno_lz4_compress(const u8* pages, u32 max_length, u8* data, Block* blocks, u32* used) {
    __shared__ lz4::PaddedPage page;
    __shared__ lz4::Tables tables;
    __shared__ __align__(granule) u8 out[page_bytes];

    page.load(pages + std::size_t{blockIdx.x} * page_bytes);
    clear<sizeof(tables)>(&tables);
    __syncwarp();

    const u32 length = lz4::compress(page, tables, out, min(max_length, page_bytes));
    const u32 padded = granules(length) * granule;
    if (length + lane() < padded)
        out[length + lane()] = 0;
    __syncwarp();

    u32 offset = 0;
    if (lane() == 0) {
        if (length != 0)
            offset = atomicAdd(used, padded);
        blocks[blockIdx.x] = {offset, length};
    }
    copy_granules(data + __shfl_sync(all_lanes, offset, 0), out, granules(length));
}

extern "C" __global__ void __launch_bounds__(warp_size)
    trueno_lz4_decompress(const u8* data, u32 data_size, const Block* blocks, u8* pages,
                          u32* decoded) {
    static_assert(longest_block % granule == 0);
    __shared__ __align__(granule) u8 in[longest_block];
    __shared__ __align__(granule) u8 page[page_bytes];

    const Block block = blocks[blockIdx.x];
    bool good = block.length <= longest_block && block.offset % granule == 0 &&
                block.offset <= data_size &&
                granules(block.length) * granule <= data_size - block.offset;
    if (good) {
        copy_granules(in, data + block.offset, granules(block.length));
        __syncwarp();
        good = lz4::decompress(in, block.length, page);
    }
    if (good) {
        __syncwarp();
        copy_page(pages + std::size_t{blockIdx.x} * page_bytes, page);
    }
    if (lane() == 0)
        decoded[blockIdx.x] = good ? 1 : 0;
}
