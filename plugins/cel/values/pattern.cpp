#include "usher/plugins/cel/values/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace usher::cel {
namespace {

constexpr std::int64_t most_memory = 4 << 20;
constexpr std::uint64_t work_of_an_instruction = 64;

/// One that comes out too large has taken its time all the same.
std::shared_ptr<const RE2> compile(meter& account, std::string_view source) {
  account.work(source.size() + 16, work_of_an_instruction);
  RE2::Options options{RE2::Quiet};
  options.set_max_mem(most_memory);
  auto compiled = std::make_shared<const RE2>(re2::StringPiece{source.data(), source.size()}, options);
  if (compiled->ok())
    account.work(compiled->ProgramSize(), work_of_an_instruction);
  else if (compiled->error_code() == RE2::ErrorPatternTooLarge)
    account.work(most_memory, 4);
  return compiled;
}

/// Go reads `(?<name>`, which RE2 knew only as `(?P<name>` until 2023.
std::string with_older_group_names(std::string_view source) {
  std::string result{source};
  RE2::GlobalReplace(&result, R"(\(\?<(\w+)>)", R"((?P<\1>)");
  return result;
}

/// Unicode's general categories, each with its long names in lower case.
constexpr auto categories = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"C", "other"},
  {"Cc", "control"},
  {"Cc", "cntrl"},
  {"Cf", "format"},
  {"Co", "privateuse"},
  {"Cs", "surrogate"},
  {"L", "letter"},
  {"Ll", "lowercaseletter"},
  {"Lm", "modifierletter"},
  {"Lo", "otherletter"},
  {"Lt", "titlecaseletter"},
  {"Lu", "uppercaseletter"},
  {"M", "mark"},
  {"M", "combiningmark"},
  {"Mc", "spacingmark"},
  {"Me", "enclosingmark"},
  {"Mn", "nonspacingmark"},
  {"N", "number"},
  {"Nd", "decimalnumber"},
  {"Nd", "digit"},
  {"Nl", "letternumber"},
  {"No", "othernumber"},
  {"P", "punctuation"},
  {"P", "punct"},
  {"Pc", "connectorpunctuation"},
  {"Pd", "dashpunctuation"},
  {"Pe", "closepunctuation"},
  {"Pf", "finalpunctuation"},
  {"Pi", "initialpunctuation"},
  {"Po", "otherpunctuation"},
  {"Ps", "openpunctuation"},
  {"S", "symbol"},
  {"Sc", "currencysymbol"},
  {"Sk", "modifiersymbol"},
  {"Sm", "mathsymbol"},
  {"So", "othersymbol"},
  {"Z", "separator"},
  {"Zl", "lineseparator"},
  {"Zp", "paragraphseparator"},
  {"Zs", "spaceseparator"},
});

/// Go takes a name in any case, and passes over blanks, hyphens and underscores in it.
std::string short_class_name(std::string_view name) {
  std::string plain;
  for (const unsigned char each : name)
    if (each != ' ' && each != '-' && each != '_')
      plain += static_cast<char>(std::tolower(each));
  for (const auto& [brief, spelt_out] : categories)
    if (spelt_out == plain)
      return std::string{brief};
  if (plain.empty() || name.find('_') != name.npos) // RE2 knows a script such as Old_Italic only so.
    return std::string{name};
  plain.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(plain.front())));
  return plain;
}

/// From 1.25 Go reads `\p{Letter}`, which RE2 knows only as `\p{L}`.
std::string with_short_class_names(std::string_view source) {
  static const RE2 piece{R"((?s)(\\[pP]\{\^?)([\w -]{1,64})\}|(\\Q.*?(?:\\E|$)|\\.|[^\\]+))"};
  re2::StringPiece rest{source.data(), source.size()};
  std::string result;
  for (std::string opening, name, other; RE2::Consume(&rest, piece, &opening, &name, &other);)
    result += name.empty() ? other : opening + short_class_name(name) + '}';
  return result.append(rest.data(), rest.size());
}

} // namespace

pattern::pattern(meter& account, std::string_view source) : compiled_(compile(account, source)) {
  if (compiled_->error_code() == RE2::ErrorBadPerlOp || compiled_->error_code() == RE2::ErrorBadCharRange)
    compiled_ = compile(account, with_short_class_names(with_older_group_names(source)));
  if (!compiled_->ok())
    throw evaluation_error{"error parsing regexp: " + compiled_->error()};
}

std::optional<std::string_view> pattern::find(meter& account, std::string_view text, std::size_t from) const {
  // At worst, every instruction is tried on every byte.
  account.work(text.size() - from + 1, 1 + compiled_->ProgramSize() / 2);
  re2::StringPiece match;
  if (!compiled_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1))
    return std::nullopt;
  return std::string_view{match.data(), match.size()};
}

std::string_view pattern::source() const {
  return compiled_->pattern();
}

bool is_printable(std::string_view character) {
  static const RE2 printable{R"([\pL\pM\pN\pP\pS])"};
  return RE2::FullMatch({character.data(), character.size()}, printable);
}

} // namespace usher::cel
