#include "usher/actors/https/reviews.hpp"

#include "usher/model/formats/json_parser.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <openssl/sha.h>

namespace usher::actors {
namespace json = boost::json;
namespace {

model::api_call post(const std::string& group, const char* kind, const char* plural, json::object spec) {
  const json::object body{{"apiVersion", group + "/v1"}, {"kind", kind}, {"spec", std::move(spec)}};
  return {"POST", "/apis/" + group + "/v1/" + plural, json::serialize(body)};
}

/// `field` is where the attributes go.
model::api_call access_review(const identity& who, const char* field, json::object attributes) {
  json::object extra;
  for (const auto& [key, values] : who.extra)
    extra[key] = json::value_from(values);
  return post("authorization.k8s.io", "SubjectAccessReview", "subjectaccessreviews",
              {{"user", who.name},
               {"uid", who.uid},
               {"groups", json::value_from(who.groups)},
               {"extra", std::move(extra)},
               {field, std::move(attributes)}});
}

identity read_user(const model::field& user) {
  identity who{user["username"].required_string(), user["uid"].string(), user["groups"].strings()};
  for (const auto& [key, values] : user["extra"].members())
    who.extra[std::string{key}] = values.strings();
  return who;
}

authorities read_authorities(const model::field& data) {
  const auto list = [&](std::string_view key) { // Each is JSON inside a string.
    model::json_parser parser;
    return data[key].text().empty() ? std::vector<std::string>{} : parser.parse(data[key].text()).strings();
  };
  return {data["client-ca-file"].string(),
          data["requestheader-client-ca-file"].string(),
          {list("requestheader-allowed-names"), list("requestheader-username-headers"),
           list("requestheader-uid-headers"), list("requestheader-group-headers"),
           list("requestheader-extra-headers-prefix")}};
}

} // namespace

review review::of_token(const std::string& token) {
  return {kind::token,
          post("authentication.k8s.io", "TokenReview", "tokenreviews", json::object{{"token", token}})};
}

review review::of_access(const identity& who, const std::string& verb, const std::string& path) {
  return {kind::access, access_review(who, "nonResourceAttributes", {{"path", path}, {"verb", verb}})};
}

review review::of_getting_pod(const identity& who, const std::string& namespace_name,
                              const std::string& name) {
  return {kind::access, access_review(who, "resourceAttributes",
                                      {{"verb", "get"},
                                       {"version", "v1"},
                                       {"resource", "pods"},
                                       {"namespace", namespace_name},
                                       {"name", name}})};
}

review review::of_listing_all_pods(const identity& who) {
  return {kind::wide_access, access_review(who, "resourceAttributes",
                                           {{"verb", "list"}, {"version", "v1"}, {"resource", "pods"}})};
}

review review::of_authorities() {
  return {kind::authorities,
          {"GET", "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"}};
}

std::string review::fingerprint() const {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(call.body.data()), call.body.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

access_result read_review(review::kind about, const model::write_result& result, std::string_view body) {
  if (about == review::kind::authorities && result.status == 404)
    return {};
  if (!result.succeeded())
    return {.problem = result.message.empty() ? "there is no answer" : result.message};
  try {
    model::json_parser parser;
    const auto object = parser.parse_leniently(body).secret();
    if (about == review::kind::authorities)
      return {.authorities = read_authorities(object["data"])};
    if (about != review::kind::token)
      return {.is_granted = object["status"]["allowed"].boolean()};
    if (!object["status"]["authenticated"].boolean())
      return {};
    return {.is_granted = true, .who = read_user(object["status"]["user"])};
  } catch (const model::input_error& error) {
    return {.problem = std::string{"the answer cannot be read: "} + error.what()};
  }
}

} // namespace usher::actors
