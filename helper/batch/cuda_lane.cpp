// SPDX-License-Identifier: GPL-2.0-only
#include "batch/cuda_lane.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/kernels.hpp"

namespace trueno::cuda {

using kernels::Block;

static_assert(page_size == kernels::page_bytes);

/// The part of a job that one launch takes. It also lays out the index, which holds all the small
/// things that the kernels report, so that one copy fetches them.
struct Lane::Chunk {
    std::size_t first;
    std::uint32_t count;

    [[nodiscard]] std::uint32_t bytes() const { return count * kernels::page_bytes; }

    static std::size_t block_at(std::size_t page) { return page * sizeof(Block); }
    [[nodiscard]] std::size_t decoded_at(std::size_t page) const {
        return block_at(count) + page * sizeof(std::uint32_t);
    }
    [[nodiscard]] std::size_t used_at() const { return decoded_at(count); }
    [[nodiscard]] std::size_t index_bytes() const { return used_at() + sizeof(std::uint32_t); }

    [[nodiscard]] std::string name(std::size_t page) const {
        return "page " + std::to_string(first + page);
    }
};

namespace {

template <typename T>
T read(const PinnedBuffer& buffer, std::size_t at) {
    T value;
    std::memcpy(&value, &buffer.bytes()[at], sizeof(value));
    return value;
}

} // namespace

Lane::Lane(const Device& device, std::uint32_t chunk_pages)
    : device_(device), chunk_pages_(chunk_pages), gpu_pages_(chunk_pages * page_size),
      gpu_data_(chunk_pages * page_size), gpu_index_(Chunk{0, chunk_pages}.index_bytes()),
      snapshot_(chunk_pages * page_size), received_(chunk_pages * page_size),
      index_(Chunk{0, chunk_pages}.index_bytes()) {
    wipe_device({0, chunk_pages});
    stream_.wait();
}

void Lane::compress(const Job& job, bool verify) {
    try {
        std::uint32_t packed = 0;
        for (std::size_t first = 0; first < job.extents.size(); first += chunk_pages_) {
            const auto count = std::min<std::size_t>(chunk_pages_, job.extents.size() - first);
            const Chunk chunk{first, static_cast<std::uint32_t>(count)};
            packed = compress_chunk(job, chunk, packed, verify);
        }
    } catch (...) {
        abandon();
        throw;
    }
}

/// Appends the chunk's blocks to the `packed` bytes in job.data, and returns the new total.
std::uint32_t Lane::compress_chunk(const Job& job, const Chunk& chunk, std::uint32_t packed,
                                   bool verify) {
    std::memcpy(snapshot_.bytes().data(), &job.pages[chunk.first * page_size], chunk.bytes());
    run_kernels(chunk, job.max_length, verify);
    check_layout(chunk, job.max_length);
    if (verify)
        check_round_trip(chunk);

    // Only now is it known how much there is to fetch. The CPU's wiping overlaps that.
    const auto used = read<std::uint32_t>(index_, chunk.used_at());
    stream_.download(received_.bytes().first(used), gpu_data_.address());
    wipe_device(chunk);
    snapshot_.wipe(chunk.bytes());
    stream_.wait();

    // The GPU appends blocks as warps finish. Page order makes the job's output repeatable, and
    // since no block is longer than its page, it cannot overrun.
    for (std::size_t i = 0; i < chunk.count; ++i) {
        const auto block = read<Block>(index_, Chunk::block_at(i));
        std::memcpy(&job.data[packed], received_.bytes().data() + block.offset, block.length);
        job.extents[chunk.first + i] = {packed, block.length};
        packed += block.length;
    }
    received_.wipe(verify ? chunk.bytes() : used);
    index_.wipe(chunk.index_bytes());
    return packed;
}

void Lane::run_kernels(const Chunk& chunk, std::uint32_t max_length, bool verify) {
    const CUdeviceptr pages = gpu_pages_.address();
    const CUdeviceptr data = gpu_data_.address();
    const CUdeviceptr index = gpu_index_.address();
    const CUdeviceptr blocks = index + Chunk::block_at(0);

    stream_.upload(pages, snapshot_.bytes().first(chunk.bytes()));
    device_.compress(stream_, chunk.count,
                     {pages, max_length, data, blocks, index + chunk.used_at()});
    if (verify) {
        // Otherwise a kernel that wrote nothing would pass.
        stream_.wipe(pages, chunk.bytes());
        device_.decompress(stream_, chunk.count,
                           {data, chunk.bytes(), blocks, pages, index + chunk.decoded_at(0)});
        stream_.download(received_.bytes().first(chunk.bytes()), pages);
    }
    stream_.download(index_.bytes().first(chunk.index_bytes()), index);
    stream_.wait();
}

/// After this, the index can be used to address host memory: nothing writes it until it is wiped.
void Lane::check_layout(const Chunk& chunk, std::uint32_t max_length) const {
    const auto used = read<std::uint32_t>(index_, chunk.used_at());
    if (used > chunk.bytes())
        throw WrongResult("it reports more output than it has room for");
    for (std::size_t i = 0; i < chunk.count; ++i) {
        const auto block = read<Block>(index_, Chunk::block_at(i));
        if (block.length > max_length || block.offset > used || block.length > used - block.offset)
            throw WrongResult("it puts " + chunk.name(i) + " outside its output");
    }
}

void Lane::check_round_trip(const Chunk& chunk) const {
    for (std::size_t i = 0; i < chunk.count; ++i) {
        if (read<Block>(index_, Chunk::block_at(i)).length == 0)
            continue;
        if (read<std::uint32_t>(index_, chunk.decoded_at(i)) != 1)
            throw WrongResult("it cannot decode what it made of " + chunk.name(i));
        if (std::memcmp(&received_.bytes()[i * page_size], &snapshot_.bytes()[i * page_size],
                        page_size) != 0)
            throw WrongResult(chunk.name(i) + " came back changed");
    }
}

void Lane::wipe_device(const Chunk& chunk) {
    stream_.wipe(gpu_pages_.address(), chunk.bytes());
    stream_.wipe(gpu_data_.address(), chunk.bytes());
    stream_.wipe(gpu_index_.address(), chunk.index_bytes());
}

void Lane::abandon() noexcept {
    const Chunk whole{0, chunk_pages_};
    // Each call may fail by itself. The wait comes before the CPU's wiping, or a copy that is still
    // queued could undo it.
    for (const DeviceBuffer* buffer : {&gpu_pages_, &gpu_data_})
        driver().cuMemsetD8Async.raw(buffer->address(), 0, whole.bytes(), stream_.handle());
    driver().cuMemsetD8Async.raw(gpu_index_.address(), 0, whole.index_bytes(), stream_.handle());
    driver().cuStreamSynchronize.raw(stream_.handle());
    for (const PinnedBuffer* buffer : {&snapshot_, &received_, &index_})
        buffer->wipe(buffer->bytes().size());
}

} // namespace trueno::cuda
