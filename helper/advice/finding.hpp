// SPDX-License-Identifier: GPL-2.0-only
// The doctor's checks. They only read files, and need no privilege.
#pragma once

#include "advice/machine.hpp"
#include "devices/snapshot.hpp"

namespace trueno::advice {

enum class Level : std::uint8_t {
    ok,
    unchecked, ///< what it takes could not be read
    note,      ///< may well be meant
    warning,   ///< it works, but worse than it could
    problem,   ///< it does not work
};

/// As in a Failure, the texts have no capital or full stop.
struct Finding {
    Level level = Level::ok;
    std::string check; ///< scripts go by this name
    std::string cause;
    std::string cure{};
    std::string device{};
};

using Findings = std::vector<Finding>;

struct Patient {
    Root root;
    std::vector<devices::Snapshot> devices; ///< those that are set up
    GpuSurvey gpu;
    std::string simd; ///< as survey_simd()
};

/// Which driver is loaded, and what keeps ours from loading, now or at the next boot.
void check_module(const Patient& patient, Findings& findings);
/// Whether the kernel swaps to the devices, and how.
void check_swap(const Patient& patient, Findings& findings);
/// The GPU and the helper, and each device's codec, counters and limit.
void check_devices(const Patient& patient, Findings& findings);

} // namespace trueno::advice
