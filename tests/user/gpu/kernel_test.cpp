// SPDX-License-Identifier: GPL-2.0-only
// The shipped PTX, emulated, against liblz4 and our CPU codec. A stray access fails the launch.
#include <gmock/gmock.h>
#include <lz4.h>
#include <lz4hc.h>

#include "gpu-check/bare_kernels.hpp"
#include "gpu-check/checks.hpp"
#include "gpu-check/throughput.hpp"
#include "gpu/emulated.hpp"
#include "support/corpus.hpp"
#include "support/patterns.hpp"

namespace trueno::test {
namespace {

using namespace gpu_check;
using View = std::span<const std::uint8_t>;

constexpr std::uint64_t seed = 20260;

/// `count` pages from all over the corpus. The sets alternate there, so short runs mix them.
Bytes real_pages(std::size_t count) {
    constexpr std::size_t run = 10;
    const View all = corpus();
    Bytes pages;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t index = (i - i % run) * page_count(all) / count + i % run;
        const View page = page_at(all, index % page_count(all));
        pages.insert(pages.end(), page.begin(), page.end());
    }
    return pages;
}

Bytes mixed_pages(std::size_t each) {
    std::mt19937 random(seed);
    Bytes pages = real_pages(each);
    for (const Bytes& more : {sample_patterns(seed, each), edge_pages(each, random)})
        pages.insert(pages.end(), more.begin(), more.end());
    return pages;
}

Bytes liblz4_compress(View input, bool high = false) {
    Bytes block(2 * page_size);
    const auto* from = reinterpret_cast<const char*>(input.data());
    auto* to = reinterpret_cast<char*>(block.data());
    const int size = static_cast<int>(input.size());
    const int room = static_cast<int>(block.size());
    block.resize(high ? LZ4_compress_HC(from, to, size, room, LZ4HC_CLEVEL_DEFAULT)
                      : LZ4_compress_default(from, to, size, room));
    return block;
}

std::optional<Bytes> liblz4_decode(View block) {
    Bytes page(page_size);
    if (LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                            reinterpret_cast<char*>(page.data()), static_cast<int>(block.size()),
                            page_size) != page_size)
        return std::nullopt;
    return page;
}

bool is_page(const std::optional<Bytes>& decoded, View page) {
    return decoded && std::ranges::equal(*decoded, page);
}

/// Zeros: one literal, a match up to `start`, a match up to `end`, and literals for the rest.
Bytes block_with_last_match(std::size_t start, std::size_t end) {
    Bytes block{0x1f, 0, 1, 0};
    std::size_t extra = start - 1 - 4 - 15;
    for (; extra >= 255; extra -= 255)
        block.push_back(255);
    block.push_back(extra);
    block.insert(block.end(), {static_cast<std::uint8_t>(end - start - 4), 1, 0});
    block.push_back((page_size - end) << 4);
    block.resize(block.size() + page_size - end);
    return block;
}

class Kernels : public testing::Test {
protected:
    static cuda::Card emulated_card() {
        use_emulator();
        return cuda::find_card(0);
    }

    testing::ScopedTrace trace{__FILE__, __LINE__, "seed " + std::to_string(seed)};
    cuda::Card card = emulated_card();
    cuda::Device device{card};
    std::unique_ptr<Engine> engine = make_cuda_engine({.verify = false, .chunk_pages = 256});
};

TEST_F(Kernels, BothCpuDecodersReadAllThatTheKernelWrites) {
    Bytes pages = mixed_pages(300);
    for (const Pattern& pattern : end_patterns(seed))
        pages.insert(pages.end(), pattern.page.begin(), pattern.page.end());

    const std::vector<Bytes> blocks = compress_with(*engine, pages);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        const View page = page_at(pages, i);
        if (blocks[i].empty()) {
            ASSERT_GT(liblz4_compress(page).size(), page_size * 9 / 10) << "page " << i;
            continue;
        }
        ASSERT_TRUE(is_page(liblz4_decode(blocks[i]), page)) << "page " << i;
        ASSERT_TRUE(is_page(decode_on_cpu(blocks[i]), page)) << "page " << i;
    }
}

TEST_F(Kernels, APageOfNothingButShortestMatchesOverflowsNoQueue) {
    // Words from a small alphabet, in no order: each matches an earlier one, but few pairs do.
    std::mt19937 random(seed);
    const Page words = random_page(seed);
    Bytes page;
    while (page.size() < page_size) {
        const auto* word = &words.at(random() % 96 * 4);
        page.insert(page.end(), word, word + 4);
    }
    const Bytes block = compress_with(*engine, page).front();
    EXPECT_TRUE(is_page(liblz4_decode(block), page));
    EXPECT_GT(block.size(), page_size * 2 / 3) << "the page has fewer sequences than intended";
}

TEST_F(Kernels, RealPagesAreFivePercentSmallerThanByLiblz4) {
    const Bytes pages = real_pages(1000);
    const std::vector<Bytes> blocks = compress_with(*engine, pages);
    double ours = 0;
    double theirs = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        ours += static_cast<double>(blocks[i].empty() ? page_size : blocks[i].size());
        theirs += std::min<double>(page_size,
                                   static_cast<double>(liblz4_compress(page_at(pages, i)).size()));
    }
    std::printf("size against liblz4: %.4f\n", ours / theirs);
    EXPECT_LE(ours / theirs, 0.95);
}

TEST_F(Kernels, ABlockDependsOnItsPageAlone) {
    const Bytes pages = mixed_pages(20);
    const std::vector<Bytes> together = compress_with(*engine, pages);
    for (std::size_t i = together.size(); i-- > 0;)
        ASSERT_TRUE(compress_with(*engine, page_at(pages, i)).front() == together[i]) << i;
}

TEST_F(Kernels, DecodesWhatLiblz4AndTheCpuCodecWrite) {
    const Bytes pages = mixed_pages(150);
    std::vector<Bytes> blocks;
    for (std::size_t i = 0; i < page_count(pages); ++i) {
        const View page = page_at(pages, i);
        blocks.insert(blocks.end(),
                      {liblz4_compress(page), liblz4_compress(page, true), compress_on_cpu(page)});
    }
    const Decoded decoded = decode_on_gpu(device, blocks);
    for (std::size_t i = 0; i < blocks.size(); ++i)
        ASSERT_TRUE(is_page(decoded[i], page_at(pages, i / 3))) << "block " << i;
}

TEST_F(Kernels, AgreesWithTheCpuOnDamagedBlocks) {
    std::mt19937 random(seed);
    const Bytes pages = mixed_pages(700);
    const std::size_t refused = check_damage(device, pages, random);
    EXPECT_GT(refused, page_count(pages) / 4);
    EXPECT_LT(refused, page_count(pages)) << "no damaged block was still valid";
}

TEST_F(Kernels, RefusesNoiseAndEndlessLengths) {
    std::vector<Bytes> blocks;
    for (const std::size_t size : {0, 1, 2, 3, 16, 17, 4096, 4159, 4160, 4161, 9000}) {
        blocks.emplace_back(size, 0);
        blocks.emplace_back(size, 0xff);
        fill_random(blocks.emplace_back(size), seed + size);
        blocks.push_back({0x1f, 0, 1, 0});
        blocks.back().resize(size, 0xff);
    }
    EXPECT_THAT(decode_on_gpu(device, blocks), testing::Each(std::nullopt));
}

TEST_F(Kernels, AcceptsOnlyExactlyOnePage) {
    const Bytes text = real_pages(2);
    const Bytes noise = [] {
        Bytes bytes(2 * page_size);
        fill_random(bytes, seed);
        return bytes;
    }();
    for (const View input : {View(text), View(noise)}) {
        std::vector<Bytes> blocks;
        for (const std::size_t size : {page_size - 1, page_size, page_size + 1})
            blocks.push_back(liblz4_compress(input.first(size)));
        const Decoded decoded = decode_on_gpu(device, blocks);
        EXPECT_FALSE(decoded[0]);
        EXPECT_TRUE(is_page(decoded[1], input.first(page_size)));
        EXPECT_FALSE(decoded[2]);
    }
}

TEST_F(Kernels, EnforcesTheEndRules) {
    for (std::size_t start = page_size - 14; start <= page_size - 9; ++start) {
        for (std::size_t end = start + 4; end <= page_size; ++end) {
            const std::vector<Bytes> blocks{block_with_last_match(start, end)};
            EXPECT_EQ(decode_on_gpu(device, blocks)[0].has_value(),
                      start <= page_size - 12 && end <= page_size - 5)
                << "a match from " << start << " to " << end;
        }
    }
}

TEST_F(Kernels, RefusesBlocksOutsideItsData) {
    const Bytes page(page_size, 'x');
    Bytes data = compress_on_cpu(page);
    const auto length = static_cast<std::uint32_t>(data.size());
    const std::uint32_t size = (length / kernels::granule + 1) * kernels::granule;
    data.resize(size);

    const std::vector<kernels::Block> blocks{{0, length},     {1, length},        {size, length},
                                             {size + 16, 0},  {0xfffffff0, 0x20}, {16, 0xfffffff0},
                                             {0, 0xffffffff}, {0, size + 1}};
    const Decoded decoded = decode_on_gpu(device, data, blocks);
    EXPECT_TRUE(is_page(decoded[0], page));
    for (std::size_t i = 1; i < blocks.size(); ++i)
        EXPECT_FALSE(decoded[i]) << "block " << i;

    // The kernel reads whole granules, so the rest of the last one must be there.
    data.resize(size - 1);
    EXPECT_FALSE(decode_on_gpu(device, data, std::span(blocks).first(1))[0]);
}

// gpu-check leaves this out on an emulated device. It runs here so that a real GPU is not the
// first to run it; the figures mean nothing.
TEST_F(Kernels, TheThroughputTableHasARowForEachBatchSize) {
    const std::string table = throughput_table(card, device, real_pages(17), 20, Seconds(0));
    const std::string figures = "( +[0-9]+\\.[0-9]{2}){6}\n";
    EXPECT_THAT(table, testing::ContainsRegex("\n +16" + figures + " +20" + figures + "$"));
}

} // namespace
} // namespace trueno::test
