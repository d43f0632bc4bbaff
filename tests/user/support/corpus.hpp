// SPDX-License-Identifier: GPL-2.0-only
// Pages from the memory of real programs, as scripts/capture-pages writes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace trueno::test {

/// The whole pages of one file.
struct PageSet {
    std::string name; ///< the file's name without ".pages"
    std::vector<std::uint8_t> bytes;
};

/// Throws std::runtime_error if the file is unreadable, empty or ends within a page.
PageSet read_page_set(const std::filesystem::path& path);

/// The files *.pages in `folder`, by name. Also throws if there are none.
std::vector<PageSet> read_page_sets(const std::filesystem::path& folder);

/// One page from each set in turn, for as long as it has any.
std::vector<std::uint8_t> interleave(std::span<const PageSet> sets);

/// The folder $TRUENO_CORPUS. Throws std::runtime_error if that is unset.
std::filesystem::path corpus_folder();

/// All pages in corpus_folder(), interleaved so that any prefix mixes the sets. Read once.
std::span<const std::uint8_t> corpus();

} // namespace trueno::test
