#include "usher/apiclient/writes/writer.hpp"

#include "usher/apiclient/writes/amendments.hpp"
#include "usher/apiclient/writes/moves_config_map.hpp"
#include "usher/apiclient/writes/protobuf_claims.hpp"
#include "usher/apiclient/writes/requests.hpp"
#include "usher/model/base/input_error.hpp"
#include "usher/model/base/overloaded.hpp"

namespace usher::apiclient {
namespace {

using model::write_result;

result_handler expecting(model::resource kind, write_handler then) {
  return [kind, then = std::move(then)](write_result result, const std::string& body) {
    then(with_object(std::move(result), body, kind));
  };
}

void amend_in_protobuf(client& server, const model::amend_object& what, const write_handler& then) {
  auto on_read = [&server, what, then](write_result result, const std::string& body) {
    result.unknown = false; // Nothing has been written.
    try {
      if (result.succeeded())
        server.send({request_to_replace(what, body), lane::claims, expecting(what.base->key.kind, then)});
      else
        then(std::move(result));
    } catch (const model::input_error& error) {
      then({.message = error.what()});
    }
  };
  server.send({request_for_protobuf(what), lane::claims, std::move(on_read)});
}

result_handler handler_for(client& server, const model::write& what, write_handler then) {
  if (const auto* read = std::get_if<model::read_object>(&what))
    return expecting(read->key.kind, std::move(then));
  if (const auto* patch = std::get_if<model::amend_object>(&what))
    return expecting(
      patch->base->key.kind, [&server, patch = *patch, then = std::move(then)](write_result result) {
        needs_protobuf(patch, result) ? amend_in_protobuf(server, patch, then) : then(std::move(result));
      });
  if (const auto* deletion = std::get_if<model::delete_extended_claim>(&what))
    return [&server, last = request_to_delete(*deletion),
            then = std::move(then)](write_result result, const std::string& /*body*/) {
      if (result.succeeded())
        server.send({last, lane::claims,
                     [then](write_result ending, const std::string& /*body*/) { then(std::move(ending)); }});
      else
        then(std::move(result));
    };
  if (concerns_stored_moves(what))
    return [then = std::move(then)](write_result result, const std::string& body) {
      then(with_moves(std::move(result), body));
    };
  if (std::holds_alternative<model::name_extended_claim>(what))
    return [then = std::move(then)](write_result result, const std::string& body) {
      if (result.succeeded() && body.find(R"("extendedResourceClaimStatus":)") == body.npos)
        result = {
          422,
          "the API server has dropped extendedResourceClaimStatus; turn its gate DRAExtendedResource on"};
      then(std::move(result));
    };
  return [is_check = std::holds_alternative<model::confirm_unbound>(what),
          then = std::move(then)](write_result result, const std::string& body) {
    then(is_check ? check_unbound(std::move(result), body) : std::move(result));
  };
}

body_format format_for(const client& server) {
  return server.speaks_protobuf() ? body_format::protobuf : body_format::json;
}

lane lane_for(const model::write& what) {
  return std::visit(model::overloaded{[](const model::bind_pod&) { return lane::bindings; },
                                      [](const model::mark_preempted&) { return lane::evictions; },
                                      [](const model::delete_preempted&) { return lane::evictions; },
                                      [](const model::store_moves&) { return lane::evictions; },
                                      [](const model::evict_pod&) { return lane::evictions; },
                                      [](const model::amend_object&) { return lane::claims; },
                                      [](const model::read_object&) { return lane::claims; },
                                      [](const model::delete_extended_claim&) { return lane::claims; },
                                      [](const model::api_call&) { return lane::plugins; },
                                      [](const model::record_event&) { return lane::events; },
                                      [](const auto&) { return lane::urgent; }},
                    what);
}

} // namespace

void send_write(client& server, const model::write& what, std::string_view host, write_handler on_result,
                std::function<void()> on_slow) {
  const auto* bind = std::get_if<model::bind_pod>(&what);
  server.send({.request = request_for(what, host, format_for(server)),
               .lane = lane_for(what),
               .on_result = handler_for(server, what, std::move(on_result)),
               .priority = bind != nullptr ? std::optional{bind->pod->spec.priority} : std::nullopt,
               .on_slow = std::move(on_slow),
               .is_refused_by_429 = std::holds_alternative<model::evict_pod>(what)});
}

void withdraw_write(client& server, const model::write& what, std::string_view host,
                    std::function<void()> on_too_late) {
  server.withdraw(request_for(what, host, format_for(server)), lane_for(what), std::move(on_too_late));
}

} // namespace usher::apiclient
