// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/options.hpp"

#include <charconv>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "library/gpu_list.hpp"
#include "trueno_zram_ring.h"

namespace trueno {
namespace {

/// CLI11's own conversion would read "010" as octal and an empty value as zero.
template <typename Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, Number& target, unsigned max,
                        const std::string& help) {
    const auto convert = [name, &target, max](const std::string& text) {
        unsigned value = 0;
        const char* end = text.data() + text.size();
        const auto [rest, error] = std::from_chars(text.data(), end, value);
        if (error != std::errc{} || rest != end || value > max)
            throw UsageError(
                fmt::format("{} needs a whole number from 0 to {}, not '{}'", name, max, text));
        target = static_cast<Number>(value);
    };
    return app.add_option_function<std::string>(name, convert, help)->type_name("N");
}

CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                      const std::string& help) {
    return app.add_option(name, values, help)->allow_extra_args(false);
}

CLI::Option* add_flag(CLI::App& app, const std::string& name, const std::string& help) {
    return app.add_flag(name, help)->disable_flag_override();
}

bool given(const CLI::Option* option) {
    return option->count() != 0;
}

EngineKind engine_named(const std::string& name) {
    if (name == "cuda")
        return EngineKind::cuda;
    if (name == "cpu")
        return EngineKind::cpu;
    throw UsageError(fmt::format("--engine needs cuda or cpu, not '{}'", name));
}

std::vector<int> gpus_named(const std::vector<std::string>& values) {
    try {
        return library::parse_gpu_list(values);
    } catch (const std::invalid_argument& error) {
        throw UsageError(error.what());
    }
}

void refuse(const CLI::Option* option, const char* reason) {
    if (given(option))
        throw UsageError(fmt::format("{} {}", option->get_name(), reason));
}

Options printing(const std::string& text) {
    Options options;
    options.action = Action::print;
    options.text = text;
    return options;
}

} // namespace

Options parse_options(const std::vector<std::string>& arguments) {
    Options options;
    std::string engine_name = "cuda";
    std::vector<std::string> devices;

    CLI::App app("Compresses batches of pages for trueno_zram devices with backend=gpu.",
                 "trueno-zramd");
    app.set_version_flag(
        "--version",
        fmt::format("trueno-zramd {} (ring version {})", TRUENO_VERSION, TRUENO_RING_VERSION),
        "Print the version and exit");
    const auto* engine = app.add_option("--engine", engine_name, "What compresses (default: cuda)")
                             ->type_name("cuda|cpu");
    const auto* device =
        add_list(app, "--device", devices, "CUDA's GPUs; may be repeated (default: 0)")
            ->type_name("N,N|all");
    const auto* no_verify =
        add_flag(app, "--no-verify", "Skip the GPU's own check; the module still checks each page");
    const auto* threads = add_number(app, "--threads", options.threads, TRUENO_RING_MAX_BATCHES,
                                     "Threads of the cpu engine (default: 0, one per CPU)");
    const auto* batches = add_number(app, "--batches", options.batches, TRUENO_RING_MAX_BATCHES,
                                     "Buffers in the ring (default: 0, the module's choice)");
    const auto* batch_pages =
        add_number(app, "--batch-pages", options.batch_pages, TRUENO_RING_MAX_BATCH_PAGES,
                   "Pages in each buffer (default: 0, the module's choice)");
    const auto* status = add_flag(app, "--status", "Print the helper's and the devices' status");
    const auto* events = add_flag(app, "--events", "Follow the module's events, one line each");

    try {
        // CLI11 consumes its vector from the back.
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        return printing(app.help());
    } catch (const CLI::CallForVersion&) {
        return printing(app.version() + "\n");
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }

    options.engine = engine_named(engine_name);
    options.verify = !given(no_verify);
    if (given(device))
        options.gpus = gpus_named(devices);
    if (given(status)) {
        options.action = Action::status;
        refuse(events, "cannot be combined with --status");
    } else if (given(events)) {
        options.action = Action::events;
    }

    if (options.action != Action::serve) {
        for (const auto* option : {engine, device, no_verify, threads, batches, batch_pages})
            refuse(option, "cannot be combined with --status or --events");
    } else if (options.engine == EngineKind::cuda) {
        refuse(threads, "needs --engine cpu");
    } else {
        refuse(device, "needs --engine cuda");
        refuse(no_verify, "needs --engine cuda");
    }
    return options;
}

} // namespace trueno
