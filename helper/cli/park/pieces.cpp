// SPDX-License-Identifier: GPL-2.0-only
#include "cli/park/pieces.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <fmt/format.h>

#include "common/signal_delay.hpp"
#include "common/size.hpp"

namespace trueno::park {
namespace {

/// Others may take the room meanwhile, so a round lasts well under a second.
constexpr std::uint64_t round_bytes_per_thread = 128 << 20;

void run_round(std::span<const Piece> pieces, unsigned threads, std::atomic<std::uint64_t>& done,
               const std::function<void(std::uint64_t)>& on_progress) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&](bool reports) {
        for (std::size_t at = next++; at < pieces.size() && !SignalDelay::due(); at = next++) {
            pieces[at].move();
            done += pieces[at].bytes;
            if (reports)
                on_progress(done);
        }
    };
    std::vector<std::future<void>> helpers;
    // One that gets no thread, as under pids.max, is deferred, and then finds nothing to do.
    while (helpers.size() + 1 < std::min<std::size_t>(threads, pieces.size()))
        helpers.push_back(std::async(std::launch::async | std::launch::deferred, work, false));
    work(true);
    for (std::future<void>& helper : helpers)
        helper.get();
}

} // namespace

void add_pieces(std::vector<Piece>& pieces, const procfs::Runs& runs,
                const std::function<void(const procfs::Runs&)>& move) {
    for (procfs::Runs& part : by_window(runs, piece_bytes)) {
        const std::uint64_t bytes = bytes_in(part);
        pieces.push_back({bytes, std::bind_front(move, std::move(part))});
    }
}

std::uint64_t bytes_of(std::span<const Piece> pieces) {
    std::uint64_t bytes = 0;
    for (const Piece& piece : pieces)
        bytes += piece.bytes;
    return bytes;
}

Meter::Meter(std::ostream& err, std::uint64_t total_bytes)
    : total_bytes_(total_bytes), bar_(err, bench::error_terminal_columns(), total_bytes, start_) {}

void Meter::show(std::uint64_t done_bytes) {
    const auto now = bench::ProgressBar::Clock::now();
    const std::chrono::duration<double, std::nano> spent = now - start_;
    bar_.label(fmt::format("of {}, {:.2f} GB/s", format_size(total_bytes_),
                           static_cast<double>(done_bytes) / spent.count()));
    bar_.show(std::min(done_bytes, total_bytes_), now);
}

std::optional<Room> work_through(std::span<const Piece> pieces, unsigned threads,
                                 const std::function<Room()>& room,
                                 const std::function<void(std::uint64_t)>& on_progress) {
    std::atomic<std::uint64_t> done = 0;
    while (!pieces.empty() && !SignalDelay::due()) {
        Room left = room();
        if (left.bytes < pieces.front().bytes)
            return left;
        const std::uint64_t most = std::min(left.bytes / 2, round_bytes_per_thread * threads);
        std::size_t count = 1;
        for (std::uint64_t bytes = pieces.front().bytes;
             count < pieces.size() && bytes + pieces[count].bytes <= most; ++count)
            bytes += pieces[count].bytes;
        run_round(pieces.first(count), threads, done, on_progress);
        pieces = pieces.subspan(count);
    }
    return std::nullopt;
}

} // namespace trueno::park
