// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/sweep.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include "common/number.hpp"
#include "common/unique_fd.hpp"

namespace trueno {
namespace {

namespace fs = std::filesystem;

/// Empty if it cannot be read.
std::string first_line(const fs::path& file) {
    std::string line;
    std::ifstream input(file);
    std::getline(input, line);
    return line;
}

/// Returns 0 or the errno. Unlike write_all(), it gives way to a signal.
int write_line(const fs::path& file, std::string line) {
    line += '\n';
    const UniqueFd fd(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
    return fd.get() < 0 || ::write(fd.get(), line.data(), line.size()) < 0 ? errno : 0;
}

std::string idle_word(Duration age) {
    return age == Duration::zero()
               ? "all"
               : std::to_string(std::chrono::ceil<std::chrono::seconds>(age).count());
}

std::string explain(std::string_view file, const std::string& words, int error) {
    std::string text = fmt::format("writing '{}' to {} failed ({})", words, file,
                                   std::generic_category().message(error));
    if (file == "writeback" && error == ENOSPC)
        text += ": the backing device is full";
    else if (file == "writeback" && error == EIO)
        text += ": writeback_limit is spent, or a page could not be written";
    else if (error == ENOMEM)
        text += ": the next sweep takes the pages that are left";
    else if (error == EINVAL)
        text += ": see the kernel's log";
    return text;
}

} // namespace

struct Sweep::Step {
    const char* name;
    std::optional<Duration> age;
    const char* file = nullptr; ///< to write `words` to, once the pages are marked
    std::string words{};
    const char* setting = nullptr; ///< a file that must name something
    const char* lack = nullptr;    ///< what it means if that does not
};

Sweep::Sweep(SweepPolicy policy, fs::path block, Report report)
    : policy_(std::move(policy)), block_(std::move(block)), report_(std::move(report)) {}

void Sweep::run(const std::atomic<bool>& stopping) {
    const bool named = !policy_.devices.empty();
    for (const unsigned number : named ? policy_.devices : list_devices()) {
        const std::string device = fmt::format("zram{}", number);
        const std::string state = first_line(block_ / device / "initstate");
        if (named)
            note(device, state == "1"    ? ""
                         : state.empty() ? "there is no such device"
                                         : "it has no disksize yet");
        if (state == "1")
            sweep(device, stopping);
    }
}

std::vector<unsigned> Sweep::list_devices() const {
    std::vector<unsigned> numbers;
    std::error_code error;
    for (fs::directory_iterator entry(block_, error), end; !error && entry != end;
         entry.increment(error)) {
        constexpr std::string_view prefix = "zram";
        const std::string name = entry->path().filename();
        unsigned number = 0;
        if (name.starts_with(prefix) &&
            read_whole(std::string_view(name).substr(prefix.size()), number))
            numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    return numbers;
}

// Writeback is first, so that no effort goes into pages that are about to leave. Each step marks
// pages by its own age, so marking for its own sake is last.
void Sweep::sweep(const std::string& device, const std::atomic<bool>& stopping) {
    const std::string more = policy_.recompress_with.empty() ? "" : " " + policy_.recompress_with;
    for (const Step& step :
         {Step{"writeback", policy_.writeback_age, "writeback", "idle", "backing_dev",
               "it has no backing device"},
          Step{"recompression", policy_.recompress_age, "recompress", "type=idle" + more,
               "recomp_algorithm", "it has no secondary algorithm in recomp_algorithm"},
          Step{"marking", policy_.mark_age}})
        take(step, device, stopping);
}

void Sweep::take(const Step& step, const std::string& device, const std::atomic<bool>& stopping) {
    if (!step.age)
        return;
    const fs::path folder = block_ / device;
    const std::string subject = fmt::format("{} on {}", step.name, device);
    if (step.setting != nullptr)
        if (const std::string value = first_line(folder / step.setting);
            value.empty() || value == "none")
            return note(subject, step.lack);

    const auto succeeds = [&](const char* file, const std::string& words) {
        const int error = stopping ? EINTR : write_line(folder / file, words);
        // EAGAIN: somebody else is at the same work.
        if (error != 0 && error != EINTR && error != EAGAIN)
            note(subject, explain(file, words, error));
        return error == 0;
    };
    if (succeeds("idle", idle_word(*step.age)) &&
        (step.file == nullptr || succeeds(step.file, step.words)))
        note(subject, "");
}

void Sweep::note(const std::string& subject, const std::string& obstacle) {
    if (std::exchange(obstacles_[subject], obstacle) != obstacle && !obstacle.empty())
        report_(fmt::format("skipping {}: {}", subject, obstacle));
}

} // namespace trueno
