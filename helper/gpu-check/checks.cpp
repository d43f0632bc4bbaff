// SPDX-License-Identifier: GPL-2.0-only
#include "gpu-check/checks.hpp"

#include <array>

#include "batch/cpu_codec.hpp"
#include "gpu-check/bare_kernels.hpp"

namespace trueno::gpu_check {
namespace {

/// Bounds the memory that checking takes, and is still several waves on the largest GPU.
constexpr std::size_t slice_bytes = 8192 * page_size;

void require(bool holds, const char* complaint, std::size_t page) {
    if (!holds)
        throw cuda::WrongResult(std::string(complaint) + ", at page " + std::to_string(page));
}

bool equals(const std::optional<Bytes>& decoded, std::span<const std::uint8_t> page) {
    return decoded && std::ranges::equal(*decoded, page);
}

std::span<const std::uint8_t> slice_at(std::span<const std::uint8_t> pages, std::size_t at) {
    return pages.subspan(at, std::min(slice_bytes, pages.size() - at));
}

std::vector<Bytes> cpu_blocks(std::span<const std::uint8_t> pages) {
    std::vector<Bytes> blocks;
    for (std::size_t at = 0; at < pages.size(); at += page_size)
        blocks.push_back(compress_on_cpu(pages.subspan(at, page_size)));
    return blocks;
}

} // namespace

std::vector<Bytes> compress_with(Engine& engine, std::span<const std::uint8_t> pages,
                                 std::uint32_t max_length) {
    std::vector<Extent> extents(pages.size() / page_size);
    Bytes data(pages.size());
    engine.compress({.max_length = max_length, .pages = pages, .extents = extents, .data = data});

    std::vector<Bytes> blocks;
    blocks.reserve(extents.size());
    for (const auto [offset, length] : extents)
        blocks.emplace_back(data.data() + offset, data.data() + offset + length);
    return blocks;
}

Bytes compress_on_cpu(std::span<const std::uint8_t> page) {
    alignas(TZ_SCRATCH_ALIGN) std::array<std::uint8_t, TZ_SCRATCH_SIZE> scratch;
    Bytes block(TZ_COMPRESS_BOUND);
    block.resize(
        best_variant(tz_lz4).compress(page.data(), block.data(), block.size(), 0, scratch.data()));
    return block;
}

std::optional<Bytes> decode_on_cpu(std::span<const std::uint8_t> block) {
    Bytes page(page_size);
    if (!best_variant(tz_lz4).decompress(block.data(), block.size(), page.data()))
        return std::nullopt;
    return page;
}

Sizes check_pages(Engine& gpu, const cuda::Device& device, std::span<const std::uint8_t> pages) {
    Sizes sizes;
    for (std::size_t at = 0; at < pages.size(); at += slice_bytes) {
        const auto slice = slice_at(pages, at);
        const std::vector<Bytes> by_gpu = compress_with(gpu, slice);
        const std::vector<Bytes> again = compress_with(gpu, slice);
        const std::vector<Bytes> by_cpu = cpu_blocks(slice);
        const Decoded own = decode_on_gpu(device, by_gpu);
        const Decoded foreign = decode_on_gpu(device, by_cpu);

        for (std::size_t i = 0; i < by_gpu.size(); ++i) {
            const auto page = slice.subspan(i * page_size, page_size);
            const std::size_t number = at / page_size + i;
            if (by_gpu[i].empty()) {
                // The two searches differ, but never by this much.
                require(by_cpu[i].size() > page_size / 2, "the GPU gives up on an easy page",
                        number);
            } else {
                require(equals(decode_on_cpu(by_gpu[i]), page), "the GPU compresses wrongly",
                        number);
                require(equals(own[i], page), "the GPU decodes its own block wrongly", number);
            }
            require(by_gpu[i] == again[i], "the GPU's output differs between two runs", number);
            require(equals(foreign[i], page), "the GPU decodes the CPU's block wrongly", number);
            sizes.gpu += by_gpu[i].empty() ? page_size : by_gpu[i].size();
            sizes.cpu += std::min(by_cpu[i].size(), page_size);
        }
    }
    return sizes;
}

std::size_t check_damage(const cuda::Device& device, std::span<const std::uint8_t> pages,
                         std::mt19937& random) {
    std::size_t refused = 0;
    for (std::size_t at = 0; at < pages.size(); at += slice_bytes) {
        std::vector<Bytes> blocks = cpu_blocks(slice_at(pages, at));
        for (Bytes& block : blocks)
            block = damage(std::move(block), random);
        const Decoded decoded = decode_on_gpu(device, blocks);
        for (std::size_t i = 0; i < blocks.size(); ++i) {
            require(decoded[i] == decode_on_cpu(blocks[i]),
                    "the GPU and the CPU disagree about a damaged block", at / page_size + i);
            refused += decoded[i] ? 0 : 1;
        }
    }
    return refused;
}

} // namespace trueno::gpu_check
