// SPDX-License-Identifier: GPL-2.0-only
// Copies the counters to the status file on a thread of its own, since a write to a file may wait
// for memory. It sleeps while the device is idle.
#pragma once

#include <thread>

#include <trueno_zram/batch.hpp>

#include "ublk/counters.hpp"

namespace trueno::ublk {

class Publisher {
public:
    /// `status` has all that does not change.
    Publisher(StatusFile& file, Status status, Counters& counters,
              const zram::Compressor& compressor);
    ~Publisher();

private:
    void publish();
    void run();

    StatusFile& file_;
    Status status_;
    Counters& counters_;
    const zram::Compressor& compressor_;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

} // namespace trueno::ublk
