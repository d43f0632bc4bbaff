// SPDX-License-Identifier: GPL-2.0-only
// PTX text as a stream of tokens, with one of look-ahead.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trueno::ptx {

struct Token {
    enum class Kind : std::uint8_t { end, name, dotted, number, string, punctuation };
    Kind kind = Kind::end;
    std::string_view text; ///< "ld.u8" is the name "ld" and the dotted ".u8"
    unsigned line = 1;
};

/// Every method may throw LoadError.
class Lexer {
public:
    explicit Lexer(std::string_view text) : rest_(text) { next(); }

    [[nodiscard]] const Token& peek() const { return token_; }
    [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
    Token next();
    bool accept(std::string_view text);
    void expect(std::string_view text);
    std::string_view expect(Token::Kind kind, std::string_view what);

    /// A literal, possibly negative, in two's complement.
    std::uint64_t integer();
    std::uint32_t integer_in(std::uint32_t least, std::uint32_t most, std::string_view what);

    /// For the directives that end with their line.
    void skip_line(unsigned line);

    [[noreturn]] void fail(const std::string& cause) const;
    [[noreturn]] void unexpected(std::string_view wanted) const;

private:
    void skip_blanks();
    [[nodiscard]] std::size_t word_length(Token::Kind kind) const;

    std::string_view rest_;
    unsigned line_ = 1;
    Token token_;
};

} // namespace trueno::ptx
