// SPDX-License-Identifier: GPL-2.0-only
#include "devices/snapshot.hpp"

#include "common/text.hpp"

namespace trueno::devices {
namespace {

constexpr std::uint64_t sector_bytes = 512;
constexpr std::uint64_t backing_unit_bytes = 4096;

/// A file of numbers in one row. Older kernels have fewer.
class Row {
public:
    Row(const Root& root, const std::string& file) : words_(split(root.read(file).value_or(""))) {}

    [[nodiscard]] Count find(std::size_t column) const {
        return column < words_.size() ? to_number(words_[column]) : std::nullopt;
    }
    std::uint64_t operator[](std::size_t column) const { return find(column).value_or(0); }

private:
    std::vector<std::string> words_;
};

bool is_chosen(const std::string& word) {
    return word.size() > 2 && word.starts_with('[') && word.ends_with(']');
}

void read_algorithms(const Root& root, const std::string& folder, Snapshot& device) {
    for (std::string word : split(root.read(folder + "comp_algorithm").value_or(""))) {
        if (is_chosen(word))
            device.algorithm = word = word.substr(1, word.size() - 2);
        device.algorithms.push_back(word.substr(0, word.find(':')));
    }
    for (const std::string& word : split(root.read(folder + "recomp_algorithm").value_or("")))
        if (is_chosen(word))
            device.secondaries.push_back(word.substr(1, word.size() - 2));
}

void read_trueno_files(const Root& root, const std::string& folder, Snapshot& device) {
    for (const std::string& file : root.list(folder)) {
        std::string text = root.text(folder + file).value_or("");
        if (const auto value = to_number(text))
            device.numbers[file] = *value;
        else if (file == "simd")
            device.simd = std::move(text);
        else if (file == "backend")
            device.backend = std::move(text);
        else if (file == "helper")
            device.helper = std::move(text);
    }
}

std::optional<Snapshot> read_zram(const Root& root, const std::string& name) {
    const std::string folder = "/sys/block/" + name + "/";
    Snapshot device;
    device.name = name;
    device.driver = root.exists(folder + "trueno") ? Driver::trueno : Driver::stock;
    read_algorithms(root, folder, device);
    device.streams = root.number(folder + "max_comp_streams");

    const Row mm(root, folder + "mm_stat");
    device.memory = {mm[0], mm[1], mm[2], mm[3], mm[4], mm[5], mm.find(6), mm.find(7)};
    const Row io(root, folder + "io_stat");
    device.reads.failures = io.find(0);
    device.writes.failures = io.find(1);
    if (const auto path = root.text(folder + "backing_dev"); path && path != "none") {
        const Row bd(root, folder + "bd_stat");
        device.backing = {*path, bd[0] * backing_unit_bytes, bd[1] * backing_unit_bytes,
                          bd[2] * backing_unit_bytes};
    }
    read_trueno_files(root, folder + "trueno/", device);

    // Last, so that a device which is removed meanwhile is not shown by halves.
    const auto size = root.number(folder + "disksize");
    if (!size)
        return std::nullopt;
    device.disk_bytes = *size;
    return device;
}

bool is_numbered(std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) && to_number(name.substr(prefix.size()));
}

std::optional<Snapshot> read_any(const Root& root, const std::string& name, const UseTables& uses) {
    auto device = is_numbered(name, "zram") ? read_zram(root, name) : std::nullopt;
    if (!device)
        return std::nullopt;
    const Row stat(root, "/sys/block/" + name + "/stat");
    device->reads = {stat[0], stat[2] * sector_bytes, stat[3], device->reads.failures};
    device->writes = {stat[4], stat[6] * sector_bytes, stat[7], device->writes.failures};
    device->uses = uses.of(name);
    return device;
}

} // namespace

const char* name_of(Driver driver) {
    return driver == Driver::trueno ? "trueno_zram" : driver == Driver::stock ? "zram" : "ublk";
}

Count Snapshot::number(const std::string& file) const {
    const auto found = numbers.find(file);
    return found == numbers.end() ? std::nullopt : Count(found->second);
}

std::optional<Driver> zram_driver(const Root& root) {
    if (!root.exists("/sys/class/zram-control"))
        return std::nullopt;
    return root.exists("/sys/module/trueno_zram") ? Driver::trueno : Driver::stock;
}

std::optional<Snapshot> read_device(const Root& root, const std::string& name) {
    return read_any(root, name, UseTables(root));
}

std::vector<Snapshot> read_devices(const Root& root) {
    const UseTables uses(root);
    const std::vector<std::string> names = root.list("/sys/block");
    std::vector<Snapshot> devices;
    for (const char* prefix : {"zram", "ublkb"})
        for (const std::string& name : names)
            if (name.starts_with(prefix))
                if (auto device = read_any(root, name, uses))
                    devices.push_back(std::move(*device));
    return devices;
}

} // namespace trueno::devices
