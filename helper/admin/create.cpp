// SPDX-License-Identifier: GPL-2.0-only
#include "admin/create.hpp"

#include <algorithm>
#include <cstring>
#include <ostream>

#include <fmt/core.h>

#include "admin/control.hpp"
#include "admin/swap.hpp"
#include "admin/tool.hpp"
#include "common/failure.hpp"
#include "common/signal_block.hpp"
#include "common/size.hpp"
#include "common/text.hpp"
#include "spec/algorithm.hpp"

namespace trueno::admin {
namespace {

using devices::Driver;
using devices::Snapshot;

/// A device is reached by adding all those below it.
constexpr unsigned max_new_number = 255;
/// The kernel keeps sizes signed, and rounds them up.
constexpr std::uint64_t max_size = std::uint64_t{1} << 62;
constexpr std::uint64_t min_swap_pages = 10;

void warn(std::ostream& err, const std::string& text) {
    err << "trueno-zram: " << displayable(text) << '\n';
}

void check_sizes(const CreateOptions& options) {
    const auto page = static_cast<std::uint64_t>(::getpagesize());
    const std::uint64_t least = options.swap ? min_swap_pages * page : page;
    if (options.size < least)
        throw Failure(Exit::usage, fmt::format("--size {} is too small", format_size(options.size)),
                      fmt::format("give {} or more; a number without a unit is bytes",
                                  format_short_size(least)));
    if (options.mem_limit != 0 && options.mem_limit < page)
        throw Failure(Exit::usage, "--mem-limit is less than a page",
                      "give a unit, as in 2G; a number without one is bytes");
    if (std::max(options.size, options.mem_limit) > max_size)
        throw Failure(Exit::usage, "a size may be at most " + format_short_size(max_size));
}

bool needs_our_driver(const std::optional<std::string>& algorithm) {
    return algorithm && (algorithm->find(':') != std::string::npos || algorithm == "adaptive" ||
                         algorithm == "stencil");
}

/// Stock zram before Linux 6.12 also takes names from the crypto API, which only it can judge.
void check_algorithm(const std::string& text, std::optional<Driver> driver) {
    const bool plain =
        !text.empty() && text.size() < 64 &&
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
    if (driver != Driver::stock || !plain)
        spec::parse(text);
    if (driver == Driver::stock && needs_our_driver(text))
        throw Failure(
            Exit::unsupported,
            fmt::format("stock zram is the driver here, and '{}' needs trueno_zram", text),
            "give a plain name such as lz4, or see 'trueno-zram doctor'");
}

void load_driver(const CreateOptions& options, std::ostream& err) {
    if (::geteuid() != 0)
        throw Failure(Exit::permission, "no zram driver is loaded", "run this as root");
    const auto cause = run_tool({"modprobe", "--use-blacklist", "trueno_zram"});
    if (devices::zram_driver(Root()))
        return;
    const std::string message = "cannot load trueno_zram: " + cause.value_or("it is blacklisted");
    if (needs_our_driver(options.algorithm) || run_tool({"modprobe", "--use-blacklist", "zram"}) ||
        !devices::zram_driver(Root()))
        throw Failure(Exit::no_driver, message,
                      "'trueno-zram doctor' says why, and 'trueno-zram ublk' needs no module");
    warn(err, message + "; using stock zram");
}

/// Whether somebody has begun to set it up by hand. A reset would forget these.
bool is_prepared(const Snapshot& device) {
    return device.backing || !device.secondaries.empty() || device.memory.limit_bytes != 0;
}

/// Holds a device until it is finished, and else leaves it unused, or gone if it is new.
class Draft {
public:
    /// For a device that exists, or else for a new one: `name`, or any if that is empty.
    Draft(const Control& control, std::string name, std::ostream& err)
        : control_(control), err_(err), name_(std::move(name)),
          before_(devices::read_device(Root(), name_)), added_(!before_) {
        if (name_.empty())
            name_ = control_.add();
        else if (added_)
            add_named();
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() {
        if (changed_ && before_ && is_prepared(*before_))
            undo_prepared(*before_);
        else if (added_ || changed_)
            undo(name_, added_);
    }

    [[nodiscard]] const std::string& name() const { return name_; }

    /// Returns an errno other than EBUSY, or 0.
    int set(const char* file, const std::string& value) {
        const int error = control_.set(name_, file, value);
        changed_ = changed_ || error == 0;
        if (error == EBUSY) {
            keep(); // It is that program's now.
            throw Failure(Exit::busy, "another program has just set up /dev/" + name_, "try again");
        }
        return error;
    }

    void keep() { added_ = changed_ = false; }

private:
    void undo(const std::string& name, bool remove) const {
        if (const int error = remove ? control_.remove(name) : control_.reset(name))
            warn(err_, fmt::format("cannot undo /dev/{0}: {1}; run 'trueno-zram reset {0}'", name,
                                   std::strerror(error)));
    }

    /// The user will run the command again, and must not get a lesser device unawares.
    void undo_prepared(const Snapshot& before) const {
        // Both drivers refuse this once the device has a size.
        if (control_.set(name_, "comp_algorithm", before.algorithm) == 0)
            return;
        undo(name_, false);
        warn(err_,
             "a reset of " + before.path() + " forgets its earlier settings; write them again");
    }

    void add_named() const {
        const unsigned wanted = devices::number_in(name_, "zram").value_or(0);
        if (wanted > max_new_number)
            throw Failure(Exit::not_found, "there is no /dev/" + name_,
                          fmt::format("name one up to zram{}, or use --find", max_new_number));
        std::vector<std::string> spare;
        const auto remove_spare = [&] {
            for (const std::string& name : spare)
                if (Root().number("/sys/block/" + name + "/disksize") == 0)
                    undo(name, true);
        };
        try {
            for (std::string name; (name = control_.add()) != name_;) {
                spare.push_back(name);
                if (devices::number_in(name, "zram") > wanted)
                    throw Failure(Exit::busy, "another program has just added /dev/" + name_,
                                  "try again");
            }
        } catch (const Failure&) {
            remove_spare();
            throw;
        }
        remove_spare();
    }

    const Control& control_;
    std::ostream& err_;
    std::string name_;
    std::optional<Snapshot> before_;
    bool added_;
    bool changed_ = false;
};

/// Empty if there is none.
std::string first_free() {
    for (const Snapshot& device : devices::read_devices(Root()))
        if (device.driver != Driver::ublk && !device.set_up() && !is_prepared(device))
            return device.name;
    return {};
}

Snapshot read_draft(const Draft& draft) {
    return devices::read_named(Root(), {draft.name()}).front();
}

void set_algorithm(Draft& draft, const std::string& text) {
    const int error = draft.set("comp_algorithm", text);
    if (error == 0)
        return;
    const Snapshot device = read_draft(draft);
    const auto& offered = device.algorithms;
    const std::string name = text.substr(0, text.find(':'));
    if (error == EINVAL && std::ranges::count(offered, name) == 0)
        throw Failure(
            std::ranges::count(spec::algorithm_names(), name) ? Exit::unsupported : Exit::usage,
            "this kernel has no algorithm '" + name + "'", "use one of " + joined(offered, ", "));
    throw errno_failure(error, "the driver refuses the algorithm '" + text + "'",
                        device.driver == Driver::stock
                            ? "see whether 'modprobe crypto-" + name + "' finds its module"
                            : "dmesg says why");
}

void set_params(Draft& draft, const std::string& text) {
    const int error = draft.set("algorithm_params", text);
    if (error == 0)
        return;
    if (!Root().exists("/sys/block/" + draft.name() + "/algorithm_params"))
        throw Failure(Exit::unsupported, "this kernel's zram takes no parameters",
                      "leave out --algorithm-params");
    throw Failure(
        error == EINVAL || error == ERANGE ? Exit::usage : Exit::failure,
        fmt::format("the driver refuses the parameters '{}': {}", text, std::strerror(error)),
        "write them like 'level=3 dict=/path'; a swap priority is --priority");
}

void configure(Draft& draft, const CreateOptions& options) {
    if (options.algorithm)
        set_algorithm(draft, *options.algorithm);
    if (options.algorithm_params)
        set_params(draft, *options.algorithm_params);
    if (const int error = draft.set("disksize", std::to_string(options.size)))
        throw errno_failure(error, "cannot make a device of " + format_size(options.size),
                            error == ENOMEM ? "its table has to fit in RAM: give a smaller --size"
                                            : "dmesg may say why");
    // Only now is the device surely ours, and a limit on another's would fail its writes.
    if (options.mem_limit != 0)
        if (const int error = draft.set("mem_limit", std::to_string(options.mem_limit)))
            throw errno_failure(error, "cannot limit the memory of /dev/" + draft.name());
    if (options.swap)
        start_swap(draft.name(), options.priority.value_or(default_priority), false);
}

} // namespace

Snapshot create(const Root& root, const CreateOptions& options, std::ostream& err) {
    check_sizes(options);
    const std::string name = options.device ? devices::device_name(root, *options.device) : "";
    if (devices::number_in(name, "ublkb"))
        throw Failure(Exit::usage, "create makes zram devices", "use 'trueno-zram ublk'");
    const auto driver = devices::zram_driver(root);
    if (options.algorithm)
        check_algorithm(*options.algorithm, driver);
    const auto refuse_if_taken = [&] {
        if (const auto device = devices::read_device(root, name); device && device->set_up())
            throw Failure(Exit::busy, device->path() + " is already set up",
                          "use --find, or discard its data with 'trueno-zram reset " + name + "'");
    };
    refuse_if_taken();
    require_live(root);
    if (!driver)
        load_driver(options, err);

    const Control control;
    refuse_if_taken();
    // A Ctrl-C takes effect once the device is whole, or undone.
    const SignalBlock uninterrupted;
    Draft draft(control, name.empty() ? first_free() : name, err);
    configure(draft, options);
    draft.keep();

    Snapshot device = read_draft(draft);
    if (device.backend == "gpu" && device.helper == "none")
        warn(err, "no helper is attached, so the CPU compresses until trueno-zramd starts");
    return device;
}

} // namespace trueno::admin
