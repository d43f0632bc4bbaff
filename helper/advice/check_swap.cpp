// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>

#include <fmt/core.h>

#include "advice/finding.hpp"
#include "common/size.hpp"

namespace trueno::advice {
namespace {

using devices::Snapshot;
using devices::Swap;

constexpr const char* to_persist =
    "'trueno-zram recommend --only sysctl' prints a file that keeps it";

Finding judge_use(const Snapshot& device, bool others_swap) {
    const auto& swap = device.uses.swap;
    if (device.dead)
        return {Level::problem, "ublk", "its server was killed, and its data is gone",
                "stop what uses it, and run 'trueno-zram reset " + device.name + "'"};
    if (swap && swap->used_bytes >= swap->size_bytes / 10 * 9)
        return {Level::warning, "swap",
                fmt::format("its swap is nearly full: {} of {}", format_size(swap->used_bytes),
                            format_size(swap->size_bytes)),
                "add a device with 'trueno-zram create --swap', or run less"};
    if (swap)
        return {Level::ok, "swap",
                fmt::format("{} of swap with {}, at priority {}", format_size(device.disk_bytes),
                            device.algorithm, swap->priority)};
    if (!device.uses.mountpoints.empty() || !device.uses.holders.empty())
        return {Level::ok, "swap", "it is in use, though not as swap"};
    // mkswap would destroy what a program keeps on the raw device.
    return {others_swap ? Level::note : Level::problem, "swap",
            "it is set up, but neither swap nor mounted",
            fmt::format("if it holds nothing that you need, run 'mkswap {0} && swapon -p 100 {0}'",
                        device.path())};
}

void check_priorities(const Patient& patient, const Swap& first, Findings& findings) {
    for (const Swap& other : devices::read_swaps(patient.root)) {
        const bool compressed = std::ranges::any_of(patient.devices, [&](const Snapshot& device) {
            return device.uses.swap && device.uses.swap->path == other.path;
        });
        if (compressed || other.priority < first.priority)
            continue;
        findings.push_back(
            {Level::warning, "priority",
             fmt::format("{} has swap priority {} and {} has {}, so {} go to the disk", other.path,
                         other.priority, first.path, first.priority,
                         other.priority == first.priority ? "half of the pages" : "pages first"),
             other.priority < 32767
                 ? fmt::format("run 'swapoff {0} && swapon -p {1} {0}', and set that priority "
                               "where the device is set up",
                               first.path, std::max(100, other.priority + 1))
                 : "lower the disk's pri= in /etc/fstab, and turn its swap off and on"});
    }
}

void check_zswap(const Root& root, Findings& findings) {
    const std::string file = "/sys/module/zswap/parameters/enabled";
    const auto enabled = root.text(file);
    if (!enabled && root.exists(file))
        findings.push_back(
            {Level::unchecked, "zswap", file + " cannot be read", "run this as root"});
    else if (enabled == "Y" || enabled == "1")
        findings.push_back(
            {Level::warning, "zswap",
             "zswap is on: it compresses pages with its own codec first, and the "
             "device gets only what it rejects or evicts",
             "run 'echo 0 > " + file + "', and put zswap.enabled=0 on the kernel's command line"});
    else
        findings.push_back({Level::ok, "zswap", "zswap is off"});
}

void check_sysctls(const Root& root, Findings& findings) {
    const auto judge = [&](const char* name, const char* wanted, Level level,
                           bool (*suits)(std::uint64_t), const char* harm) {
        const auto value = root.number(std::string("/proc/sys/vm/") + name);
        if (!value)
            findings.push_back({Level::unchecked, name, fmt::format("vm.{} cannot be read", name),
                                "run this on the host, with /proc mounted"});
        else if (suits(*value))
            findings.push_back({Level::ok, name, fmt::format("vm.{} is {}", name, *value)});
        else
            findings.push_back(
                {level, name, fmt::format("vm.{} is {}, so {}", name, *value, harm),
                 fmt::format("run 'sysctl vm.{}={}'; {}", name, wanted, to_persist)});
    };
    judge(
        "page-cluster", "0", Level::warning, [](std::uint64_t value) { return value == 0; },
        "a fault can decode pages that nobody asked for");
    judge(
        "swappiness", "180", Level::note, [](std::uint64_t value) { return value >= 100; },
        "the kernel would rather drop cached files than swap to RAM");
}

} // namespace

void check_swap(const Patient& patient, Findings& findings) {
    if (patient.devices.empty()) {
        findings.push_back({Level::problem, "swap", "no compressed RAM disk is set up",
                            "run 'trueno-zram create --swap --size 50%'; for every boot, see "
                            "'trueno-zram recommend'"});
    } else if (!patient.root.read("/proc/swaps")) {
        findings.push_back({Level::unchecked, "swap", "/proc/swaps cannot be read",
                            "run this on the host, under a kernel with CONFIG_SWAP"});
        return;
    }

    const Swap* first = nullptr;
    for (const Snapshot& device : patient.devices)
        if (const auto& swap = device.uses.swap;
            swap && (!first || swap->priority > first->priority))
            first = &*swap;
    for (const Snapshot& device : patient.devices)
        findings.emplace_back(judge_use(device, first != nullptr)).device = device.name;
    if (first == nullptr)
        return;
    check_priorities(patient, *first, findings);
    check_zswap(patient.root, findings);
    check_sysctls(patient.root, findings);
}

} // namespace trueno::advice
