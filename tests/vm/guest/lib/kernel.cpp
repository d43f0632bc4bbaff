// SPDX-License-Identifier: GPL-2.0-only
#include "lib/kernel.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <stdexcept>

#include "lib/system.hpp"

namespace trueno::guest {

bool is_loaded(const std::string& module) {
    return exists("/sys/module/" + module + "/initstate");
}

Outcome try_load(const std::string& module, const std::string& parameter) {
    Words command{"modprobe", "--config", "/dev/null", module};
    if (!parameter.empty())
        command.push_back(parameter);
    return run(command);
}

void load(const std::string& module) {
    if (is_loaded(module))
        return;
    if (const Outcome outcome = try_load(module, "num_devices=0"); outcome.status != 0)
        throw std::runtime_error(outcome.output);
}

int try_unload(const std::string& module) {
    return error_of(::syscall(SYS_delete_module, module.c_str(), O_NONBLOCK));
}

NoDriver::NoDriver() {
    for (const char* module : {our_module, stock_module})
        if (is_loaded(module))
            check(try_unload(module), std::string("unload ") + module);
}

NoDriver::~NoDriver() {
    // One that stays makes the next test fail.
    for (const char* module : {our_module, stock_module})
        static_cast<void>(try_unload(module));
}

KernelLog::KernelLog() : file_(open_file("/dev/kmsg", O_RDONLY | O_NONBLOCK)) {
    check(error_of(::lseek(file_.get(), 0, SEEK_END)), "skip the old log");
}

std::vector<std::string> KernelLog::take() {
    constexpr std::string_view prefix = ";trueno_zram: ";
    std::vector<std::string> lines;
    std::array<char, 8192> buffer;
    for (;;) {
        const ssize_t length = ::read(file_.get(), buffer.data(), buffer.size());
        const int error = error_of(length);
        if (error == EAGAIN)
            return lines;
        check(error, "read the kernel's log");

        const std::string_view record(buffer.data(), length);
        std::string_view line = record.substr(0, record.find('\n')).substr(record.find(';'));
        if (!line.starts_with(prefix))
            continue;
        line.remove_prefix(prefix.size());
        if (!line.starts_with("helper ") && !line.ends_with("no data was lost"))
            lines.emplace_back(line);
    }
}

} // namespace trueno::guest
