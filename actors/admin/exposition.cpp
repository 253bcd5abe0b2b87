#include "usher/actors/admin/exposition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <prometheus/text_serializer.h>

namespace usher::actors {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

constexpr auto text_format = "text/plain; version=0.0.4; charset=utf-8";

model::readings within_rules(const model::readings& all, const metric_rules& rules) {
  model::readings result;
  for (const auto& [key, series] : all.all()) {
    auto [name, values] = key;
    if (rules.disabled.contains(name))
      continue;
    for (std::size_t at = 0; at < values.size() && !rules.allowed_values.empty(); ++at)
      if (const auto allowed =
            rules.allowed_values.find(fmt::format("{},{}", name, series.metric->labels[at]));
          allowed != rules.allowed_values.end() && std::ranges::count(allowed->second, values[at]) == 0)
        values[at] = "unexpected";
    result.of(*series.metric, std::move(values)) += series;
  }
  return result;
}

MetricFamily family_of(const model::metric& what) {
  constexpr auto types = std::to_array({MetricType::Counter, MetricType::Gauge, MetricType::Histogram});
  return {std::string{what.name}, std::string{what.help}, types[static_cast<std::size_t>(what.type)]};
}

ClientMetric sample_of(const model::series& series, const model::readings::label_values& values) {
  const auto& what = *series.metric;
  ClientMetric sample;
  for (std::size_t at = 0; at < values.size() && !what.labels[at].empty(); ++at)
    sample.label.push_back({std::string{what.labels[at]}, values[at]});
  sample.counter.value = sample.gauge.value = sample.histogram.sample_sum = series.value;
  for (std::size_t at = 0; at < series.counts.size(); ++at)
    sample.histogram.bucket.push_back(
      {sample.histogram.sample_count += series.counts[at],
       at < what.buckets.size() ? what.buckets[at] : std::numeric_limits<double>::infinity()});
  return sample;
}

const char* unit_of(std::string_view resource) {
  if (resource == "cpu")
    return "cores";
  if (resource == "memory" || resource == "ephemeral-storage" || resource.starts_with("hugepages-"))
    return "bytes";
  return resource.starts_with("attachable-volumes-") ? "integer" : "";
}

/// Goes through the pods twice, as the samples of a family have to stand together.
class resource_pages {
public:
  explicit resource_pages(std::shared_ptr<const messages::pod_list> list) : list_(std::move(list)) {}

  std::string operator()() {
    constexpr std::size_t samples_a_page = 1000;
    const auto& pods = list_->pods;
    while (next_ < 2 * pods.size()) {
      const bool limits = next_ < pods.size();
      MetricFamily family{limits ? "kube_pod_resource_limit" : "kube_pod_resource_request",
                          limits ? "What a pod may use of a resource." : "What a pod requests of a resource.",
                          MetricType::Gauge};
      for (; next_ < (limits ? 1 : 2) * pods.size() && family.metric.size() < samples_a_page; ++next_) {
        const auto& pod = *pods[next_ % pods.size()];
        add(pod, limits ? pod.limits : pod.spec.uses.request, family);
      }
      if (family.metric.empty())
        continue;
      auto text = prometheus::TextSerializer{}.Serialize({family});
      const bool is_introduced = std::exchange(introduced_, family.name) == family.name;
      return is_introduced ? text.substr(text.find('\n' + family.name) + 1) : text;
    }
    return "";
  }

private:
  static void add(const model::pod& pod, const model::resource_list& amounts, MetricFamily& family) {
    amounts.for_each([&](std::string_view resource, std::int64_t amount) {
      if (resource == "pods")
        return;
      auto& sample = family.metric.emplace_back();
      sample.label = {{"namespace", pod.namespace_name},
                      {"node", pod.node_name},
                      {"pod", pod.name},
                      {"priority", std::to_string(pod.spec.priority)},
                      {"resource", std::string{resource}},
                      {"scheduler", pod.spec.scheduler_name},
                      {"unit", unit_of(resource)}};
      sample.gauge.value = static_cast<double>(amount) / (resource == "cpu" ? 1000 : 1);
    });
  }

  std::shared_ptr<const messages::pod_list> list_;
  std::size_t next_ = 0;
  std::string introduced_; ///< The family whose HELP and TYPE were sent last.
};

} // namespace

http_response expose(const model::readings& readings, const metric_rules& rules) {
  const auto shown = within_rules(readings, rules);
  std::vector<MetricFamily> families;
  for (const auto& [key, series] : shown.all()) {
    if (families.empty() || families.back().name != key.first)
      families.push_back(family_of(*series.metric));
    families.back().metric.push_back(sample_of(series, key.second));
  }
  return {200, prometheus::TextSerializer{}.Serialize(families), text_format};
}

http_response expose_resources(std::shared_ptr<const messages::pod_list> list) {
  return {200, "", text_format, resource_pages{std::move(list)}};
}

} // namespace usher::actors
