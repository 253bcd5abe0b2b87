#include "usher/apiclient/transport/dialer.hpp"

#include <boost/asio/post.hpp>

#include <algorithm>
#include <list>

namespace usher::apiclient {
namespace {

using boost::system::error_code;
using namespace std::chrono_literals;

/// RFC 8305 recommends this.
constexpr auto between_addresses = 250ms;
constexpr auto between_lookups = 2s;

} // namespace

class dialer::attempt : public std::enable_shared_from_this<attempt> {
public:
  attempt(dialer& owner, handler on_end) : owner_(&owner), on_end_(std::move(on_end)), timer_(owner.io()) {}

  void try_next_address() {
    const auto is_tried = [&](const auto& address) { return std::ranges::count(tried_, address) > 0; };
    const auto next = std::ranges::find_if_not(owner_->addresses_, is_tried);
    if (!on_end_ || next == owner_->addresses_.end())
      return;
    const auto socket = connecting_.emplace(connecting_.end(), owner_->io());
    socket->async_connect(tried_.emplace_back(*next),
                          [weak = weak_from_this(), socket, address = *next](error_code error) {
                            if (const auto self = weak.lock(); self && self->on_end_)
                              self->conclude(socket, address, error);
                          });
    timer_.expires_after(between_addresses);
    timer_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled)
        self->try_next_address();
    });
  }

  void looked_up(error_code error) {
    if (on_end_ && !owner_->has_addresses())
      std::exchange(on_end_, nullptr)({.doing = "resolving", .cause = error.message()});
    else if (connecting_.empty() || timer_.expiry() <= std::chrono::steady_clock::now())
      try_next_address();
  }

private:
  void conclude(std::list<tcp::socket>::iterator socket, const tcp::endpoint& address, error_code error) {
    if (!error) {
      auto& known = owner_->addresses_;
      std::ranges::stable_partition(known, [&](const auto& each) { return each == address; });
      outcome result{std::move(*socket), address};
      connecting_.clear();
      std::exchange(on_end_, nullptr)(std::move(result));
      return;
    }
    connecting_.erase(socket);
    try_next_address();
    if (connecting_.empty())
      std::exchange(on_end_, nullptr)({.doing = "connecting to", .cause = error.message()});
  }

  dialer* owner_;
  handler on_end_;
  boost::asio::steady_timer timer_;
  std::vector<tcp::endpoint> tried_;
  std::list<tcp::socket> connecting_;
};

dialer::dialer(boost::asio::io_context& io, std::string host, std::string port)
  : io_(&io), host_(std::move(host)), port_(std::move(port)), resolver_(io) {
  error_code is_a_name;
  const auto address = boost::asio::ip::make_address(host_, is_a_name);
  if (is_a_name)
    return;
  addresses_.emplace_back(address, std::stoi(port_));
  next_lookup_ = model::instant::max();
}

std::shared_ptr<dialer::attempt> dialer::dial(handler on_end) {
  auto result = std::make_shared<attempt>(*this, std::move(on_end));
  if (!is_looking_up_ && (addresses_.empty() || std::chrono::steady_clock::now() >= next_lookup_))
    look_up();
  if (is_looking_up_) {
    std::erase_if(awaiting_lookup_, [](const auto& each) { return each.expired(); });
    awaiting_lookup_.push_back(result);
  }
  result->try_next_address();
  return result;
}

void dialer::avoid(const tcp::endpoint& address) {
  std::ranges::stable_partition(addresses_, [&](const auto& each) { return each != address; });
}

void dialer::look_up() {
  is_looking_up_ = true;
  resolver_.async_resolve(host_, port_, [this](error_code error, const tcp::resolver::results_type& found) {
    is_looking_up_ = false;
    next_lookup_ = std::chrono::steady_clock::now() + between_lookups;
    if (!error)
      adopt(found);
    for (const auto& each : std::exchange(awaiting_lookup_, {}))
      if (const auto waiting = each.lock())
        waiting->looked_up(error);
  });
}

/// Those that were known keep their order, which says how they have fared.
void dialer::adopt(const tcp::resolver::results_type& found) {
  const std::vector<tcp::endpoint> latest{found.begin(), found.end()};
  std::erase_if(addresses_, [&](const auto& each) { return std::ranges::count(latest, each) == 0; });
  for (const auto& each : latest)
    if (std::ranges::count(addresses_, each) == 0)
      addresses_.push_back(each);
}

} // namespace usher::apiclient
