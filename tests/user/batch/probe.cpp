// SPDX-License-Identifier: GPL-2.0-only
// probe [device=N] [unverified] [abandon]
//
// Starts a CUDA engine, gives it jobs from more threads than it has lanes and then one more, and
// prints a line for each step. "abandon" exits without releasing the engine, which lets the
// emulated driver's report see the buffers as they are between jobs.
#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>
#include <vector>

#include "batch/engine.hpp"
#include "support/patterns.hpp"

namespace {

using namespace trueno;

void try_job(Engine& engine) {
    constexpr std::size_t count = 6;
    std::vector<std::uint8_t> pages;
    for (std::size_t i = 0; i < count; ++i) {
        const test::Page page = test::match_page(500, 100, 3000, i);
        pages.insert(pages.end(), page.begin(), page.end());
    }
    std::vector<std::uint8_t> data(pages.size());
    std::array<Extent, count> extents{};
    try {
        engine.compress({.pages = pages, .extents = extents, .data = data});
        std::puts("job: done");
    } catch (const EngineFailure& error) {
        std::printf("job: failure: %s\n", error.what());
    }
}

void probe(const std::vector<std::string>& words) {
    CudaOptions options{.verify = std::ranges::count(words, "unverified") == 0, .chunk_pages = 4};
    for (const std::string& word : words) {
        if (word.starts_with("device="))
            options.device = std::stoi(word.substr(word.find('=') + 1));
    }
    std::unique_ptr<Engine> engine = make_cuda_engine(options);
    std::printf("start: %s\n", engine->name().c_str());
    {
        std::array<std::jthread, 4> threads;
        for (std::jthread& thread : threads)
            thread = std::jthread([&] { try_job(*engine); });
    }
    try_job(*engine);

    if (std::ranges::count(words, "abandon") != 0)
        std::exit(0);
    std::thread([&] { engine.reset(); }).join(); // one that has never used the GPU
}

} // namespace

int main(int argc, char** argv) {
    try {
        probe({argv + 1, argv + argc});
    } catch (const EngineUnavailable& error) {
        std::printf("start: unavailable: %s\n", error.what());
    } catch (const EngineFailure& error) {
        std::printf("start: failure: %s\n", error.what());
    } catch (const std::exception& error) {
        std::printf("unexpected: %s\n", error.what());
        return 1;
    }
}
