// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>

#include <fmt/core.h>
#include <trueno_zram/batch.hpp>

#include "gpu-check/checks.hpp"

namespace trueno::gpu_check {
namespace {

using zram::Route;

/// The CPU reads what `route` wrote, and so does `route`.
void round_trip(zram::Compressor& library, Workspace& workspace, zram::Codec codec, Route route) {
    const std::size_t count = workspace.pages().size() / page_size;
    const auto require = [&](bool holds, const char* complaint) {
        if (!holds)
            throw Disagreement(fmt::format("the batch library {}, with {} pages of {} by route {}",
                                           complaint, count, name_of(codec), name_of(route)));
    };
    const auto check_shares = [&](const zram::Report& report) {
        require(report.cpu_pages + report.gpu_pages == count, "miscounts its pages");
    };

    std::vector<zram::Block> blocks(count);
    std::ranges::fill(workspace.data(), 0x5a);
    const zram::Report report = library.compress(workspace.pages(), workspace.data(), blocks,
                                                 {.codec = codec, .route = route});
    check_shares(report);
    require(route != Route::gpu || report.gpu_pages == count, "leaves the GPU out");

    for (const Route back : {Route::threads, route}) {
        std::ranges::fill(workspace.decoded(), 0x5a);
        check_shares(library.decompress(workspace.data(), blocks, workspace.decoded(),
                                        {.codec = codec, .route = back}));
        require(std::ranges::equal(workspace.decoded(), workspace.pages()), "changes a page");
    }
}

} // namespace

void check_library(int device, View pool, std::span<const std::size_t> counts) {
    zram::Compressor library(
        {.gpu_use = zram::GpuUse::required, .gpus = {device}, .fall_back = false});
    const std::vector<zram::Codec> codecs = library.gpus().at(0).codecs;
    Workspace workspace(std::ranges::max(counts));

    for (const std::size_t count : counts) {
        workspace.fill(pool, count);
        for (const zram::Codec codec : codecs)
            round_trip(library, workspace, codec, Route::gpu);

        const std::array held{library.register_memory(workspace.pages()),
                              library.register_memory(workspace.data()),
                              library.register_memory(workspace.decoded())};
        for (const zram::Codec codec : codecs) {
            for (const Route route : {Route::gpu, Route::hybrid, Route::automatic})
                round_trip(library, workspace, codec, route);
        }
    }
}

} // namespace trueno::gpu_check
