// SPDX-License-Identifier: GPL-2.0-only
// round-trip FILE: compresses a file's pages, decompresses them, and says where the work ran.
#include <trueno_zram/batch.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace zram = trueno::zram;

namespace {

using Bytes = std::vector<std::uint8_t>;

/// The last page is filled up with zeros.
Bytes read_pages(const std::filesystem::path& path) {
    const std::uintmax_t size = std::filesystem::file_size(path);
    const std::uintmax_t count = (size + zram::page_size - 1) / zram::page_size;
    if (count > zram::max_batch_pages)
        throw std::runtime_error(path.string() + " is more than one batch");
    Bytes pages(count * zram::page_size);
    if (!std::ifstream(path, std::ios::binary)
             .read(reinterpret_cast<char*>(pages.data()), static_cast<std::streamsize>(size)))
        throw std::runtime_error("cannot read " + path.string());
    return pages;
}

void describe(const char* what, const zram::Report& report) {
    const auto us = [](std::chrono::nanoseconds time) { return time.count() / 1000; };
    const zram::Timings& times = report.timings;
    std::cout << what << " by " << name_of(report.route) << " in " << us(times.elapsed) << " us\n"
              << "  CPU: " << report.cpu_pages << " pages, " << us(times.cpu) << " us\n"
              << "  GPU: " << report.gpu_pages << " pages, upload " << us(times.upload)
              << " us, kernel " << us(times.kernel) << " us, download " << us(times.download)
              << " us\n";
}

void round_trip(const Bytes& pages) {
    zram::Compressor compressor;
    for (const std::string& warning : compressor.warnings())
        std::cerr << "note: " << warning << '\n';

    Bytes data(pages.size());
    std::vector<zram::Block> blocks(pages.size() / zram::page_size);
    const zram::Report report = compressor.compress(pages, data, blocks);
    describe("compressed", report);

    Bytes again(pages.size());
    describe("decompressed", compressor.decompress(data, blocks, again));
    if (again != pages)
        throw std::runtime_error("the pages came back changed");
    std::cout << blocks.size() << " pages came back whole from " << report.compressed_bytes
              << " bytes\n";
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: round-trip FILE\n";
        return 2;
    }
    try {
        round_trip(read_pages(argv[1]));
    } catch (const std::exception& error) {
        std::cerr << "round-trip: " << error.what() << '\n';
        return 1;
    }
}
