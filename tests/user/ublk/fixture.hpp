// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "support/corpus.hpp"
#include "support/patterns.hpp"
#include "support/seed.hpp"
#include "ublk/request.hpp"

namespace trueno::ublk {

using namespace std::chrono_literals;
using test::Page;
using test::seed;

inline constexpr std::size_t mib = 1 << 20;

template <typename Condition>
bool eventually(const Condition& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 120s;
    while (!condition() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(1ms);
    return condition();
}

/// A real page, whose last word is `stamp`.
inline Page real_page(std::uint64_t stamp) {
    const auto pages = test::corpus();
    Page page;
    std::memcpy(page.data(), test::page_at(pages, stamp % test::page_count(pages)).data(),
                page_size);
    std::memcpy(&page[page_size - sizeof(stamp)], &stamp, sizeof(stamp));
    return page;
}

inline Page same_page(std::uint64_t word) {
    Page page;
    for (std::size_t at = 0; at < page_size; at += sizeof(word))
        std::memcpy(&page[at], &word, sizeof(word));
    return page;
}

/// Mostly real. Its last word is `stamp`, from which it follows.
inline Page any_page(std::uint64_t stamp) {
    if (stamp % 8 > 1)
        return real_page(stamp);
    Page page = stamp % 8 == 0 ? same_page(stamp) : test::random_page(stamp);
    std::memcpy(&page[page_size - sizeof(stamp)], &stamp, sizeof(stamp));
    return page;
}

inline StoreSettings settings_with(Backend backend, std::size_t pages, std::size_t pool_bytes) {
    return {.disk_bytes = pages * page_size,
            .pool_bytes = pool_bytes,
            .backend = backend,
            .batch_pages = 32,
            .times = {}};
}

/// A store on the real library, whose batches a test can hold up or spoil.
class Disk {
    zram::Compressor compressor_{{.threads = 2, .gpu_use = zram::GpuUse::never, .gpus = {}}};
    std::atomic<bool> held_ = false;
    /// On the stack, TSan would take its mutexes for those of an earlier store there.
    std::unique_ptr<Store> store_;

public:
    using Spoil =
        std::function<void(std::span<std::uint8_t>, std::span<zram::Block>, zram::Report&)>;

    explicit Disk(const StoreSettings& settings, const Spoil& spoil = {})
        : store_(std::make_unique<Store>(settings, compress(settings, spoil))), store(*store_),
          packer(store.make_packer()) {}
    ~Disk() { release(); }

    void hold() { held_ = true; }
    void release() {
        held_ = false;
        held_.notify_all();
    }

    bool write(std::uint64_t index, const Page& page) {
        return store.write(index, page, packer) == 1;
    }
    Page read(std::uint64_t index) {
        Page page;
        EXPECT_TRUE(store.read(index, page, packer)) << index;
        return page;
    }
    Statistics counts() { return store.counters().snapshot(); }
    bool drains() {
        return eventually([&] { return counts().staged_pages == 0; });
    }

    Store& store;
    Packer packer;

private:
    CompressBatch compress(StoreSettings settings, const Spoil& spoil) {
        settings.backend = Backend::async;
        return [this, spoil, real = compress_with(compressor_, settings)](auto pages, auto data,
                                                                          auto blocks) {
            held_.wait(true);
            zram::Report report = real(pages, data, blocks);
            if (spoil)
                spoil(data, blocks, report);
            return report;
        };
    }
};

inline ublksrv_io_desc request_for(unsigned operation, std::uint64_t first, std::uint32_t pages) {
    ublksrv_io_desc request{};
    request.op_flags = operation;
    request.start_sector = first * 8;
    request.nr_sectors = pages * 8;
    return request;
}

} // namespace trueno::ublk
