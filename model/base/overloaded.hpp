#pragma once

namespace usher::model {

/// One visitor for std::visit out of several lambdas.
template <class... Cases>
struct overloaded : Cases... {
  using Cases::operator()...;
};

template <class... Cases>
overloaded(Cases...) -> overloaded<Cases...>;

} // namespace usher::model
