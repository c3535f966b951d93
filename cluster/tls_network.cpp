#include "cluster/tls_network.hpp"

#include <boost/asio/ip/host_name.hpp>
#include <fmt/core.h>

#include "api/doorway.hpp"
#include "api/event_loop.hpp"
#include "api/http/request.hpp"
#include "api/http/server.hpp"
#include "cluster/tls_wire.hpp"

namespace bailiff::cluster {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;

/// Beyond this many connections that have yet to prove themselves, the oldest makes way.
constexpr std::ptrdiff_t max_strangers = 256;

asio::ssl::context shared_with(const Credentials& credentials) {
  SSL_CTX_up_ref(credentials.context.get());
  return asio::ssl::context(credentials.context.get());
}

}  // namespace

std::string host_name() {
  return asio::ip::host_name();
}

struct TlsNetwork::Parts {
  explicit Parts(const Credentials& credentials)
      : caf(credentials.self.name + " " + process),
        site{loop.context(), shared_with(credentials), caf, process} {}

  void serve(Tcp::socket socket) {
    const auto is_stranger = [](const auto& wire) { return wire->peer_process().empty(); };
    if (std::ranges::count_if(site.wires, is_stranger) >= max_strangers)
      std::shared_ptr(*std::ranges::find_if(site.wires, is_stranger))->drop("Too many are connecting.");
    accept_wire(std::move(socket), site, listener);
  }

  std::string process = SystemRandom().hex(16);
  api::EventLoop loop;
  /// Its thread posts to the loop.
  CafNode caf;
  WireSite site;
  WireListener listener;
  api::Doorway<Tcp> doorway{loop.context(), [this](Tcp::socket socket) { serve(std::move(socket)); }};
  bool is_finished = false;
};

TlsNetwork::TlsNetwork(const Credentials& credentials) : parts_(std::make_unique<Parts>(credentials)) {
  parts_->loop.post([] { pthread_setname_np(pthread_self(), "cluster"); });
}

TlsNetwork::~TlsNetwork() {
  finish();
}

std::string TlsNetwork::bind(const std::string& address) {
  const api::Authority authority = api::split_authority(address);
  try {
    const auto found = Tcp::resolver(parts_->loop.context())
                           .resolve(authority.host == "localhost" ? "127.0.0.1" : authority.host,
                                    authority.port, Tcp::resolver::passive);
    parts_->doorway.acceptor() = Tcp::acceptor(parts_->loop.context(), *found.begin());
  } catch (const boost::system::system_error& error) {
    throw api::CannotListen(
        fmt::format("Cannot listen on {}: {}. Choose another address or port with --cluster-listen.", address,
                    error.code().message()));
  }
  const Tcp::endpoint bound = parts_->doorway.acceptor().local_endpoint();
  return fmt::format("{}:{}",
                     bound.address().is_unspecified() ? host_name() : address.substr(0, address.rfind(':')),
                     bound.port());
}

void TlsNetwork::accept(WireListener listener) {
  parts_->loop.run_and_wait([&] {
    parts_->listener = std::move(listener);
    parts_->doorway.accept();
  });
}

std::shared_ptr<Wire> TlsNetwork::dial(const std::string& address, WireListener listener) {
  return dial_wire(address, parts_->site, std::move(listener));
}

void TlsNetwork::finish() {
  if (std::exchange(parts_->is_finished, true)) return;
  parts_->loop.run_and_wait([this] {
    parts_->doorway.close();
    while (!parts_->site.wires.empty()) std::shared_ptr(parts_->site.wires.front())->drop("It is stopping.");
    parts_->listener = nullptr;
  });
  parts_->loop.stop();
}

}  // namespace bailiff::cluster
