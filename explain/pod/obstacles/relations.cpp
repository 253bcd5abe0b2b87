// The rules about where other pods are: spread and affinity.

#include "usher/explain/pod/obstacles/obstacle.hpp"
#include "usher/explain/text/words.hpp"
#include "usher/plugins/pod_affinity/terms.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

#include <fmt/format.h>

#include <map>

namespace usher::explain {

namespace {

using model::affinity_term;
using plugins::node_info;

constexpr std::size_t most_domains_shown = 5;
constexpr std::size_t most_pods_to_move = 10;

std::string domain_text(std::string_view value) {
  return value.empty() ? R"("")" : std::string{value};
}

// -- Spread -------------------------------------------------------------------------------------------------

struct spread_case {
  plugins::spread_rule rule;
  plugins::domain_counts counts;
  std::int32_t emptiest = 0;
  std::string summary;
};

spread_case survey(const plugins::spread_rule& rule, const plugins::node_table& cluster) {
  auto report = count_by_domain(cluster, rule.pods, rule.nodes);
  std::map<std::string_view, std::int32_t> by_domain;
  for (const auto& row : cluster.rows())
    if (const auto* domain = row.node ? report.counts.domain_of(*row.node) : nullptr;
        domain != nullptr && rule.nodes.admits(*row.node))
      by_domain[*domain] = report.counts.around(cluster, row);
  std::vector<std::pair<std::string_view, std::int32_t>> domains{by_domain.begin(), by_domain.end()};
  if (domains.size() > most_domains_shown)
    std::ranges::stable_sort(domains, {}, [](const auto& each) { return each.second; });
  std::vector<std::string> shown(domains.size());
  for (std::size_t i = 0; i < std::min(domains.size(), most_domains_shown); ++i)
    shown[i] = fmt::format("{} has {}", domain_text(domains[i].first), domains[i].second);
  const bool has_enough = std::cmp_greater_equal(report.domains, rule.min_domains);
  return {
    rule, std::move(report.counts), has_enough ? report.lowest.first : 0,
    listed(shown, domains.size() > most_domains_shown ? 2 : most_domains_shown) +
      (has_enough ? "" : fmt::format("; minDomains is {}, so the emptiest counts as 0", rule.min_domains))};
}

/// It does nothing to a constraint that comes from the profile, and then proves useless.
edit to_constraint(std::string text, double cost, const std::string& key,
                   std::function<void(model::spread_constraint&)> change) {
  return edit::to_pod(std::move(text), cost, [key, change = std::move(change)](model::pod& pod) {
    for (auto& each : pod.spec.spread)
      if (each.is_hard && each.topology_key == key)
        change(each);
  });
}

void add_skew(const inquiry& about, const spread_case& spread, const node_info& row, obstacles& into) {
  const auto& key = spread.rule.nodes.topology_key;
  const auto soften = to_constraint(fmt::format("spread by {} with ScheduleAnyway", key), 1.75, key,
                                    [](auto& each) { each.is_hard = false; });
  const auto* domain = spread.counts.domain_of(*row.node);
  if (domain == nullptr) {
    into.push_back({"spread label " + key, fmt::format("has no label {} to spread by", key), {soften}});
    return;
  }
  const auto rivals = about.rivals_on(row);
  std::vector<const model::pod*> nominees;
  for (const auto& each : std::span{rivals}.subspan(row.pods.size()))
    nominees.push_back(each.get());
  const auto count = spread.counts.around(about.cluster, row) +
                     spread.counts.shift(plugins::what_if{{}, nominees}, *row.node) +
                     (spread.rule.pods.selects(about.pod) ? 1 : 0);
  const auto skew = count - spread.emptiest;
  if (skew <= spread.rule.max_skew)
    return;
  const auto excess = skew - spread.rule.max_skew;
  into.push_back({"skew " + key,
                  fmt::format("{} would have {} with {}: a skew of {}, above maxSkew {} ({})",
                              domain_text(*domain), counted(count, "pod"), to_text(spread.rule.pods.labels),
                              skew, spread.rule.max_skew, spread.summary),
                  {to_constraint(fmt::format("raise maxSkew to {} for {}", skew, key), 1 + 0.2 * excess, key,
                                 [skew](auto& each) { each.max_skew = skew; }),
                   soften},
                  static_cast<double>(excess)});
}

// -- Affinity -----------------------------------------------------------------------------------------------

/// The pods that one term is about, by the value of its key on their nodes.
struct term_case {
  affinity_term term;
  plugins::pod_query pods; ///< Unless it is the term of a placed pod.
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
    const auto space = pods.namespaces.empty() ? "default" : pods.namespaces.front();
    return {fmt::format("run a pod with {} on {}", to_text(pods.labels), node), 2,
            [space, node, wanted = pods.labels](model::pod&, sandbox& box) {
              model::pod added{.namespace_name = space, .uid = "a new pod"};
              for (const auto& [key, op, values] : wanted.requirements)
                if (op == model::selector_operator::in || op == model::selector_operator::exists)
                  added.labels.push_back({key, values.empty() ? "true" : values.front()});
              std::ranges::sort(added.labels, {}, &model::label::key);
              box.apply(plugins::placement_change{node, nullptr,
                                                  std::make_shared<const model::pod>(std::move(added))});
            }};
  }

  edit as_preference() const {
    return edit::to_pod(
      fmt::format("make the {} to {} preferred", term.repels ? "anti-affinity" : "affinity", selector_text()),
      1.75, [term = term](model::pod& pod) {
        for (auto& each : pod.spec.affinity_terms)
          if (each == term) {
            each.is_required = false;
            each.weight = 100;
          }
      });
  }
};

class neighbours {
public:
  explicit neighbours(const inquiry& about) {
    plugins::pod_query company{.any_namespace = true}; // One pod has to match all the terms that attract.
    for (const auto& term : about.pod.spec.affinity_terms) {
      if (term.is_required)
        own_.push_back({term, plugins::query_of(term, about.cluster)});
      if (term.is_required && !term.repels)
        company = intersection(std::move(company), own_.back().pods);
    }
    for (auto& each : own_)
      each.pods = each.term.repels ? each.pods : company;
    const auto& home = plugins::labels_of_namespace(about.pod.namespace_name, about.cluster);
    for (const auto& row : about.cluster.rows()) {
      for (const auto& pod : row.node ? about.rivals_on(row) : std::vector<model::pod_ptr>{}) {
        const bool is_nominee = std::ranges::count(row.nominees, pod) > 0; // It may never come.
        for (auto& each : own_)
          if ((each.term.repels || !is_nominee) && each.pods.selects(*pod))
            each.add(pod, *row.node);
        for (const auto& term : pod->spec.affinity_terms)
          if (term.is_required && term.repels && plugins::applies_to(term, about.pod, home))
            repelling(term).add(pod, *row.node);
      }
    }
    std::ranges::sort(theirs_, {}, [](const term_case& each) { return model::wire::encode(each.term); });
  }

  obstacles operator()(const node_info& row, const plugins::verdict& answer) const {
    const auto& node = *row.node;
    const bool lacks_company = answer.message().ends_with("pod affinity rules");
    obstacles found;
    for (const auto& each : own_) {
      if (const auto* pods = each.near(node); each.term.repels && pods != nullptr) {
        found.push_back(repulsion(each, *pods, "avoids",
                                  fmt::format("the pod avoids {}, and", each.selector_text()), "",
                                  "node(s) didn't match pod anti-affinity rules"));
        found.back().ways.push_back(each.as_preference());
      } else if (!each.term.repels && pods == nullptr && lacks_company) {
        found.push_back(lack_of_peers(each, node));
      }
    }
    for (const auto& each : theirs_)
      if (const auto* pods = each.near(node))
        found.push_back(repulsion(each, *pods, "repels", "",
                                  fmt::format(", and repels {}", each.selector_text()),
                                  "node(s) didn't satisfy existing pods anti-affinity rules"));
    return found;
  }

private:
  term_case& repelling(const affinity_term& term) {
    const auto known = std::ranges::find(theirs_, term, &term_case::term);
    return known != theirs_.end() ? *known : theirs_.emplace_back(term_case{term});
  }

  static obstacle repulsion(const term_case& about, const pod_places& pods, std::string_view kind,
                            std::string_view before, std::string_view after, std::string reason) {
    const auto& key = about.term.topology_key;
    obstacle result{fmt::format("{} {} {}", kind, key, about.selector_text()),
                    fmt::format("{}{}{}{} is {}{}", before, before.empty() ? "" : " ", first_name_of(pods),
                                pods.size() > 1 ? fmt::format(" (with {} more)", pods.size() - 1) : "",
                                key == model::hostname_label ? "on it" : "in the same " + key, after),
                    {},
                    static_cast<double>(pods.size()),
                    "",
                    std::move(reason)};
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
    const auto& spaces = about.pods.namespaces;
    domains.resize(about.by_domain.size());
    return {fmt::format("needs {} {}", key, about.selector_text()),
            fmt::format(
              "needs a pod with {} {}; {}",
              about.term.selector ? to_text(about.pods.labels) : about.selector_text(),
              key == model::hostname_label ? "on it" : "in the same " + key,
              find_label(node.labels, key) == nullptr ? "it has no label " + key
              : domains.empty()
                ? (about.pods.any_namespace
                     ? "there is none anywhere"
                     : "there is none in " +
                         (spaces.empty() ? "its namespaces" : "the namespace " + listed(spaces, 3)))
                : fmt::format("only {} {} one", listed(domains, shown), domains.size() > 1 ? "have" : "has")),
            {about.as_preference(), about.company_on(node.name)}};
  }

  std::vector<term_case> own_;
  std::vector<term_case> theirs_; ///< The terms of placed pods that repel this one.
};

} // namespace

describer describe_spread(const inquiry& about) {
  const auto& constraints = dynamic_cast<const plugins::pod_topology_spread&>(about.rule).constraints();
  std::vector<spread_case> cases;
  for (const auto& rule :
       constraints.rules_for(about.pod, plugins::spread_constraints::kind::hard, about.cluster))
    cases.push_back(survey(rule, about.cluster));
  return [about, cases = std::move(cases)](const node_info& row, const plugins::verdict&) {
    obstacles found;
    for (const auto& each : cases)
      add_skew(about, each, row, found);
    return found;
  };
}

describer describe_pod_affinity(const inquiry& about) {
  return neighbours{about};
}

} // namespace usher::explain
