// SPDX-License-Identifier: GPL-2.0-only
// A ring of batches, which writers fill and one thread drains. A writer never waits for a batch.
#pragma once

#include <chrono>
#include <condition_variable>

#include "ublk/table.hpp"

namespace trueno::ublk {

struct StageTimes {
    /// A batch closes once no write has come for a period of this length,
    std::chrono::milliseconds flush{10};
    /// or at this age.
    std::chrono::milliseconds max_age{500};
};

class Stage {
public:
    static constexpr std::size_t batch_count = 4;

    struct Batch {
        std::span<std::uint8_t> pages;
        /// Whose each page was. The table knows whether it still is.
        std::span<std::atomic<Table::Index>> owners;

        [[nodiscard]] PageRoom page(std::size_t entry) const {
            return pages.subspan(entry * page_size).first<page_size>();
        }
        [[nodiscard]] Batch part(std::size_t first, std::size_t count) const {
            return {pages.subspan(first * page_size, count * page_size),
                    owners.subspan(first, count)};
        }
    };

    static constexpr std::size_t footprint(std::size_t batch_pages) {
        return batch_count * batch_pages * (page_size + sizeof(Table::Index));
    }

    Stage(Table& table, std::size_t batch_pages, StageTimes times);

    /// Copies the page into the open batch and points its slot there. False, with the slot as it
    /// was, if no batch is free or the pool is nearly full.
    [[nodiscard]] bool add(Table::Index index, PageView page);

    /// Compresses and stores every staged page on the calling thread, wherever the drain has got
    /// to, and so frees what they were charged beyond their size.
    void settle_all(Packer& packer);

    /// Waits for the oldest batch to close. Nothing after stop().
    std::optional<Batch> take();
    /// Wipes and frees the batch that take() gave, all of whose pages have been settled.
    void give_back(const Batch& batch);
    void stop();

private:
    using Clock = std::chrono::steady_clock;
    struct Progress {
        std::size_t pages = 0;
        std::size_t writers = 0; ///< who have an entry, and have not yet set their slots
        Clock::time_point opened;
    };

    [[nodiscard]] Batch batch_at(std::uint64_t serial) const {
        return all_.part(serial % batch_count * batch_pages_, batch_pages_);
    }

    Table& table_;
    const std::size_t batch_pages_;
    const StageTimes times_;
    Region page_memory_;
    Region owner_memory_;
    const Batch all_;

    /// Guards the rest. No other lock is held with it.
    std::mutex mutex_;
    std::condition_variable changed_;
    std::array<Progress, batch_count> progress_;
    /// Batches ever closed, and ever given back. They are the serials of the open and the oldest.
    std::uint64_t closed_ = 0;
    std::uint64_t drained_ = 0;
    bool stopping_ = false;
};

} // namespace trueno::ublk
