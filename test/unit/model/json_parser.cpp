#include "usher/model/formats/json_parser.hpp"

#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::json_parser_suite {

TEST(managed fields are left unread and what follows them is not) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"none", ""},
    {"nested", R"({"fieldsV1":{"f:a":{"f:b":[{}]}}},{"manager":"x"})"},
    {"brackets in a key", R"({"fieldsV1":{"k:{\"name\":\"]}\"}":{}}})"},
    {"a backslash before a quote", R"({"manager":"a\\","operation":"]"})"},
    {"not JSON", R"({"fieldsV1":{1e999999:}})"}};
  model::json_parser parser;
  for (const auto& [name, fields] : rows) {
    const story told{name};
    const auto text =
      fmt::format(R"({{"metadata":{{"managedFields":[{}],"name":"web"}},"kind":"Pod"}})", fields);
    const auto object = parser.parse_leniently(text);
    CHECK(object["metadata"]["managedFields"].items().empty());
    CHECK_EQUAL(object["metadata"]["name"].string(), "web");
    CHECK_EQUAL(object["kind"].string(), "Pod");
  }
}

TEST(one parser reads any number of large documents) {
  const std::string note(200 << 10, 'x');
  model::json_parser parser;
  for (int i = 0; i < 1'000; ++i) {
    const auto object = parser.parse(fmt::format(R"({{"note":"{}","number":{}}})", note, i));
    CHECK_EQUAL(object["note"].text().size(), note.size());
    CHECK_EQUAL(object["number"].integer(), i);
  }
}

TEST(a string that speaks of managed fields stays whole) {
  model::json_parser parser;
  CHECK_EQUAL(parser.parse_leniently(R"({"note":"{\"managedFields\":[1]}"})")["note"].string(),
              R"({"managedFields":[1]})");
}

TEST(an object that ends within its managed fields is refused) {
  model::json_parser parser;
  CHECK_CONTAINS(refusal_of([&] { parser.parse_leniently(R"({"metadata":{"managedFields":[{"a":"]}}")"); }),
                 "not valid JSON");
}

} // namespace usher::test::json_parser_suite
