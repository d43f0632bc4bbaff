// SPDX-License-Identifier: GPL-2.0-only
#include "cli/program.hpp"

#include <charconv>
#include <ostream>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "cli/bench.hpp"
#include "cli/report.hpp"
#include "library/gpu_list.hpp"

namespace trueno::cli {
namespace {

/// CLI11's own conversion would read "010" as octal and an empty value as zero.
template <typename Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, Number& target, unsigned min,
                        unsigned max, const std::string& help) {
    const auto convert = [=, &target](const std::string& text) {
        unsigned value = 0;
        const char* end = text.data() + text.size();
        const auto [rest, error] = std::from_chars(text.data(), end, value);
        if (error != std::errc{} || rest != end || value < min || value > max)
            throw std::invalid_argument(fmt::format(
                "{} needs a whole number from {} to {}, not '{}'", name, min, max, text));
        target = static_cast<Number>(value);
    };
    return app.add_option_function<std::string>(name, convert, help)->type_name("N");
}

void add_list(CLI::App& app, const std::string& name, std::vector<std::string>& target,
              const std::string& help) {
    app.add_option(name, target, help)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
}

/// CLI11 consumes its vector from the back, and reads "[a,b]" as two values. A final NUL, which no
/// argument has, prevents that until without_nul() drops it.
std::vector<std::string> for_parser(const std::vector<std::string>& arguments) {
    std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
    for (std::string& argument : reversed)
        if (argument.starts_with('['))
            argument += '\0';
    return reversed;
}

std::string without_nul(const std::string& argument) {
    return argument.substr(0, argument.find('\0'));
}

void choose_gpus(const std::vector<std::string>& values, zram::Options& options) {
    if (values == std::vector<std::string>{"none"}) {
        options.gpu_use = zram::GpuUse::never;
    } else {
        options.gpu_use = zram::GpuUse::required;
        options.gpus = library::parse_gpu_list(values);
    }
}

void add_batch_options(CLI::App& command, BenchOptions& options) {
    auto* threads = add_number(command, "--threads", options.library.threads, 1, zram::max_threads,
                               "Time batches on up to N threads (default: one per CPU)");
    auto* device = command.add_option_function<std::vector<std::string>>(
        "--device", [&options](const auto& values) { choose_gpus(values, options.library); },
        "Time batches on these GPUs of CUDA's (default: all that work, if any)");
    device->allow_extra_args(false)->type_name("N,N|all|none");
    command
        .add_flag_callback(
            "--no-batches", [&options] { options.batches = false; },
            "Skip thread scaling and the GPUs")
        ->excludes(threads, device);
}

void add_bench(CLI::App& app, BenchOptions& options, std::ostream& out, std::ostream& err) {
    auto& command = *app.add_subcommand(
        "bench", "Measure every codec beside liblz4, lzo and zstd, on files of raw 4 KiB pages");
    command.add_flag("--json", options.json, "Print an object for each file, codec and variant")
        ->disable_flag_override();
    add_list(command, "--codec", options.choice.codecs, "Codecs, ours or peers (default: all)");
    add_list(command, "--simd", options.choice.simds,
             "Variants of our codecs (default: all that this CPU runs)");
    add_number(command, "--level", options.choice.level, 0, 65535,
               "Level of our codecs (default: 0, each one's own)");
    add_number(command, "--pages", options.pages, 1, max_pages,
               "Take at most N pages of each file, evenly spaced (default: all)");
    add_number(command, "--repeat", options.method.repetitions, 1, max_repetitions,
               fmt::format("Passes over the pages (default: {})", Method{}.repetitions));
    command.add_flag_callback(
        "--warm-only", [&options] { options.method.cold = false; }, "Skip the cold caches");
    add_batch_options(command, options);
    command.add_option("FILE", options.files, "Whole pages, as from scripts/capture-pages")
        ->required()
        ->transform(without_nul)
        ->type_name("");
    command.callback([&] { bench(options, out, err); });
}

} // namespace

int run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
    const auto complain = [&](const std::string& message, int status) {
        err << "trueno-zram: " << displayable(message) << '\n';
        return status;
    };
    BenchOptions bench_options;
    CLI::App app("Tools for trueno_zram.", "trueno-zram");
    try {
        app.set_version_flag("--version", "trueno-zram " TRUENO_VERSION,
                             "Print the version and exit");
        add_bench(app, bench_options, out, err);
        app.require_subcommand(0, 1);
        app.parse(for_parser(arguments));
        if (app.get_subcommands().empty())
            return complain("a subcommand is required; --help lists them", 2);
    } catch (const CLI::Success& request) {
        app.exit(request, out, err);
    } catch (const CLI::ParseError& error) {
        return complain(error.what(), 2);
    } catch (const std::invalid_argument& error) {
        return complain(error.what(), 2);
    } catch (const std::exception& error) {
        return complain(error.what(), 1);
    }
    return out.flush() ? 0 : complain("cannot write the output", 1);
}

} // namespace trueno::cli
