#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/list_splitter.hpp"
#include "usher/model/formats/yaml.hpp"
#include "usher/model/manifests.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/scratch_folder.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

namespace usher::test::files_suite {
namespace {

model::manifests read(std::string_view text) {
  const scratch_folder folder;
  return model::read_manifests(strings{folder.write("cluster.yaml", text)}, {});
}

std::string as_json(const std::string& yaml) {
  return serialize(model::parse_yaml(yaml).at(0));
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text)
    result += c == from ? to : std::string_view{&c, 1};
  return result;
}

std::string as_utf16(std::string_view ascii) {
  std::string result = "\xFF\xFE";
  for (const char c : ascii)
    result += {c, '\0'};
  return result;
}

std::string as_big_endian(std::string utf16) {
  for (std::size_t at = 0; at < utf16.size(); at += 2)
    std::swap(utf16[at], utf16[at + 1]);
  return utf16;
}

} // namespace

TEST(a list is split into the same items wherever the bytes are cut) {
  const strings items{R"({"a":"]}\"\\"})", R"({"items":[1,{"b":[]}]})"};
  const auto list = fmt::format(R"({{"kind":"items","metadata":{{"items":[0]}},"items" : [{}, {}],"z":1}})",
                                items[0], items[1]);
  for (std::size_t size = 1; size <= list.size(); ++size) {
    const story told{fmt::format("pieces of {}", size)};
    model::list_splitter splitter;
    strings found;
    for (std::size_t at = 0; at < list.size(); at += size)
      splitter.feed(std::string_view{list}.substr(at, size),
                    [&](std::string_view item) { found.push_back(as_json(std::string{item})); });
    CHECK_EQUAL(found, items);
    CHECK(splitter.finished());
    CHECK_EQUAL(as_json(splitter.envelope()),
                R"({"kind":"items","metadata":{"items":[0]},"items":[],"z":1})");
  }
}

TEST(YAML scalars and merge keys mean what they do to Kubernetes) {
  CHECK_EQUAL(as_json("[yes, 'yes', 12, '12', 500m, ~, 1.2.3]"),
              R"([true,"yes",12,"12","500m",null,"1.2.3"])");
  CHECK_EQUAL(as_json("[010, 0x10, 1_000, -0, _1, 0x]"), R"([8,16,1000,0,"_1","0x"])");
  CHECK_EQUAL(as_json("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}"), R"({"a":{"p":1,"q":2},"b":{"p":1,"q":3}})");
  CHECK_EQUAL(as_json("[y, N, 0o10, 0b11, 1e3, +2.0, 1:30, 2001-12-14, !!str 1, !!int '1', !!binary aGk=]"),
              R"([true,false,8,3,1000,2,"1:30","2001-12-14","1",1,"hi"])");
  CHECK_EQUAL(model::parse_yaml("[1_000.5, .5]").at(0), boost::json::array{1000.5, 0.5});
  CHECK_EQUAL(as_json("{on: a, 010: b, 1e6: c, '<<': d}"), R"({"true":"a","8":"b","1e+06":"c","<<":"d"})");
  CHECK_EQUAL(as_json("{<<: [{p: 1}, {p: 2, q: 2}], <<: {q: 3, r: 3}}"), R"({"p":1,"q":3,"r":3})");
}

TEST(written YAML reads back the same) {
  const std::string text =
    R"({"a":["true","12","null","","x: y","1e3","a\u0000b","a\rb"],"b":{},"c":false,"d":7,"on":"1_0.5"})";
  CHECK_EQUAL(as_json(model::format_yaml(model::parse_yaml(text).at(0))), text);
}

TEST(YAML is written in the layout of kubectl) {
  const boost::json::object document{{"list", boost::json::array{"a b", "a: b", "no", nullptr, 1.5}},
                                     {"empty", boost::json::array{}},
                                     {"bytes", "caf\xE9 caf\u00E9\n"}};
  CHECK_EQUAL(model::format_yaml(document), "bytes: \"caf\uFFFD caf\u00E9\\n\"\n"
                                            "empty: []\n"
                                            "list:\n- a b\n- 'a: b'\n- \"no\"\n- null\n- 1.5\n");
}

TEST(a byte that is not UTF8 is replaced as by kubectl) {
  const auto cluster = read("kind: Node\nmetadata:\n  name: n1\n  labels:\n    a: \xE9t\xE9 \xC3\xA9\n");
  CHECK_EQUAL(cluster.nodes.at(0)->labels.at(0).value, "\uFFFDt\uFFFD \u00E9");
}

TEST(input beyond the limits is refused) {
  const auto deep = std::string(5000, '[') + std::string(5000, ']');
  CHECK_CONTAINS(refusal_of([&] { model::json_parser{}.parse(deep); }), "deep");
  CHECK_CONTAINS(refusal_of([&] { as_json(std::string(300, '[') + std::string(300, ']')); }),
                 "limit of 200 levels");
  CHECK_CONTAINS(refusal_of([&] { as_json(deep); }), "line 1");

  std::string bomb = "a0: &a0 [lol, lol]\n";
  for (int level = 1; level < 40; ++level)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  CHECK_CONTAINS(refusal_of([&] { as_json(bomb); }), "aliases expand");

  const auto endless = R"({"items":[{"a":")" + std::string(model::max_object_bytes, 'x');
  CHECK_CONTAINS(refusal_of([&] { model::list_splitter{}.feed(endless, [](std::string_view) {}); }),
                 "32 MiB");
}

TEST(a cluster reads the same however it was saved) {
  const auto node = a_node{"n1"}.json();
  const auto pod = a_pod{"web"}.requests("cpu: 1").json();
  const auto list = fmt::format("{{\n\"items\": [\n{},\n{}\n],\n\"kind\": \"List\"\n}}\n", node, pod);
  const auto yaml =
    fmt::format("# A cluster\n---\n{}---\n---\n{}...\n", model::format_yaml(model::parse_yaml(node)[0]),
                model::format_yaml(model::parse_yaml(pod)[0]));
  const std::vector<std::pair<std::string, std::string>> rows{
    {"JSON", list},
    {"JSON with a byte order mark", "\xEF\xBB\xBF" + list},
    {"JSON with CRLF and tabs", replaced(list, '\n', "\r\n\t")},
    {"JSON from PowerShell", as_utf16(list)},
    {"JSON objects in a row", node + '\n' + pod},
    {"a JSON array", fmt::format("[{}, {}]", node, pod)},
    {"JSON documents", node + "\n---\n" + pod},
    {"big-endian UTF-16", as_big_endian(as_utf16(yaml))},
    {"a comment in Latin-1", "# caf\xE9\n" + yaml},
    {"two files with byte order marks, joined", "\xEF\xBB\xBF---\n" + node + "\n\xEF\xBB\xBF---\n" + pod},
    {"a YAML list", model::format_yaml(model::parse_yaml(list)[0])},
    {"YAML", yaml},
    {"YAML with CRLF", replaced(yaml, '\n', "\r\n")},
    {"YAML with CR", replaced(yaml, '\n', "\r")},
    {"YAML from PowerShell", as_utf16(replaced(yaml, '\n', "\r\n"))},
    {"lists from the API, whose items have no kind",
     fmt::format(R"({{"items": [{}], "kind": "PodList"}}{})",
                 a_pod{"web"}.requests("cpu: 1").with("kind: null").json(), node)},
  };
  const auto wanted = read(list);
  for (const auto& [name, text] : rows) {
    const story told{name};
    const auto got = read(text);
    CHECK(got.nodes.size() == 1 && *got.nodes[0] == *wanted.nodes.at(0));
    CHECK(got.pods.size() == 1 && *got.pods[0] == *wanted.pods.at(0));
  }
}

TEST(manifests get what admission would give them) {
  const auto cluster =
    read(a_pod{"limited"}.container("resources: {limits: {cpu: 2}}").json() +
         a_pod{"classy"}.spec("priorityClassName: high, runtimeClassName: vm").json() +
         R"({"kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9, "preemptionPolicy": "Never"}
            {"kind": "PriorityClass", "metadata": {"name": "usual"}, "value": 3, "globalDefault": true}
            {"kind": "RuntimeClass", "metadata": {"name": "vm"}, "overhead": {"podFixed": {"cpu": "50m"}}})");
  CHECK_EQUAL(cluster.pods.at(0)->spec.uses.request.cpu, 2000);
  CHECK_EQUAL(cluster.pods.at(0)->spec.priority, 3);
  CHECK_EQUAL(cluster.pods.at(1)->spec.uses.request.cpu, 50);
  CHECK_EQUAL(cluster.pods.at(1)->spec.priority, 9);
  CHECK(cluster.pods.at(0)->spec.may_preempt && !cluster.pods.at(1)->spec.may_preempt);
}

TEST(other objects are read as if applied in order and every pod has a namespace) {
  const auto objects = read(a_pod{"a"}.in("team").json() + a_pod{"b"}.json() + R"(
    {"kind": "Namespace", "metadata": {"name": "team"}}
    {"kind": "Namespace", "metadata": {"name": "team", "labels": {"env": "prod"}}}
    {"kind": "Service", "apiVersion": "serving.knative.dev/v1", "metadata": {"name": "web"}}
    {"kind": "PodDisruptionBudget", "apiVersion": "policy/v1beta1", "metadata": {"name": "web"}})")
                         .objects;
  CHECK_EQUAL(objects.size(), 3);
  CHECK_EQUAL(objects.at(1)->key.kind, model::resource::disruption_budgets);
  CHECK_EQUAL(objects.at(0)->as<model::namespace_labels>().labels,
              {{"env", "prod"}, {"kubernetes.io/metadata.name", "team"}});
  CHECK_EQUAL(objects.at(2)->as<model::namespace_labels>().labels,
              {{"kubernetes.io/metadata.name", "default"}});
}

TEST(what is not applied is not passed over in silence) {
  const auto caveats =
    read(a_pod{}.with("metadata: {uid: null, resourceVersion: null}").spec("runtimeClassName: vm").json() +
         R"(
    {"kind": "Fleet", "metadata": {"name": "a"}, "podTemplate": {}}
    {"kind": "LimitRange", "metadata": {"name": "late"}}
    {"kind": "Secret"} {"kind": "Node", "metadata": {"name": "bare"}}
    {"kind": "PodDisruptionBudget", "metadata": {"name": "web"}})")
      .caveats;
  CHECK_EQUAL(
    caveats,
    {R"(a LimitRange gives its defaults only to the Pods after it; see LimitRange "late")",
     R"(a Node with no pods in status.allocatable or status.capacity takes none; see Node "bare")",
     R"(a PodDisruptionBudget with no status.disruptionsAllowed allows none; see PodDisruptionBudget "web")",
     R"(a RuntimeClass that is not in the input adds no overhead, and a cluster that lacks it refuses the pod; see Pod "pod")",
     "Fleet default/a gets no pods, as its controller is not modelled"});
}

TEST(a field that would be ignored is named if it looks meant for scheduling) {
  const std::vector<std::pair<std::string, std::string>> rows{
    {"nodeSelecter: {}", R"(spec.nodeSelecter: unknown field; did you mean "nodeSelector"? (line 4))"},
    {"priorityClass: a", R"(did you mean "priorityClassName"?)"},
    {"nodeAffinity: {}", "spec.nodeAffinity: unknown field here; it goes under affinity"},
    {"affinity: {nodeAffinity: {requiredDuringScheduling: {}}}",
     "requiredDuringSchedulingIgnoredDuringExecution"},
    {"tolerations: [{key: a, op: Exists}]", "spec.tolerations[0].op: unknown field; it is ignored"},
    {"initContainers: [{resources: {requests: {CPU: 1}}}]", R"(CPU: is no resource; did you mean "cpu"?)"},
    {"initContainers: [{resources: {limits: {gpus: 1}}}]", "limits.gpus: is no resource"},
    {"initContainers: [{requests: {}}]", "it goes under a container's resources"},
    {"dnsPolicyy: None", ""},
    {"fieldOfALaterRelease: 1", ""},
  };
  for (const auto& [field, advice] : rows) {
    const story told{field};
    const auto found =
      read("kind: Pod\nmetadata: {name: a}\nspec:\n  " + field + "\n  containers: [{image: a}]").caveats;
    if (CHECK_EQUAL(found.size(), advice.empty() ? 0 : 1) && !advice.empty())
      CHECK_CONTAINS(found.front(), advice);
  }
}

TEST(the last of a repeated key counts as it does for kubectl) {
  const auto cluster = read("kind: Node\nmetadata:\n  name: n1\n  uid: a\n  labels:\n    a: b\n    a: c\n");
  CHECK_EQUAL(cluster.nodes.at(0)->labels, {{"a", "c"}});
  CHECK_CONTAINS(cluster.caveats.at(0),
                 R"(cluster.yaml: line 7, column 5: duplicate key "a"; the last one counts)");

  const auto merged = read("kind: Node\nmetadata:\n  name: n1\n  uid: a\n  labels: {a: b, <<: {a: c}}\n");
  CHECK_EQUAL(merged.nodes.at(0)->labels, {{"a", "c"}});
  CHECK_CONTAINS(merged.caveats.at(0), R"(line 5, column 18: << repeats the key "a"; the merged one counts)");

  const std::string twice = "kind: Config\na: 1\nkind: Config\na: 2\n";
  CHECK_CONTAINS(refusal_of([&] { model::parse_document(twice); }), "keep one of the two");
  CHECK_EQUAL(serialize(model::parse_document(twice, "Config", model::repeated_keys::last_counts)),
              R"({"kind":"Config","a":2})");
}

TEST(an error has the line of its field in every layout) {
  const std::string good = "kind: Node\nmetadata:\n  name: good\n";
  const std::string bad = "kind: Node\nmetadata:\n  labels:\n    a.b/c: 1\n  name: bad\n";
  const auto item = [](const std::string& text) { return "- " + replaced(text, '\n', "\n  ") + '\n'; };
  const auto in_json = [](const std::string& text) { return replaced(as_json(text), '{', "{\n"); };
  const strings texts{
    "# A comment\n" + good + "---\n\n" + bad,
    replaced(good + "---\n" + bad, '\n', "\r\n"),
    "apiVersion: v1\nitems:\n" + item(good) + "# A comment\n" + item(bad) + "kind: List\n",
    "items:\n" + item(good) + "- {kind: Secret}\n- &first {kind: Secret}\n- *first\n" + item(bad) +
      "kind: List\n",
    "items:\n" + item(good) + "kind: List\n---\n" + bad,
    item(good) + item(bad),
    "\n" + in_json(good) + "\n\n" + in_json(bad),
    in_json(good) + "\n---\n" + bad,
    "{\"kind\": \"List\",\n\"items\": [\n" + in_json(good) + ",\n" + in_json(bad) + "\n]}",
    "{\"items\": [\n" + in_json(good) + "\n],\n\"kind\": \"List\"}\n" + in_json(bad),
  };
  for (const auto& text : texts) {
    const story told{text};
    const auto line = 1 + std::ranges::count(text.substr(0, text.find("a.b/c")), '\n');
    CHECK_CONTAINS(
      refusal_of([&] { read(text); }),
      fmt::format(R"(Node "bad": metadata.labels.a.b/c: found 1; use a string, in quotes (line {}))", line));
  }
  CHECK_CONTAINS(refusal_of([&] { read("items:\n" + item(good) + "- a: b: c\nkind: List"); }),
                 "line 6, column");
  CHECK_CONTAINS(refusal_of([&] { read("{\"items\": [\n" + in_json(good) + ",\n{\n\"a\": b}]}"); }),
                 "line 6: not valid JSON");
}

TEST(the documents of a file share one allowance for their aliases) {
  std::string bomb = "kind: Secret\na0: &a0 [lol, lol]\n", file;
  for (int level = 1; level < 15; ++level)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  CHECK_EQUAL(refusal_of([&] { read(bomb); }), "accepted");
  for (int i = 0; i < 1000; ++i)
    file += bomb + "---\n";
  CHECK_CONTAINS(refusal_of([&] { read(file); }), "aliases expand");
}

TEST(a character of two units survives the end of a piece) {
  for (const std::size_t shift : {0, 1}) {
    auto text = as_utf16("kind: Node\nmetadata:\n  labels:\n    a: b" + std::string(shift, 'b'));
    std::string wanted(1 + shift, 'b');
    for (int i = 0; i < 100'000; ++i) {
      text.append("\x3D\xD8\x00\xDE", 4);
      wanted += "\U0001F600";
    }
    CHECK(read(text + as_utf16("\n  name: n1").substr(2)).nodes.at(0)->labels.at(0).value == wanted);
  }
}

TEST(a file that is neither UTF8 nor marked UTF16 is refused with a remedy) {
  const std::string node = "kind: Node\nmetadata: {name: n1}\n";
  const std::string no_mark = "has NUL bytes, so it is not text, or is UTF-16 with no byte order mark";
  const std::string padding = as_utf16(std::string(200'000, '\n'));
  struct row {
    std::string name, text, problem;
  };
  const std::vector<row> rows{
    {"no mark", as_utf16(node).substr(2), no_mark},
    {"big-endian with no mark", as_big_endian(as_utf16(node)).substr(2), no_mark},
    {"JSON with no mark", as_utf16(as_json(node)).substr(2), no_mark},
    {"UTF-32", as_utf16(as_utf16(node)).replace(2, 4, 2, '\0'), no_mark},
    {"UTF-16 after much UTF-8", std::string(400'000, '\n') + as_utf16(node), no_mark},
    {"half a unit", as_utf16("a") + 'b', "starts as UTF-16, but byte 5 begins no whole character"},
    {"half a pair at the end", as_utf16("a") + "\x3D\xD8",
     "starts as UTF-16, but byte 5 begins no whole character"},
    {"half a pair in a later piece", padding + "\x3D\xD8" + padding.substr(2),
     "starts as UTF-16, but byte 400003 begins no whole character"},
  };
  for (const auto& each : rows) {
    const story told{each.name};
    CHECK_CONTAINS(refusal_of([&] { read(each.text); }),
                   "cluster.yaml: " + each.problem + "; save it as UTF-8");
  }
}

TEST(a bad manifest is refused with its file and object) {
  const auto pod = a_pod{"web"}.json();
  const std::vector<std::pair<std::string, std::string>> rows{
    {"", "cluster.yaml: holds no objects"},
    {pod + pod, R"(cluster.yaml: Pod "web": appears twice in the namespace "default")"},
    {"{\n\"items\": [\n" + pod.substr(0, 30), "cluster.yaml: line 3: ends in the middle"},
    {"{\n\"items\": [\n" + pod + ",\n\n" + pod.substr(0, 30), "cluster.yaml: line 5: ends in the middle"},
    {pod.substr(0, 30), "cluster.yaml: line 1: ends in the middle of this object"},
    {a_pod{"web"}.requests("cpu: lots").json(), R"(cluster.yaml: Pod "web": spec.containers[0].resources)"},
    {a_pod{"web"}.spec("priorityClassName: high").json(), R"(priorityClassName: "high" is not in the input)"},
    {pod + "== logs ==", R"(found "== logs ==" where a JSON object should start)"},
    {"kind: pod", R"(kind: "pod" is not a kind; write Pod)"},
    {"{apiVersion: apps/v1, kind: Deploymnet}", R"(kind: "Deploymnet" is not a kind; write Deployment)"},
    {"kind: Pod\na: " + std::string(model::max_object_bytes, 'x'),
     "line 1: an object is larger than the limit"},
    {"{apiVersion: v1, kind: Deployment}", R"(apiVersion: "v1" has no Deployment; write apps/v1)"},
    {"kind: Nodes", R"(kind: "Nodes" is not a kind; write Node)"},
    {"{apiVersion: apps/v1, kind: Replicaset}", R"(kind: "Replicaset" is not a kind; write ReplicaSet)"},
    {"{kind: Pod, metadata: {name: web}}", "spec: is missing; give the pod a container"},
    {"metadata: {name: web}", R"(cluster.yaml: an object "web": kind: is missing)"},
    {"kind: Pod\nmetadata: {}\nkind: Node\nmetadata: {}",
     R"(line 3, column 1: duplicate key "kind"; put ---)"},
    {"kind: Pod\na: .inf", R"(line 2, column 4: ".inf" is a number that JSON lacks)"},
    {"kind: Pod\nmetadata:\n  name: 'web\nspec: {}\n", "line 3, column 9: the document ends within quotes"},
    {"kind: Pod\nmetadata\n\nspec: {}\n",
     "line 2, column 1: not valid YAML or JSON: could not find expected ':'"},
    {"kind: Pod\n\u00E9: \x1B[0m\n",
     "line 2, column 4: not valid YAML or JSON: found the control character U+001B"},
    {"kind: Pod\nhost: *a\n", R"(line 2, column 7: the alias "*a" has no anchor)"},
    {"kind: Pod\n~: a", "line 2, column 1: this cannot be a key"},
    {"metadata:\n\tname: web", "indent with spaces, not tabs"},
    {"kind:\u00A0Pod\nspec: {}", "replace the no-break spaces"},
    {"```yaml\nkind: Pod\n```", "remove the lines with ```"},
    {"kind: Pod\n  name: [", "cluster.yaml: line 2"},
    {"kind: Pod\nitems: [", "line 2, column 1: not valid YAML or JSON: the document ends within brackets"},
    {"kind: Pod\nspec: {a: [b],\n  c: d\n\n",
     "line 2, column 7: not valid YAML or JSON: the document ends within brackets"},
    {",", "line 1, column 1: not valid YAML or JSON: no value can start here"},
    {"{kind: Pod},\n{kind: Node}", "line 1, column 12: not valid YAML or JSON: no value can start here"},
    {"&self [*self]", "limit of 200 levels"},
  };
  for (const auto& row : rows)
    CHECK_CONTAINS(refusal_of([&] { read(row.first); }), row.second);
  CHECK_EQUAL(refusal_of([] { model::read_manifests(strings{"/no/such/file"}, {}); }),
              "/no/such/file: cannot be read: No such file or directory");
}

} // namespace usher::test::files_suite
