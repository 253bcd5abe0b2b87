#include "usher/explain/manifests/replica_texts.hpp"

#include "usher/explain/manifests/lines.hpp"
#include "usher/explain/manifests/schema.hpp"
#include "usher/model/decode/shapes.hpp"

#include <cstring>

namespace usher::model {

namespace {

/// A workload's pods differ in more while they are pending, start or restart.
constexpr std::size_t most_in_a_family = 8;
constexpr std::int64_t most_credit = 256;
/// All is forgotten beyond this.
constexpr std::size_t most_bytes = 32 << 20;

/// A hash of the first labels, if those are near the start. It only says which texts are worth comparing.
std::uint64_t family_of(std::string_view bytes) {
  bytes = bytes.substr(0, 4096);
  for (auto brace = bytes.find('{', 1); brace != bytes.npos; brace = bytes.find('{', brace + 1)) {
    const auto up_to_key = bytes.substr(0, bytes.rfind('"', brace));
    if (up_to_key.ends_with(R"("labels)"))
      return hash_bytes(bytes.substr(brace, bytes.find('}', brace) - brace));
    if (up_to_key.ends_with(R"("spec)")) // It follows the metadata, so the next object is not looked into.
      break;
  }
  return 0;
}

/// How many bytes the two have in common at their start.
std::size_t common_length(std::string_view a, std::string_view b) {
  const auto size = std::min(a.size(), b.size());
  if (std::memcmp(a.data(), b.data(), size) == 0)
    return size;
  std::size_t at = 0;
  for (const std::size_t step : {256, 8})
    while (at + step <= size && std::memcmp(&a[at], &b[at], step) == 0)
      at += step;
  while (a[at] == b[at])
    ++at;
  return at;
}

/// The length of the string's contents. Nothing if it has an escape, or is not valid, or does not end.
std::optional<std::size_t> plain_string_length(std::string_view bytes) {
  const auto length = bytes.find('"');
  if (length == bytes.npos)
    return std::nullopt;
  const auto is_plain = [](unsigned char byte) { return byte >= ' ' && byte != '\\'; };
  return std::ranges::all_of(bytes.substr(0, length), is_plain) ? std::optional{length} : std::nullopt;
}

} // namespace

/// Walks an object's text along the schema.
class replica_texts::gap_finder {
public:
  gap_finder(std::string_view kind, known_text& into) : kind_(kind), into_(into), text_(into.text) {}

  /// False if a key has an escape, and so might be any key, or if a field is there twice.
  bool find_all() {
    walk({.type = &shape_named(kind_)});
    return !is_ambiguous_;
  }

  /// These turn out to be read.
  void close_annotations(const name_set& read) {
    for (auto each = annotations_.rbegin(); each != annotations_.rend(); ++each)
      if (read.contains(each->first))
        into_.gaps.erase(into_.gaps.begin() + static_cast<std::ptrdiff_t>(each->second));
  }

private:
  struct place {
    const shape* type = nullptr;
    bool is_read = true;
    std::string_view replica_fields::*field = nullptr;
    std::string_view annotation;
    bool holds_labels = false;
    std::string_view label;
  };

  place place_of(const place& parent, std::string_view key, std::size_t depth) const {
    if (parent.holds_labels)
      return {.label = key};
    if (parent.type == nullptr || parent.type->name == "Amounts")
      return {.is_read = parent.is_read};
    const auto type = parent.type->name;
    if (type == "Annotations")
      return {.is_read = is_always_kept(key), .annotation = key};
    if (depth == 1 && type == "Meta" && key == "labels" && kind_ == "Node")
      return {.holds_labels = true};
    using own_field = std::tuple<std::string_view, std::string_view, std::string_view replica_fields::*>;
    constexpr auto own = std::to_array<own_field>({
      {"Meta", "name", &replica_fields::name},
      {"Meta", "uid", &replica_fields::uid},
      {"Meta", "resourceVersion", &replica_fields::resource_version},
      {"Meta", "creationTimestamp", &replica_fields::creation_time},
      {"PodSpec", "nodeName", &replica_fields::node_name},
      {"PodStatus", "startTime", &replica_fields::start_time},
    });
    for (const auto& [owner, name, field] : own)
      if (depth == 1 && owner == type && name == key)
        return {.is_read = false, .field = field};
    // A volume's name, which is random for a token, matters only to a claim that is named after the pod.
    const auto* member = type == "Volume" && key == "name" ? nullptr : parent.type->find(key);
    if (member == nullptr || (!member->is_read && member->protobuf.number == 0))
      return {.is_read = false};
    return {member->inner};
  }

  char next() {
    while (text_[at_] <= ' ' || text_[at_] == ',' || text_[at_] == ':')
      ++at_;
    return text_[at_];
  }

  std::string_view take_string() {
    const auto begin = ++at_;
    for (auto end = text_.find('"', at_);; end = text_.find('"', end + 1)) {
      at_ = end;
      if ((end - text_.find_last_not_of('\\', end - 1)) % 2 == 1) // No backslash escapes it.
        break;
    }
    return text_.substr(begin, at_++ - begin);
  }

  void note_string(const place& here) {
    const auto value = take_string();
    if (here.field != nullptr)
      is_ambiguous_ |= std::exchange(into_.fields.*here.field, value).data() != nullptr;
    if (!here.label.empty())
      into_.fields.labels.push_back({here.label, value});
    else if (here.is_read || (here.field != nullptr && value.empty()))
      return;
    if (!here.annotation.empty())
      annotations_.emplace_back(here.annotation, into_.gaps.size());
    into_.gaps.push_back({at_ - 1 - value.size(), at_ - 1, here.field, here.label});
  }

  void walk(const place& here, std::size_t depth = 0) {
    if (const char first = next(); first == '"') {
      note_string(here);
    } else if (first == '[') {
      for (++at_; next() != ']';)
        walk({here.type, here.is_read}, depth + 1);
      ++at_;
    } else if (first == '{') {
      for (++at_; next() != '}';) {
        const auto key = take_string();
        is_ambiguous_ |= here.type != nullptr && key.find('\\') != key.npos;
        walk(place_of(here, key, depth), depth + 1);
      }
      ++at_;
    } else {
      at_ = text_.find_first_of(",]}", at_);
    }
  }

  std::string_view kind_;
  known_text& into_;
  std::string_view text_;
  std::size_t at_ = 0;
  bool is_ambiguous_ = false;
  std::vector<std::pair<std::string_view, std::size_t>> annotations_; ///< With the numbers of their gaps.
};

std::optional<replica_texts::replica> replica_texts::compare(const known_text& known,
                                                             std::string_view bytes) {
  const std::string_view text = known.text;
  replica found{{}, known.line_ends, known.fields, &known.source};
  std::size_t in_text = 0, in_bytes = 0;
  for (auto gap = known.gaps.begin();; ++gap) {
    const auto same = common_length(text.substr(in_text), bytes.substr(in_bytes));
    if (in_text + same == text.size()) {
      found.text = bytes.substr(0, in_bytes + same);
      return found;
    }
    gap = std::lower_bound(gap, known.gaps.end(), in_text + same,
                           [](const auto& each, std::size_t at) { return each.end < at; });
    if (gap == known.gaps.end() || gap->begin > in_text + same)
      return std::nullopt;
    in_bytes += gap->begin - in_text;
    const auto length = plain_string_length(bytes.substr(in_bytes));
    if (!length || (gap->field != nullptr && *length == 0))
      return std::nullopt;
    if (gap->field != nullptr)
      found.fields.*gap->field = bytes.substr(in_bytes, *length);
    if (!gap->label.empty())
      found.fields.labels.push_back({gap->label, bytes.substr(in_bytes, *length)});
    in_text = gap->end;
    in_bytes += *length;
  }
}

std::optional<replica_texts::replica> replica_texts::find(std::string_view bytes) {
  const auto entry = bytes_ == 0 || families_.empty() ? families_.end() : families_.find(family_of(bytes));
  auto found = entry == families_.end() ? std::nullopt : find_in(entry->second, bytes);
  return found ? found : find_in(nodes_, bytes);
}

std::optional<replica_texts::replica> replica_texts::find_in(family& known, std::string_view bytes) {
  auto& texts = known.texts;
  for (auto each = texts.begin(); each != texts.end(); ++each) {
    if (auto found = compare(**each, bytes)) {
      ++known.found;
      credit_ = std::min<std::int64_t>(credit_ + 1, most_credit);
      std::rotate(texts.begin(), each, each + 1);
      return found;
    }
  }
  return std::nullopt;
}

void replica_texts::learn(std::string_view kind, std::string_view text, const template_source& source) {
  if (kind != "Pod" && kind != "Node")
    return;
  if (bytes_ + families_.size() * sizeof(family) > most_bytes)
    *this = {};
  // The first of its labels may have no second. Little is spent where it has not paid so far.
  const auto known_families = families_.size();
  auto& [texts, learnt, found] = kind == "Node" ? nodes_ : families_[family_of(text)];
  if ((families_.size() > known_families && credit_ <= 0) || learnt >= most_in_a_family + found)
    return;
  credit_ = std::max<std::int64_t>(credit_ - 1, 0);
  ++learnt;
  auto known = std::make_unique<known_text>(std::string{text}, count_line_ends(text));
  gap_finder finder{kind, *known};
  auto original = finder.find_all() ? source(known->fields) : std::nullopt;
  if (!original)
    return;
  finder.close_annotations(original->read_annotations);
  known->fields.labels = {};
  known->source = std::move(*original);
  bytes_ += text.size() + known->gaps.size() * sizeof(gap);
  texts.resize(std::min(texts.size(), most_in_a_family - 1));
  texts.insert(texts.begin(), std::move(known));
}

} // namespace usher::model
