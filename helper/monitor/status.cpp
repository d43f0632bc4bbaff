// SPDX-License-Identifier: GPL-2.0-only
#include "monitor/status.hpp"

#include <fmt/core.h>

#include "common/size.hpp"
#include "common/text.hpp"

namespace trueno::monitor {
namespace {

using devices::Driver;
using devices::Snapshot;

/// Nothing if `text` is empty.
std::string entry(std::string_view label, const std::string& text) {
    return text.empty() ? "" : fmt::format("{:<13}{}\n", label, displayable(text));
}

/// The phrases that are not empty.
std::string phrases(std::vector<std::string> all) {
    std::erase(all, "");
    return joined(all, ", ");
}

/// Empty if `count` is unknown or zero.
std::string if_any(const char* label, devices::Count count) {
    return count.value_or(0) == 0 ? "" : fmt::format("{} {}", label, count.value_or(0));
}

std::string size_if_any(const char* label, devices::Count bytes) {
    return bytes.value_or(0) == 0 ? ""
                                  : fmt::format("{} {}", label, format_size(bytes.value_or(0)));
}

std::string algorithm_line(const Snapshot& device) {
    return phrases(
        {device.algorithm, device.simd.empty() ? "" : "simd " + device.simd,
         device.backend.empty() ? "" : "backend " + device.backend,
         device.secondaries.empty() ? "" : "then " + joined(device.secondaries, " and ")});
}

std::string ratio_line(const Snapshot& device) {
    const auto ratio = device.ratio();
    const std::int64_t saved = device.saved_bytes();
    const std::string outcome = saved < 0 ? "costs " + format_size(-saved) + " more than the data"
                                          : "saves " + format_size(saved);
    return ratio       ? fmt::format("{:.2f}, which {}", *ratio, outcome)
           : saved > 0 ? "same-filled pages only, which " + outcome
                       : "";
}

std::string form_lines(const Snapshot& device) {
    std::string text;
    for (const Form& form : forms_of(device))
        if (form.pages != 0)
            text += entry(text.empty() ? "  pages" : "",
                          fmt::format("{:<8}{:>10}{}", form.name, form.pages,
                                      size_if_any("  in", form.bytes)));
    return text;
}

std::string staging_line(const Snapshot& device) {
    const auto count = [&](const char* file) { return device.number(file).value_or(0); };
    if (device.backend == "async")
        return fmt::format("pages that fell back to the writer {}", count("fallback_pages"));
    if (device.backend != "gpu" && count("helper_pages") == 0)
        return {};
    return fmt::format("pages by the {} {}, fallback to the CPU {}",
                       device.driver == Driver::ublk ? "GPU" : "helper", count("helper_pages"),
                       count("fallback_pages"));
}

std::string trouble_line(const Snapshot& device) {
    const bool pressed = !device.limit_pressure.empty() && device.limit_pressure != "none";
    return phrases({pressed ? device.limit_pressure + " the memory limit" : "",
                    device.number("staging_full") == 1 ? "staging is full" : "",
                    if_any("failed reads", device.reads.failures),
                    if_any("failed writes", device.writes.failures),
                    if_any("pages refused at the limit", device.number("refused_pages")),
                    if_any("checksum errors", device.number("checksum_errors")),
                    if_any("results rejected", device.number("rejected_pages")),
                    if_any("late batches", device.number("late_batches"))});
}

std::string device_text(const Snapshot& device) {
    const std::string path = device.path();
    if (!device.set_up())
        return entry(path + " ", "not set up");
    std::string text = entry(path + " ", phrases({format_size(device.disk_bytes),
                                                  device.driver == Driver::ublk ? "on ublk" : "",
                                                  describe_use(device)}));
    if (device.dead)
        return text + entry("  trouble", "its server was killed and its data is gone: run "
                                         "'trueno-zram reset " +
                                             device.name + "'");
    const devices::Memory& memory = device.memory;
    text += entry("  algorithm", algorithm_line(device));
    text += entry("  data", fmt::format("{}, compressed to {}", format_size(memory.data_bytes),
                                        format_size(memory.compressed_bytes)));
    text += entry("  memory",
                  phrases({format_size(memory.used_bytes), size_if_any("peak", memory.peak_bytes),
                           size_if_any("limit", memory.limit_bytes),
                           size_if_any("staging", device.number("staging_bytes")),
                           size_if_any("reserved", device.number("reserved_bytes"))}));
    text += entry("  ratio", ratio_line(device)) + form_lines(device);
    text += entry("  batches", staging_line(device));
    if (device.driver == Driver::ublk && device.backend == "gpu")
        text += entry("  GPU", device.helper);
    if (device.backing)
        text += entry("  backing",
                      format_size(device.backing->stored_bytes) + " on " + device.backing->path);
    text += entry("  I/O", fmt::format("{} written, {} read", format_size(device.writes.bytes),
                                       format_size(device.reads.bytes)));
    return text + entry("  trouble", trouble_line(device));
}

} // namespace

std::string status_text(const Overview& overview) {
    std::string text = entry("driver", !overview.driver ? "no zram module is loaded"
                                       : overview.driver == Driver::stock ? "stock zram"
                                                                          : "trueno_zram");
    if (const auto& helper = overview.helper) {
        text +=
            entry("helper", phrases({describe(*helper), size_if_any("ring", helper->ring_bytes)}));
        text += entry("GPU", overview.gpus.empty() ? "none with NVIDIA's driver"
                                                   : joined(overview.gpus, ", "));
    }
    for (const Snapshot& device : overview.devices)
        text += '\n' + device_text(device);
    if (overview.devices.empty())
        text += "\nNo device is set up: 'trueno-zram create' makes one.\n";
    return text;
}

} // namespace trueno::monitor
