#include "usher/plugins/pod_affinity/affinity_describer.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/pod_affinity/terms.hpp"
#include "usher/plugins/rivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace usher::plugins {
namespace {

using model::affinity_term;

constexpr std::size_t most_pods_to_move = 10;

/// The pods that one term is about, by the value of its key on their nodes.
struct term_case {
  affinity_term term;
  pod_query pods; ///< Unless it is the term of a placed pod.
  std::map<std::string, pod_places> by_domain;

  void add(const model::pod_ptr& pod, const model::node& node) {
    if (const auto* domain = find_label(node.labels, term.topology_key))
      by_domain[*domain].emplace_back(pod, node.name);
  }

  const pod_places* near(const model::node& node) const {
    const auto* domain = find_label(node.labels, term.topology_key);
    const auto found = domain != nullptr ? by_domain.find(*domain) : by_domain.end();
    return found != by_domain.end() ? &found->second : nullptr;
  }

  std::string selector_text() const { return term.selector ? to_text(*term.selector) : "no labelSelector"; }

  edit company_on(const std::string& node) const {
    const auto spaces = pods.all_namespaces();
    const auto space = spaces.empty() ? "default" : spaces.front();
    return {fmt::format("run a pod with {} on {}", to_text(pods.labels), node), 2,
            [space, node, wanted = pods.labels](model::pod&, editable_cluster& cluster) {
              model::pod added{.namespace_name = space, .uid = "a new pod"};
              for (const auto& [key, op, values] : wanted.requirements)
                if (op == model::selector_operator::in || op == model::selector_operator::exists)
                  added.labels.push_back({key, values.empty() ? "true" : values.front()});
              std::ranges::sort(added.labels, {}, &model::label::key);
              cluster.place(std::make_shared<const model::pod>(std::move(added)), node);
            }};
  }

  edit as_preference() const {
    return edit::to_pod(
      fmt::format("make the {} to {} preferred", term.repels ? "anti-affinity" : "affinity", selector_text()),
      1.75, [term = term](model::pod& pod) {
        auto preferred = term;
        preferred.is_required = false;
        preferred.weight = 100;
        pod.spec.affinity_terms.edit([&](auto& all) { std::ranges::replace(all, term, preferred); });
      });
  }
};

/// The first by name that the reader may see, or null.
const model::pod* first_seen(const pod_places& pods, const audience& reader) {
  const model::pod* first = nullptr;
  for (const auto& [pod, node] : pods)
    if (reader.sees(pod->namespace_name) &&
        (first == nullptr ||
         std::tie(pod->namespace_name, pod->name) < std::tie(first->namespace_name, first->name)))
      first = pod.get();
  return first;
}

std::string where_sought(const pod_query& pods, const audience& reader) {
  const auto spaces = pods.all_namespaces();
  if (pods.any_namespace)
    return "anywhere";
  if (spaces.empty() || !std::ranges::all_of(spaces, [&](const auto& each) { return reader.sees(each); }))
    return "in its namespaces";
  return "in the namespace " + model::listed(spaces, 3);
}

/// The pods that the pending pod's required terms select, and those whose own terms repel it.
class related_pods {
public:
  explicit related_pods(const subject& who) {
    pod_query company{.any_namespace = true}; // One pod has to match all the terms that attract.
    for (const auto& term : who.pod.spec.affinity_terms) {
      if (term.is_required)
        own_.push_back({term, query_of(term, who.nodes)});
      if (term.is_required && !term.repels)
        company = intersection(std::move(company), own_.back().pods);
    }
    for (auto& each : own_)
      each.pods = each.term.repels ? each.pods : company;
    const auto& home = labels_of_namespace(who.pod.namespace_name, who.nodes);
    for (const auto& row : who.nodes.rows()) {
      for (const auto& pod : row.node ? rivals_on(who.pod, row) : std::vector<model::pod_ptr>{}) {
        const bool is_nominee = std::ranges::count(row.nominees, pod) > 0; // It may never come.
        for (auto& each : own_)
          if ((each.term.repels || !is_nominee) && each.pods.selects(*pod))
            each.add(pod, *row.node);
        for (const auto& term : pod->spec.affinity_terms)
          if (term.is_required && term.repels && applies_to(term, who.pod, home))
            repelling(term).add(pod, *row.node);
      }
    }
    std::ranges::sort(theirs_, {}, [](const term_case& each) { return model::wire::encode(each.term); });
  }

  obstacles operator()(const node_info& row, const verdict& answer) const {
    const auto& node = *row.node;
    const bool lacks_company = answer.message().ends_with("pod affinity rules");
    obstacles found;
    for (const auto& each : own_) {
      if (const auto* pods = each.near(node); each.term.repels && pods != nullptr) {
        found.push_back(repulsion(each, *pods, owner::pending_pod));
        found.back().ways.push_back(each.as_preference());
      } else if (!each.term.repels && pods == nullptr && lacks_company) {
        found.push_back(lack_of_peers(each, node));
      }
    }
    for (const auto& each : theirs_)
      if (const auto* pods = each.near(node))
        found.push_back(repulsion(each, *pods, owner::placed_pods));
    return found;
  }

private:
  enum class owner : std::uint8_t { pending_pod, placed_pods };

  term_case& repelling(const affinity_term& term) {
    const auto known = std::ranges::find(theirs_, term, &term_case::term);
    return known != theirs_.end() ? *known : theirs_.emplace_back(term_case{term});
  }

  static obstacle repulsion(const term_case& about, const pod_places& pods, owner of_term) {
    const auto& key = about.term.topology_key;
    const bool is_own = of_term == owner::pending_pod;
    obstacle result{.kind = fmt::format("{} {} {}", is_own ? "avoids" : "repels", key, about.selector_text()),
                    .gap = static_cast<double>(pods.size()),
                    .reason = is_own ? "node(s) didn't match pod anti-affinity rules"
                                     : "node(s) didn't satisfy existing pods anti-affinity rules"};
    result.detail_for = [&about, &pods, is_own](const audience& reader) {
      const auto* first = first_seen(pods, reader);
      const bool is_plural = first == nullptr && pods.size() > 1;
      const auto& topology = about.term.topology_key;
      const auto where = fmt::format(
        "{}{} {} {}", first != nullptr ? first->full_name() : reader.listed({}, 0, pods.size()),
        first != nullptr && pods.size() > 1 ? fmt::format(" (with {} more)", pods.size() - 1) : "",
        is_plural ? "are" : "is", topology == model::hostname_label ? "on it" : "in the same " + topology);
      if (is_own)
        return fmt::format("the pod avoids {}, and {}", about.selector_text(), where);
      return fmt::format("{}, and {} {}", where, is_plural ? "repel" : "repels",
                         first != nullptr ? about.selector_text() : "this pod");
    };
    if (pods.size() <= most_pods_to_move)
      result.ways.push_back(edit::moving(pods));
    return result;
  }

  static obstacle lack_of_peers(const term_case& about, const model::node& node) {
    const auto& key = about.term.topology_key;
    std::vector<std::string> domains;
    for (auto each = about.by_domain.begin(); each != about.by_domain.end() && domains.size() < 3; ++each)
      domains.push_back(each->first);
    const auto shown = domains.size();
    domains.resize(about.by_domain.size());
    const auto found = find_label(node.labels, key) == nullptr ? "it has no label " + key
                       : domains.empty()                       ? ""
                                         : fmt::format("only {} {} one", model::listed(domains, shown),
                                                       domains.size() > 1 ? "have" : "has");
    const auto need = fmt::format("needs a pod with {} {}; ",
                                  about.term.selector ? to_text(about.pods.labels) : about.selector_text(),
                                  key == model::hostname_label ? "on it" : "in the same " + key);
    return {.kind = fmt::format("needs {} {}", key, about.selector_text()),
            .ways = {about.as_preference(), about.company_on(node.name)},
            .detail_for = [&about, need, found](const audience& reader) {
              return need + (found.empty() ? "there is none " + where_sought(about.pods, reader) : found);
            }};
  }

  std::vector<term_case> own_;
  std::vector<term_case> theirs_; ///< The terms of placed pods that repel this one.
};

} // namespace

describer affinity_describer(const subject& who) {
  return related_pods{who};
}

} // namespace usher::plugins
