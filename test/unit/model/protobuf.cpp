// parity/decoders holds the two forms equal on what the real API server sends.

#include "usher/model/decode/protobuf.hpp"

#include "usher/model/formats/protobuf_envelope.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/serialize.hpp>

namespace usher::test::protobuf_suite {
namespace {

using namespace std::string_literals;

std::string read(const std::string& bytes, std::string_view type) {
  return serialize(*model::protobuf_parser{}.parse(bytes, model::shape_named(type)).json());
}

std::string written(const std::string& yaml, std::string_view type) {
  return to_protobuf(model::field{model::parse_yaml(yaml).at(0)}, model::shape_named(type));
}

std::string list_of(const strings& items) {
  auto list = written("metadata: {resourceVersion: '7'}", "List");
  for (const auto& item : items)
    list += "\x12"s + static_cast<char>(item.size()) + item;
  return model::protobuf_envelope{"v1", "PodList", list}.to_bytes() + "\x1A\x00\x22\x00"s;
}

} // namespace

TEST(a message reads as its JSON would) {
  struct row {
    std::string name, type, bytes, json;
  };
  for (const auto& [name, type, bytes, json] : std::vector<row>{
         {"an empty text is left out", "Meta", "\x0A\x00\x1A\x01z"s, R"({"namespace":"z"})"},
         {"a zero is left out", "Meta", "\x38\x00"s, "{}"},
         {"a pointer's zero counts", "PodSpec", "\xC8\x01\x00"s, R"({"priority":0})"},
         {"a negative number", "PodSpec", "\xC8\x01\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01",
          R"({"priority":-1})"},
         {"an empty time is left out", "Meta", "\x42\x00"s, "{}"},
         {"a time after 2262", "Meta", "\x4A\x06\x08\x80\x80\x80\x80\x40",
          R"({"deletionTimestamp":"2514-05-30T01:53:04Z"})"},
         {"an empty label", "Meta", "\x5A\x05\x0A\x01k\x12\x00"s, R"({"labels":{"k":""}})"},
         {"an empty item", "Requirement", "\x1A\x00\x1A\x01z"s, R"({"values":["","z"]})"},
         {"a list in two parts", "Requirement", "\x1A\x01y\x0A\x01k\x1A\x01z",
          R"({"values":["y","z"],"key":"k"})"},
         {"an unknown field", "Gate", "\xF8\x07\x01\x0A\x01g", R"({"name":"g"})"},
         {"a field of another type", "Gate", "\x08\x01", "{}"},
         {"a message that JSON has inline", "Volume", "\x12\x03\xEA\x01\x00"s, R"({"ephemeral":{}})"},
         {"a driver's parameters", "Opaque", "\x12\x0A\x0A\x08{\"a\": 1}", R"({"parameters":{"a":1}})"},
       }) {
    const story told{name};
    CHECK_EQUAL(read(bytes, type), json);
  }
}

TEST(a message that is cut short is refused) {
  const auto bytes = written("metadata: {name: web, labels: {a: b}}", "Pod");
  for (std::size_t size = 1; size < bytes.size(); ++size)
    CHECK_CONTAINS(refusal_of([&] { read(bytes.substr(0, size), "Pod"); }), "not valid protobuf");
}

TEST(an Event keeps its microseconds) {
  CHECK_EQUAL(read(written("eventTime: '2026-01-02T03:04:05.000067Z'", "Event"), "Event"),
              R"({"eventTime":"2026-01-02T03:04:05.000067Z"})");
}

TEST(a list in protobuf is split into the same items wherever the bytes are cut) {
  const strings items{written("metadata: {name: a}", "Pod"), "", written("spec: {nodeName: n1}", "Pod")};
  const auto list = list_of(items);
  for (std::size_t size = 1; size <= list.size(); ++size) {
    model::protobuf_list_splitter splitter;
    strings found;
    for (std::size_t at = 0; at < list.size(); at += size) {
      CHECK(!splitter.finished() || found == items);
      splitter.feed(list.substr(at, size), [&](std::string_view item) { found.emplace_back(item); });
    }
    CHECK_EQUAL(found, items);
    CHECK(splitter.finished());
    CHECK_EQUAL(read(splitter.rest(), "List"), R"({"metadata":{"resourceVersion":"7"}})");
  }
}

TEST(a list that is none or has a huge item is refused at once) {
  const auto refusal = [](const std::string& bytes) {
    return refusal_of([&] { model::protobuf_list_splitter{}.feed(bytes, [](std::string_view) {}); });
  };
  CHECK_CONTAINS(refusal("<html>"), "does not start with k8s");
  CHECK_CONTAINS(refusal("k8s\0\x12\xFF\xFF\xFF\xFF\x7F\x12\xFF\xFF\xFF\x7F"s), "limit of 32 MiB");
  CHECK_CONTAINS(refusal("k8s\0\x12\x02\x12\x01z"s), "longer than its list");
}

} // namespace usher::test::protobuf_suite
