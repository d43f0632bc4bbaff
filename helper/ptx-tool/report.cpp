// SPDX-License-Identifier: GPL-2.0-only
// The wording that the formats share, and the text format.
#include "ptx-tool/report.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace trueno::ptx::tool {
namespace {

using Cells = std::vector<std::string>;

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

double ratio(std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Cells cost_cells(const Profile& profile, const Cost& cost, std::string where) {
    return {
        fmt::format("{:.1f}", profile.per_block(cost.instructions)),
        fmt::format("{:.1f}%", 100 * ratio(cost.instructions, profile.total.instructions)),
        fmt::format("{:.1f}", ratio(cost.lanes, cost.instructions)),
        cost.shared_requests == 0 ? ""
                                  : fmt::format("{:.1f}", profile.per_block(cost.bank_conflicts)),
        cost.sectors == 0 ? ""
                          : fmt::format("{:.0f}%", 100 * ratio(cost.needed_sectors, cost.sectors)),
        std::move(where)};
}

/// Passes and sectors beyond the least count as instructions, so that such lines come first.
std::uint64_t weight(const Cost& cost) {
    return cost.instructions + cost.bank_conflicts + cost.sectors - cost.needed_sectors;
}

void add_profile(std::vector<Table>& result, const Profile& profile,
                 std::optional<std::size_t> dearest) {
    const auto headings = [](const char* last) {
        return Cells{"instructions", "share", "lanes", "conflicts", "coalescing", last};
    };
    const std::size_t most = dearest.value_or(SIZE_MAX);
    Table sources{"Source lines, with what they inline, for each block", headings("source"), {}};
    for (const auto& [source, cost] : profile.sources)
        if (sources.rows.size() < most)
            sources.rows.push_back(cost_cells(profile, cost, describe({source})));
    result.push_back(std::move(sources));

    std::vector<const Profile::PtxRow*> rows(profile.lines.size());
    std::transform(profile.lines.begin(), profile.lines.end(), rows.begin(),
                   [](auto& row) { return &row; });
    if (dearest)
        std::sort(rows.begin(), rows.end(), [](auto* a, auto* b) {
            return std::pair(weight(b->cost), a->place.line) <
                   std::pair(weight(a->cost), b->place.line);
        });
    rows.resize(std::min(rows.size(), most));
    Table lines{"PTX lines, for each block", headings("PTX"), {}};
    for (const Profile::PtxRow* row : rows) {
        std::string where = fmt::format("{}: {}", row->place.line, row->place.text);
        if (!row->place.source.empty()) {
            const auto& [file, line] = row->place.source[0];
            where += fmt::format("  // {}:{}", file.substr(file.find_last_of("/\\") + 1), line);
        }
        lines.rows.push_back(cost_cells(profile, row->cost, where));
    }
    result.push_back(std::move(lines));
}

Table resource_table(const std::vector<Resources>& kernels) {
    Table table{"ptxas for " + kernels[0].arch,
                {"registers", "shared B", "stack B", "spilled B", "block", "warps/SM", "limited by",
                 "kernel"},
                {}};
    for (const Resources& used : kernels) {
        const auto& fit = used.occupancy;
        table.rows.push_back({std::to_string(used.registers), std::to_string(used.shared),
                              std::to_string(used.stack), std::to_string(used.spill_stores),
                              fit ? std::to_string(fit->threads) : "",
                              fit ? fmt::format("{} of {}", fit->warps, fit->max_warps) : "",
                              fit ? fit->limit : "", used.kernel});
    }
    return table;
}

/// The length of the printable character at the start of `text`, or 0.
std::size_t character_length(std::string_view text) {
    const auto first = static_cast<std::uint8_t>(text[0]);
    const auto length = static_cast<std::size_t>(std::countl_one(first));
    if (length == 0)
        return first >= ' ' && first <= '~' ? 1 : 0;
    if (length == 1 || length > 4 || length > text.size())
        return 0;
    std::uint32_t code = first & 0x7fU >> length;
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (next & 0x3f);
    }
    constexpr std::uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    return code >= least[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? length : 0;
}

std::string table_text(const Table& table) {
    std::vector<Cells> rows = table.rows;
    rows.insert(rows.begin(), table.headings);
    std::vector<std::size_t> widths(table.headings.size() - 1);
    for (const Cells& row : rows)
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths[i] = std::max(widths[i], row[i].size());
    std::string text = fmt::format("\n{}:\n", legible(table.title));
    for (const Cells& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i)
            text += fmt::format("  {:>{}}", row[i], widths[i]);
        text += fmt::format("  {}\n", legible(row.back()));
    }
    return text;
}

std::string place_text(const Place& place) {
    std::string text = fmt::format("  {:>5} | {}\n", place.line, legible(place.text));
    if (!place.source.empty())
        text += fmt::format("        from {}\n", legible(describe(place.source)));
    return text;
}

} // namespace

Cost& Cost::operator+=(const Cost& other) {
    for (const auto field :
         {&Cost::instructions, &Cost::lanes, &Cost::shared_requests, &Cost::bank_conflicts,
          &Cost::global_requests, &Cost::sectors, &Cost::needed_sectors, &Cost::uncoalesced})
        this->*field += other.*field;
    return *this;
}

std::size_t Report::count(Severity severity) const {
    return std::count_if(findings.begin(), findings.end(),
                         [&](const Finding& finding) { return finding.severity == severity; });
}

std::string Report::verdict() const {
    if (findings.empty())
        return "clean";
    return counted(count(Severity::fault), "fault") + ", " +
           counted(count(Severity::warning), "warning");
}

const char* name(Severity severity) {
    return severity == Severity::fault ? "fault" : "warning";
}

std::string describe(const std::vector<SourceLine>& source) {
    std::string text;
    for (const auto& [file, line] : source)
        text += fmt::format("{}{}:{}", text.empty() ? "" : ", inlined at ", file, line);
    return text;
}

std::string describe(const Dim3& size) {
    return fmt::format("({},{},{})", size.x, size.y, size.z);
}

std::vector<std::string> summary(const Report& report) {
    if (!report.profile)
        return {"Examined " + counted(report.kernels.size(), "kernel") + "."};
    const Profile& profile = *report.profile;
    const Cost& total = profile.total;
    return {
        fmt::format("Emulated {} in {} of {}{}.", profile.kernel, counted(profile.blocks, "block"),
                    counted(profile.block.count(), "thread"),
                    profile.finished ? "" : ", until the fault"),
        fmt::format("Warp instructions: {}, {:.1f} a block, {} in the worst; {:.1f} lanes in each.",
                    total.instructions, profile.per_block(total.instructions), profile.worst_block,
                    ratio(total.lanes, total.instructions)),
        fmt::format("Shared memory: {}, {}.", counted(total.shared_requests, "request"),
                    counted(total.bank_conflicts, "bank conflict")),
        fmt::format("Global memory: {}, {} uncoalesced; {} where {} would do.",
                    counted(total.global_requests, "request"), total.uncoalesced,
                    counted(total.sectors, "sector"), total.needed_sectors)};
}

std::vector<Table> tables(const Report& report, std::optional<std::size_t> dearest) {
    std::vector<Table> result;
    if (!report.resources.empty())
        result.push_back(resource_table(report.resources));
    if (report.profile)
        add_profile(result, *report.profile, dearest);
    std::erase_if(result, [](const Table& table) { return table.rows.empty(); });
    return result;
}

std::string legible(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = character_length(text);
        if (length == 0)
            result += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text[0]));
        result += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string to_text(const Report& report, std::size_t dearest) {
    const std::string file = legible(report.file);
    std::string text;
    for (const Finding& finding : report.findings) {
        text += fmt::format(
            "{}:{}: {}: {}{}{} [{}]\n", file, finding.place.line, name(finding.severity),
            finding.function.empty() ? "" : finding.function + ": ", legible(finding.message),
            finding.count == 1 ? "" : fmt::format(" ({} times)", finding.count), finding.check);
        text +=
            place_text(finding.place) + (finding.other ? place_text(*finding.other) : "") + '\n';
    }
    for (const std::string& sentence : summary(report))
        text += sentence + '\n';
    for (const Table& table : tables(report, dearest))
        text += table_text(table);
    text += '\n';
    for (const std::string& note : report.notes)
        text += fmt::format("note: {}\n", legible(note));
    return text + fmt::format("{}: {}\n", file, report.verdict());
}

} // namespace trueno::ptx::tool
