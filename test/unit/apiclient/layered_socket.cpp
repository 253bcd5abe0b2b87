#include "usher/apiclient/transport/layered_socket.hpp"

#include "usher/actors/https/certificates.hpp"
#include "usher/test/support/test.hpp"

#include <openssl/ssl.h>

#include <array>
#include <csignal>
#include <sys/socket.h>
#include <unistd.h>

namespace usher::test::layered_socket_suite {
namespace {

using apiclient::layered_socket;
using state = layered_socket::state;

actors::pem_pair an_identity() {
  return actors::make_self_signed("0.0.0.0", actors::key_kind::elliptic);
}

/// Both ends of a connection, which take turns in one thread.
class conversation {
public:
  conversation() = default;
  conversation(const conversation&) = delete;
  conversation& operator=(const conversation&) = delete;
  ~conversation() {
    BIO_free_all(server_);
    for (const int end : ends_)
      close(end);
    std::signal(SIGPIPE, on_sigpipe_);
  }

  layered_socket::progress secure(const std::string& name, const apiclient::tls_settings& trust) {
    const apiclient::tls_context context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
    server_ = BIO_push(BIO_new_ssl(context.get(), 0), server_);
    auto*& session = sessions_.emplace_back();
    BIO_get_ssl(server_, &session);
    CHECK(actors::key_pair{identity}.present_in(session));
    CHECK(client.add_tls(apiclient::make_tls_context(trust), name));
    return persist([&] { return client.shake_hands(); });
  }

  void secure(int layers) {
    for (; layers > 0; --layers)
      CHECK_EQUAL(secure("localhost", {.ca = identity.certificate}).now, state::done);
  }

  /// The server has a turn after each attempt.
  layered_socket::progress persist(auto attempt) {
    for (int turn = 0; turn < 100'000; ++turn) {
      const auto step = attempt();
      serve();
      waits_for_room += step.now == state::awaits_room ? 1 : 0;
      if (step.now != state::awaits_input && step.now != state::awaits_room)
        return step;
    }
    return {state::failed, "it goes on for ever"};
  }

  /// Layer 1 is the one on the socket.
  void say_goodbye(int layer) { SSL_shutdown(sessions_.at(layer - 1)); }
  void hang_up() { shutdown(ends_[1], SHUT_WR); }

private:
  static std::array<int, 2> socket_pair() {
    std::array ends{-1, -1};
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    return ends;
  }

  void serve() {
    std::array<char, 4096> piece;
    std::size_t count = 0;
    while (BIO_read_ex(server_, piece.data(), piece.size(), &count) > 0)
      heard.append(piece.data(), count);
    if (!unsaid.empty() && BIO_write_ex(server_, unsaid.data(), unsaid.size(), &count) > 0)
      unsaid.remove_prefix(count);
  }

  sighandler_t on_sigpipe_ = std::signal(SIGPIPE, SIG_IGN);
  std::array<int, 2> ends_ = socket_pair();
  BIO* server_ = BIO_new_socket(ends_[1], BIO_NOCLOSE);
  std::vector<SSL*> sessions_;

public:
  actors::pem_pair identity = an_identity();
  layered_socket client{ends_[0]};
  std::string heard;       ///< By the server.
  std::string_view unsaid; ///< What the server says in its turns.
  int waits_for_room = 0;
};

} // namespace

TEST(more than the socket holds passes whole both ways through any number of layers) {
  std::string text;
  for (int line = 0; text.size() < 2 << 20; ++line)
    text += std::to_string(line) + '\n';
  for (const int layers : {0, 1, 2}) {
    const story told{show(layers)};
    conversation session;
    session.secure(layers);
    std::string_view unwritten = text;
    CHECK_EQUAL(session.persist([&] { return session.client.write(unwritten); }).now, state::done);
    CHECK(session.waits_for_room > 0);
    CHECK(session.heard == text);

    std::string answer;
    session.unsaid = text;
    while (answer.size() < text.size())
      if (!CHECK_EQUAL(session.persist([&] { return session.client.read(answer); }).now, state::done))
        break;
    CHECK(answer == text);
    CHECK_EQUAL(session.client.read(answer).now, state::awaits_input);
  }
}

TEST(under TLS only the peer itself can end what it says) {
  struct row {
    int layers;
    int says_goodbye; ///< Which layer, or 0 for none.
    state outcome;
  };
  for (const auto& each : {row{0, 0, state::ended},
                           {1, 1, state::ended},
                           {2, 2, state::ended},
                           {1, 0, state::failed},
                           {2, 0, state::failed},
                           {2, 1, state::failed}}) {
    const story told{show(each)};
    conversation session;
    session.secure(each.layers);
    if (each.says_goodbye > 0)
      session.say_goodbye(each.says_goodbye);
    session.hang_up();
    std::string answer;
    const auto step = session.client.read(answer);
    CHECK_EQUAL(step.now, each.outcome);
    CHECK(!step.cause.empty());
    CHECK_EQUAL(answer, "");
  }
}

TEST(each layer checks the authority and the name of its peer) {
  struct row {
    std::string name;
    bool knows_authority;
    bool skips_verification;
    std::string cause;
  };
  for (const int beneath : {0, 1}) {
    for (const auto& each :
         {row{"localhost", true, false, ""},
          {"127.0.0.1", true, false, ""},
          {"elsewhere", true, false, "its certificate is not trusted: hostname mismatch"},
          {"127.0.0.2", true, false, "its certificate is not trusted: IP address mismatch"},
          {"localhost", false, false, "its certificate is not trusted: self-signed certificate"},
          {"elsewhere", false, true, ""}}) {
      const story told{show(beneath) + show(each)};
      conversation session;
      session.secure(beneath);
      const auto authority = each.knows_authority ? session.identity : an_identity();
      const auto step = session.secure(
        each.name, {.ca = authority.certificate, .skip_verification = each.skips_verification});
      CHECK_EQUAL(step.now, each.cause.empty() ? state::done : state::failed);
      CHECK_EQUAL(step.cause, each.cause);
    }
  }
}

} // namespace usher::test::layered_socket_suite
