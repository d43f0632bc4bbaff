// SPDX-License-Identifier: GPL-2.0-only
// What engine.hpp promises, asked of every engine. The GPU is emulated.
#include <atomic>
#include <future>
#include <thread>

#include <gmock/gmock.h>
#include <lz4.h>

#include "batch/engine.hpp"
#include "gpu/emulated.hpp"
#include "support/corpus.hpp"
#include "support/guarded_buffer.hpp"
#include "support/patterns.hpp"

namespace trueno::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using View = std::span<const std::uint8_t>;

constexpr bool has_cuda = TRUENO_HAS_CUDA;
constexpr unsigned chunk = 8;

View real_pages(std::size_t first, std::size_t count) {
    return corpus().subspan(first * page_size, count * page_size);
}

/// A job and its outputs, which end at a guard page.
struct Batch {
    explicit Batch(View pages, std::uint32_t max_length = page_size)
        : extents(page_count(pages), Extent{~0U, ~0U}),
          room(pages.size() + 1), job{.max_length = max_length,
                                      .pages = pages,
                                      .extents = extents,
                                      .data = room.span(pages.size(), Edge::back)} {}

    [[nodiscard]] Bytes block(std::size_t page) const {
        const auto bytes = job.data.subspan(extents[page].offset, extents[page].length);
        return {bytes.begin(), bytes.end()};
    }

    /// Checks each block with liblz4, and returns how many there are.
    std::size_t verify() const {
        std::size_t fitted = 0;
        for (std::size_t i = 0; i < extents.size(); ++i) {
            const auto [offset, length] = extents[i];
            if (length == 0)
                continue;
            if (length > job.max_length || std::size_t{offset} + length > job.data.size()) {
                ADD_FAILURE() << "page " << i << ": " << length << " bytes at " << offset;
                continue;
            }
            Page page{};
            const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(&job.data[offset]),
                                                 reinterpret_cast<char*>(page.data()),
                                                 static_cast<int>(length), page_size);
            EXPECT_TRUE(size == page_size && std::ranges::equal(page, page_at(job.pages, i))) << i;
            ++fitted;
        }
        return fitted;
    }

    std::vector<Extent> extents;
    GuardedBuffer room;
    Job job;
};

class Contract : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "cpu") {
            engine = make_cpu_engine({.threads = 2});
            return;
        }
        if (!has_cuda)
            GTEST_SKIP() << "built without the CUDA Toolkit";
        use_emulator();
        engine = make_cuda_engine({.verify = GetParam() == "cuda", .chunk_pages = chunk});
    }

    std::unique_ptr<Engine> engine;
};

INSTANTIATE_TEST_SUITE_P(Engines, Contract, testing::Values("cpu", "cuda", "cuda_unverified"),
                         [](const auto& info) { return info.param; });

TEST_P(Contract, DescribesItself) {
    EXPECT_THAT(engine->name(),
                testing::MatchesRegex(GetParam() == "cpu" ? "cpu \\([a-z0-9]+\\)"
                                                          : "cuda \\(emulated.*\\)"));
    EXPECT_EQ(engine->codecs(), GetParam() == "cpu" ? 0b111U : 1U << TRUENO_CODEC_LZ4);
    EXPECT_EQ(engine->concurrency(), 2);
}

TEST_P(Contract, TakesJobsOfAnySize) {
    engine->compress({});
    for (const std::size_t count : {0U, 1U, 7U, chunk, chunk + 1, 4 * chunk + 3}) {
        GuardedBuffer input(count * page_size + 1);
        const Batch batch(input.place(real_pages(0, count), Edge::back));
        engine->compress(batch.job);
        EXPECT_GE(batch.verify(), count * 3 / 4) << count << " pages";
    }
}

TEST_P(Contract, MarksOnlyThePagesThatDoNotFit) {
    Bytes pages((2 * chunk + 1) * page_size);
    for (std::size_t i = 0; i < page_count(pages); i += 2)
        fill_random(std::span(pages).subspan(i * page_size, page_size), i);
    const Batch batch(pages);
    engine->compress(batch.job);
    EXPECT_EQ(batch.verify(), chunk);
    for (std::size_t i = 0; i < page_count(pages); ++i)
        EXPECT_EQ(batch.extents[i].length == 0, i % 2 == 0) << i;
}

TEST_P(Contract, KeepsToMaxLengthExactly) {
    const Page page = match_page(1000, 7, 2000, 1);
    const Batch free(page);
    engine->compress(free.job);
    const std::uint32_t length = free.extents[0].length;
    ASSERT_GT(length, 2000);

    for (const std::uint32_t limit : {0U, 1U, length - 1, length, length + 1}) {
        const Batch batch(page, limit);
        engine->compress(batch.job);
        EXPECT_EQ(batch.verify(), limit >= length ? 1 : 0) << "limit " << limit;
    }
}

TEST_P(Contract, RefusesBadJobsAndCarriesOn) {
    const Batch batch(real_pages(0, 2));
    std::vector<Job> bad(5, batch.job);
    bad[0].pages = batch.job.pages.first(2 * page_size - 1);
    bad[1].extents = batch.job.extents.first(1);
    bad[2].data = batch.job.data.first(2 * page_size - 1);
    bad[3].max_length = page_size + 1;
    bad[4].codec = static_cast<trueno_codec>(3);
    for (const Job& job : bad)
        EXPECT_THROW(engine->compress(job), std::invalid_argument);

    engine->compress(batch.job);
    EXPECT_GT(batch.verify(), 0);
}

TEST_P(Contract, GivesMoreThreadsThanItsConcurrencyTheSameResultsAsOne) {
    constexpr std::size_t count = 2 * chunk + 1;
    std::vector<std::unique_ptr<Batch>> batches;
    std::vector<std::future<void>> threads;
    for (std::size_t i = 0; i < 5; ++i) {
        const Job& job = batches.emplace_back(std::make_unique<Batch>(real_pages(i, count)))->job;
        threads.push_back(std::async(std::launch::async, [&] { engine->compress(job); }));
    }
    for (std::size_t i = 0; i < threads.size(); ++i) {
        threads[i].get();
        const Batch alone(batches[i]->job.pages);
        engine->compress(alone.job);
        EXPECT_GT(batches[i]->verify(), 0);
        for (std::size_t page = 0; page < count; ++page) {
            EXPECT_EQ(batches[i]->extents[page].offset, alone.extents[page].offset);
            EXPECT_TRUE(batches[i]->block(page) == alone.block(page));
        }
    }
}

// The module wipes a late batch, input and output, while the helper may still be working on it.
TEST_P(Contract, SurvivesAJobThatIsWipedMeanwhile) {
    const View original = real_pages(0, 2 * chunk);
    Bytes pages(original.begin(), original.end());
    const Batch batch(pages);
    {
        std::atomic<unsigned> passes = 0;
        const std::jthread module([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); ++passes) {
                std::ranges::fill(pages, 0);
                std::ranges::fill(batch.job.extents, Extent{~0U, ~0U});
                std::ranges::copy(original, pages.begin());
            }
        });
        for (unsigned jobs = 0; jobs < 4 || passes < 4; ++jobs)
            engine->compress(batch.job);
    }
    engine->compress(batch.job);
    EXPECT_GT(batch.verify(), 0);
}

TEST(CpuEngine, HasAThreadForEachCpuByDefault) {
    EXPECT_EQ(make_cpu_engine({})->concurrency(), std::thread::hardware_concurrency());
}

} // namespace
} // namespace trueno::test
