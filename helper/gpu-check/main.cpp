// SPDX-License-Identifier: GPL-2.0-only
// gpu-check: proves the kernels on a GPU against the CPU codec, and measures them.
#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "gpu-check/checks.hpp"
#include "gpu-check/throughput.hpp"

namespace trueno::gpu_check {
namespace {

enum Status { passed = 0, failed = 1, bad_input = 2, no_gpu = 3 };

constexpr std::size_t default_pages = 65536;
constexpr std::size_t default_emulated_pages = 256;
constexpr std::size_t most_pages = std::size_t{1} << 20;
constexpr std::size_t most_edge_pages = 16384;

struct Options {
    int device = 0;
    std::size_t pages = 0; ///< 0: the default for the device
    std::vector<std::string> files;
};

class BadInput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

Bytes real_pages(const Options& options, std::size_t most) try {
    return options.files.empty() ? pages_from_own_memory(most)
                                 : pages_from_files(options.files, most);
} catch (const std::runtime_error& error) {
    throw BadInput(error.what());
}

std::unique_ptr<cuda::Device> open_device(const cuda::Card& card) try {
    return std::make_unique<cuda::Device>(card);
} catch (const cuda::Error& error) {
    cuda::explain_setup(card, error);
}

void check(const cuda::Card& card, const cuda::Device& device, const Bytes& real,
           std::size_t edge_count) {
    // Unverified, so that it is the CPU that judges the blocks.
    const auto gpu = make_cuda_engine({.device = card.ordinal, .verify = false});
    std::mt19937 random; // the same cases on every machine

    const Bytes edges = edge_pages(edge_count, random);
    check_pages(*gpu, device, edges);
    fmt::print("ok: {} edge-case pages\n", edge_count);

    const Sizes sizes = check_pages(*gpu, device, real);
    fmt::print("ok: {} real pages\n", real.size() / page_size);

    const std::size_t refused = check_damage(device, edges, random);
    fmt::print("ok: {} damaged blocks, of which both decoders refuse the same {}\n",
               edge_count + real.size() / page_size, refused + check_damage(device, real, random));

    fmt::print("Size of the real pages: {} bytes from the GPU, {} from the CPU codec: {:.3f}\n",
               sizes.gpu, sizes.cpu,
               static_cast<double>(sizes.gpu) / static_cast<double>(sizes.cpu));
}

void run(const Options& options) {
    const cuda::Card card = cuda::find_card(options.device);
    fmt::print("{}\n", card.title());
    const bool emulated = card.name.find("emulated") != std::string::npos;
    const std::size_t usual = emulated ? default_emulated_pages : default_pages;
    const std::size_t most = options.pages != 0 ? options.pages : usual;

    // In this order, our own heap holds what compiling the PTX left there, and no test data.
    const auto device = open_device(card);
    const Bytes real = real_pages(options, most);
    if (options.files.empty())
        fmt::print("No page files named: using this program's own heap, data and code.\n");

    check(card, *device, real, std::min(most, most_edge_pages));
    if (emulated)
        fmt::print("No throughput: this device is emulated, and its speed would mean nothing.\n");
    else
        fmt::print("{}", throughput_table(card, *device, real, most, Seconds(0.3)));
    fmt::print("Passed.\n");
}

Status complain(Status status, const char* kind, const std::exception& error) {
    std::fprintf(stderr, "gpu-check: %s%s\n", kind, error.what());
    return status;
}

Status parse_and_run(int argc, char** argv) {
    Options options;
    CLI::App app("Checks trueno_zram's GPU kernels against its CPU codec, and measures them.",
                 "gpu-check");
    app.add_option("files", options.files,
                   "Files of raw 4096-byte pages (default: this program's own memory)");
    app.add_option("--pages", options.pages,
                   fmt::format("At most this many pages in each check and batch (default: {}, or "
                               "{} on an emulated device)",
                               default_pages, default_emulated_pages))
        ->check(CLI::Range(std::size_t{1}, most_pages));
    app.add_option("--device", options.device, "CUDA's number for the GPU (default: 0)");
    app.footer("Exit status: 0 passed, 1 the GPU failed a check, 2 bad arguments or files, "
               "3 no usable GPU.");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? passed : bad_input;
    }
    run(options);
    return passed;
}

} // namespace
} // namespace trueno::gpu_check

int main(int argc, char** argv) {
    using namespace trueno::gpu_check;
    // If a kernel hangs, a log still shows how far the checks came.
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return parse_and_run(argc, argv);
    } catch (const BadInput& error) {
        return complain(bad_input, "", error);
    } catch (const trueno::EngineUnavailable& error) {
        return complain(no_gpu, "", error);
    } catch (const std::exception& error) {
        return complain(failed, "FAILED: ", error);
    }
}
