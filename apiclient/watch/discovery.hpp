#pragma once

#include "usher/apiclient/http/http.hpp"

namespace usher::apiclient {

/// A list that any scheduler may make, and that costs the server one key. It is refused by a server that has
/// yet to read its roles, and by a gateway that has no server behind it.
inline constexpr auto least_list =
  "/api/v1/namespaces/default/pods?fieldSelector=metadata.name%3Dusher&limit=1";

/// Finds out whether a 403 or a 404 means what it says. A server that is starting forbids everything, and a
/// gateway with no route finds nothing, so a refusal alone shows nothing. It does no I/O and reads no clock:
/// it says what to GET, and is given the answer.
///
/// A resource is unserved if a discovery document leaves it out. Where none can be had, or the resource is
/// there and forbidden, the refusal has to stand for a while during which `least_list` is answered.
class discovery {
public:
  enum class finding : std::uint8_t {
    served,
    unserved,
    forbidden,
    unclear, ///< Ask again later.
  };

  /// `collection` is a path such as `/apis/apps/v1/replicasets`.
  explicit discovery(const std::string& collection);

  /// `refusal` is the status that a list has had, or 0 for a look before any list. What has been found absent
  /// before needs no second proof.
  void begin(int refusal, bool was_absent);
  std::string target() const;
  /// Nothing if it has more to ask.
  std::optional<finding> consume(const response& whole, model::instant now);
  /// Whether the last finding was read in a document.
  bool is_certain() const { return step_ != step::pods; }
  /// The list has been answered, so earlier refusals count no more.
  void forget_refusals() { rounds_ = 0; }

private:
  enum class step : std::uint8_t { resources, groups, pods };

  std::optional<finding> read_resources(const response& whole);
  std::optional<finding> read_groups(const response& whole);
  finding read_least_list(const response& whole, model::instant now);
  std::optional<finding> go_to(step next);

  std::string api_;
  std::string plural_;
  step step_ = step::resources;
  int refusal_ = 0;
  bool was_absent_ = false;
  unsigned rounds_ = 0; ///< In a row, with a refusal beside an answer to `least_list`.
  model::instant first_round_at_;
};

} // namespace usher::apiclient
