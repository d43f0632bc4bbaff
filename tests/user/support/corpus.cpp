// SPDX-License-Identifier: GPL-2.0-only
#include "support/corpus.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "support/page.hpp"

namespace trueno::test {

PageSet read_page_set(const std::filesystem::path& path) {
    const auto size = std::filesystem::file_size(path);
    if (size == 0 || size % page_bytes != 0)
        throw std::runtime_error(path.string() + " does not hold whole 4 KiB pages");
    PageSet set{path.stem().string(), std::vector<std::uint8_t>(size)};
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(set.bytes.data()), static_cast<std::streamsize>(size)))
        throw std::runtime_error("cannot read " + path.string());
    return set;
}

std::vector<PageSet> read_page_sets(const std::filesystem::path& folder) {
    std::vector<PageSet> sets;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing))
        if (entry.path().extension() == ".pages")
            sets.push_back(read_page_set(entry.path()));
    if (sets.empty())
        throw std::runtime_error("no *.pages files in " + folder.string() +
                                 ": scripts/capture-pages writes them");
    std::sort(sets.begin(), sets.end(),
              [](const PageSet& a, const PageSet& b) { return a.name < b.name; });
    return sets;
}

std::vector<std::uint8_t> interleave(std::span<const PageSet> sets) {
    std::size_t total = 0;
    for (const auto& set : sets)
        total += page_count(set.bytes) * page_bytes;
    std::vector<std::uint8_t> pages;
    pages.reserve(total);
    for (std::size_t index = 0; pages.size() < total; ++index)
        for (const auto& set : sets)
            if (index < page_count(set.bytes)) {
                const auto page = page_at(set.bytes, index);
                pages.insert(pages.end(), page.begin(), page.end());
            }
    return pages;
}

std::filesystem::path corpus_folder() {
    const char* folder = std::getenv("TRUENO_CORPUS");
    if (folder == nullptr || *folder == '\0')
        throw std::runtime_error("TRUENO_CORPUS is not set: run scripts/capture-pages DIR, "
                                 "then set TRUENO_CORPUS=DIR");
    return folder;
}

std::span<const std::uint8_t> corpus() {
    static const auto pages = interleave(read_page_sets(corpus_folder()));
    return pages;
}

} // namespace trueno::test
