// SPDX-License-Identifier: GPL-2.0-only
// The grammar of PTX: directives, declarations and the shape of instructions.
#include <array>
#include <bit>
#include <charconv>

#include <fmt/core.h>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"
#include "ptx/scopes.hpp"

namespace trueno::ptx {
namespace {

using Kind = Token::Kind;

constexpr unsigned max_depth = 64;
constexpr std::size_t max_operands = 8;
constexpr std::size_t max_statements = 1 << 18;

/// 0 unless all of `text` is a decimal number.
unsigned decimal(std::string_view text) {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? value : 0;
}

class Parser {
public:
    explicit Parser(std::string_view text) : in_(text) {}

    Module module() {
        header();
        while (!in_.at(Kind::end)) {
            const unsigned line = in_.peek().line;
            if (in_.accept(".file")) {
                const std::uint32_t id = in_.integer_in(0, UINT32_MAX, "a file number");
                const std::string_view name = in_.expect(Kind::string, "a file name");
                module_.files[id] = name.substr(1, name.size() - 2);
                in_.skip_line(line);
            } else if (in_.accept(".section")) {
                while (!in_.at(Kind::end) && in_.peek().text != "}")
                    in_.next();
                in_.expect("}");
            } else if (!pragma()) {
                definition();
            }
        }
        return std::move(module_);
    }

private:
    void header() {
        in_.expect(".version");
        const std::string_view version = in_.peek().text;
        const std::size_t dot = version.find('.');
        if (dot == 0 || dot > 2 || dot + 2 != version.size() || version.back() < '0' ||
            version.back() > '9' || decimal(version.substr(0, dot)) == 0)
            in_.unexpected("a version such as 6.3");
        module_.version = decimal(version.substr(0, dot)) * 10 + (version.back() - '0');
        in_.next();

        in_.expect(".target");
        if (in_.peek().text.starts_with("sm_"))
            module_.target = decimal(in_.peek().text.substr(3));
        if (module_.target == 0)
            in_.unexpected("a target such as sm_75");
        in_.next();
        if (in_.accept(","))
            in_.expect("debug");
        in_.expect(".address_size");
        in_.expect("64");
    }

    bool pragma() {
        if (!in_.accept(".pragma"))
            return false;
        do
            in_.expect(Kind::string, "a string");
        while (in_.accept(","));
        in_.expect(";");
        return true;
    }

    void definition() {
        const bool external = in_.accept(".extern");
        if (!external && !in_.accept(".visible"))
            in_.accept(".weak");
        if (in_.peek().text == ".func")
            in_.fail("device functions are not supported: inline them");
        if (!external && in_.accept(".entry"))
            return kernel();
        if (in_.accept(".shared"))
            variable(Space::shared, external);
        else if (!external && in_.accept(".global"))
            variable(Space::global);
        else if (!external && in_.accept(".const"))
            variable(Space::constant);
        else
            in_.unexpected("a kernel or a variable");
        in_.expect(";");
    }

    unsigned type_bits() {
        const std::string_view text = in_.peek().text;
        if (!in_.at(Kind::dotted) || text.find_first_of("busf") != 1)
            in_.unexpected("a type");
        const unsigned bits = decimal(text.substr(2));
        if (bits < 8 || bits > 64 || !std::has_single_bit(bits))
            in_.unexpected("a type");
        in_.next();
        return bits;
    }

    std::uint32_t alignment() {
        const std::uint32_t value = in_.integer_in(1, 1 << 16, "an alignment");
        if (!std::has_single_bit(value))
            in_.fail("an alignment must be a power of two");
        return value;
    }

    void variable(Space space, bool dynamic = false) {
        Variable result;
        result.space = space;
        result.dynamic = dynamic;
        const std::uint32_t stated = in_.accept(".align") ? alignment() : 0;
        const std::string_view type = in_.peek().text;
        const unsigned element = type_bits() / 8;
        result.kind = type[1];
        result.alignment = stated != 0 ? stated : element;
        if (space == Space::parameter && in_.accept(".ptr")) { // promises about the pointee
            in_.accept(".global");
            if (in_.accept(".align"))
                alignment();
        }
        const std::string_view name = in_.expect(Kind::name, "a name");
        result.name = name;
        result.size = dynamic ? 0 : element;
        if (in_.accept("[")) {
            result.array = true;
            if (!dynamic)
                result.size *= in_.integer_in(1, max_variable_size / element, "an array's length");
            in_.expect("]");
        }
        if ((space == Space::global || space == Space::constant) && in_.accept("="))
            initialiser(result, element);
        if (module_.variables.size() == max_variables)
            in_.fail(fmt::format("more than {} variables and parameters", max_variables));
        check_new(scopes_.declare(name, Term::Kind::variable, module_.variables.size()), name);
        module_.variables.push_back(std::move(result));
    }

    void initialiser(Variable& target, unsigned element) {
        const bool list = in_.accept("{");
        do {
            if (target.initial.size() == target.size)
                in_.fail(fmt::format("too many values for {}", target.name));
            const std::uint64_t value = in_.integer();
            for (unsigned byte = 0; byte < element; ++byte)
                target.initial.push_back(static_cast<std::uint8_t>(value >> 8 * byte));
        } while (list && in_.accept(","));
        if (list)
            in_.expect("}");
    }

    void check_new(bool is_new, std::string_view name) const {
        if (!is_new)
            in_.fail(fmt::format("{} is declared twice", name));
    }

    Dim3 block_size() {
        Dim3 size;
        for (std::uint32_t* side : {&size.x, &size.y, &size.z}) {
            if (side != &size.x && !in_.accept(","))
                break;
            *side = in_.integer_in(1, 1024, "a block's side");
        }
        return size;
    }

    void kernel() {
        kernel_ = {};
        kernel_.line = in_.peek().line;
        const std::string_view name = in_.expect(Kind::name, "the kernel's name");
        kernel_.name = name;
        check_new(scopes_.declare(name, Term::Kind::label, 0), name);
        scopes_.open();
        if (in_.accept("(") && !in_.accept(")")) {
            do {
                in_.expect(".param");
                kernel_.parameters.push_back(module_.variables.size());
                variable(Space::parameter);
            } while (in_.accept(","));
            in_.expect(")");
        }
        while (!in_.accept("{")) {
            if (in_.accept(".maxntid"))
                kernel_.max_block = block_size();
            else if (in_.accept(".reqntid"))
                kernel_.required_block = block_size();
            else if (in_.accept(".minnctapersm") || in_.accept(".maxnreg"))
                in_.integer();
            else if (!pragma())
                in_.unexpected("the kernel's body");
        }
        source_ = {};
        instruction_scopes_.clear();
        while (scopes_.depth() != 0)
            statement();
        resolve_labels();
        module_.kernels.push_back(std::move(kernel_));
    }

    void statement() {
        const unsigned line = in_.peek().line;
        if (++statements_ > max_statements)
            in_.fail(fmt::format("more than {} statements", max_statements));
        if (in_.accept("{")) {
            if (scopes_.depth() == max_depth)
                in_.fail(fmt::format("scopes nest more than {} deep", max_depth));
            scopes_.open();
        } else if (in_.accept("}")) {
            scopes_.close();
        } else if (in_.accept(".reg")) {
            registers();
        } else if (in_.peek().text == ".shared" || in_.peek().text == ".local") {
            variable(in_.next().text == ".shared" ? Space::shared : Space::local);
            in_.expect(";");
        } else if (in_.accept(".loc")) {
            location(line);
            in_.skip_line(line);
        } else if (!pragma()) {
            instruction_or_label();
        }
    }

    using Spot = std::array<std::uint32_t, 3>; ///< file, line and column

    Spot spot(unsigned line) {
        Spot result{in_.integer_in(0, UINT32_MAX, "a file number"),
                    in_.integer_in(0, UINT32_MAX, "a line number"), 0};
        if (in_.at(Kind::number) && in_.peek().line == line)
            result[2] = in_.integer_in(0, UINT32_MAX, "a column");
        return result;
    }

    /// inlined_at gives only the nearest caller. Its own is in the last .loc for that spot.
    void location(unsigned line) {
        const Spot here = spot(line);
        source_ = {here[0], here[1], 0};
        while (!in_.at(Kind::end) && in_.peek().line == line) {
            if (in_.next().text != "inlined_at")
                continue;
            const Spot caller = spot(line);
            source_.inlined_at = module_.call_sites.size();
            module_.call_sites.push_back({caller[0], caller[1], callers_[caller]});
            break;
        }
        callers_[here] = source_.inlined_at;
    }

    void registers() {
        const unsigned bits = in_.accept(".pred") ? 1 : type_bits();
        do {
            const std::string_view name = in_.expect(Kind::name, "a register's name");
            std::uint32_t count = 0;
            if (in_.accept("<")) {
                count = in_.integer_in(1, UINT32_MAX, "a count of registers");
                in_.expect(">");
            }
            check_new(scopes_.declare_registers(name, bits, count), name);
        } while (in_.accept(","));
        in_.expect(";");
    }

    void instruction_or_label() {
        Instruction result;
        result.line = in_.peek().line;
        result.source = source_;
        if (in_.accept("@"))
            result.guard = term();
        const std::string_view name = in_.expect(Kind::name, "an instruction");
        if (!result.guard && in_.accept(":"))
            return check_new(scopes_.declare(name, Term::Kind::label, kernel_.instructions.size()),
                             name);
        result.opcode = name;
        while (in_.at(Kind::dotted) && result.modifiers.size() < max_operands)
            result.modifiers.emplace_back(in_.next().text.substr(1));
        if (in_.peek().text != ";") {
            do
                result.operands.push_back(operand());
            while (result.operands.size() < max_operands && in_.accept(","));
        }
        in_.expect(";");
        kernel_.instructions.push_back(std::move(result));
        instruction_scopes_.push_back(scopes_.current());
    }

    Operand operand() {
        Operand result;
        if (in_.accept("[")) {
            result = {Operand::Form::address, {term()}};
            in_.expect("]");
        } else if (in_.accept("{")) {
            result.form = Operand::Form::vector;
            do
                result.terms.push_back(term());
            while (result.terms.size() < 4 && in_.accept(","));
            in_.expect("}");
        } else {
            result.terms.push_back(term());
            if (in_.accept("|")) {
                result.form = Operand::Form::pair;
                result.terms.push_back(term());
            }
        }
        return result;
    }

    Term term() {
        Term result;
        const bool negated = in_.accept("!");
        if (in_.accept("WARP_SZ")) {
            result.value = 32;
        } else if (in_.accept("_")) {
            result.kind = Term::Kind::sink;
        } else if (!in_.at(Kind::name)) {
            result.value = in_.integer();
        } else {
            const std::string_view name = in_.next().text;
            if (auto known = scopes_.find(name, kernel_.registers)) {
                result = std::move(*known);
            } else {
                result.kind = name[0] == '%' ? Term::Kind::special : Term::Kind::label;
                result.name = name;
                if (result.kind == Term::Kind::special && in_.at(Kind::dotted))
                    result.name += in_.next().text;
            }
            if (in_.accept("+"))
                result.value = in_.integer();
        }
        result.negated = negated;
        return result;
    }

    /// A label may come after its use, and hide a name from an outer scope.
    void resolve_labels() {
        for (std::size_t i = 0; i < kernel_.instructions.size(); ++i) {
            Instruction& instruction = kernel_.instructions[i];
            for (Operand& operand : instruction.operands) {
                for (Term& term : operand.terms) {
                    const auto target = scopes_.find_label(term.name, instruction_scopes_[i]);
                    if (!target && term.kind == Term::Kind::label)
                        throw LoadError(instruction.line, term.name + " is not declared");
                    if (!target)
                        continue;
                    term.kind = Term::Kind::label;
                    term.index = *target;
                }
            }
        }
    }

    Lexer in_;
    Scopes scopes_;
    Module module_;
    Kernel kernel_;
    std::vector<Scopes::Id> instruction_scopes_;
    SourceLocation source_;
    std::map<Spot, std::uint32_t> callers_;
    std::size_t statements_ = 0;
};

} // namespace

std::string Instruction::spelling() const {
    std::string text = opcode;
    for (const std::string& modifier : modifiers)
        text.append(".").append(modifier);
    return text;
}

Module parse(std::string_view text) {
    if (text.size() > max_text_size)
        throw LoadError(1, fmt::format("the text is longer than {} bytes", max_text_size));
    return Parser(text).module();
}

} // namespace trueno::ptx
