// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/publisher.hpp"

#include <algorithm>

namespace trueno::ublk {

Publisher::Publisher(StatusFile& file, Status status, Counters& counters,
                     const zram::Compressor& compressor)
    : file_(file), status_(std::move(status)), counters_(counters), compressor_(compressor) {
    publish();
    thread_ = std::thread([this] { run(); });
}

Publisher::~Publisher() {
    stopping_ = true;
    counters_.announce();
    thread_.join();
}

void Publisher::publish() {
    const auto gpus = compressor_.gpus();
    const auto works = [](const zram::Gpu& gpu) { return gpu.failure.empty(); };
    if (gpus.empty())
        status_.gpu = "none";
    else
        status_.gpu = std::ranges::any_of(gpus, works) ? "ready" : "failed";
    status_.statistics = counters_.snapshot();
    file_.update(status_);
}

void Publisher::run() {
    constexpr std::chrono::milliseconds period{20};
    while (!stopping_) {
        counters_.await_change();
        try {
            publish();
        } catch (const std::bad_alloc&) {
            counters_.announce();
        }
        std::this_thread::sleep_for(period);
    }
}

} // namespace trueno::ublk
