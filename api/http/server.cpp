#include "api/http/server.hpp"

#include <fmt/core.h>
#include <openssl/x509v3.h>

#include "api/doorway.hpp"
#include "api/http/connection.hpp"
#include "platform/http.hpp"

namespace bailiff::api {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using boost::system::error_code;

std::optional<asio::ssl::context> load_tls(const HttpOptions& options) {
  if (options.certificate.empty()) return std::nullopt;
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  // Or OpenSSL would wait for a passphrase on the terminal.
  context.set_password_callback(
      [](std::size_t, asio::ssl::context::password_purpose) { return std::string(); });
  error_code error;
  if (context.use_certificate_chain_file(options.certificate, error)) {
    throw CannotListen(
        fmt::format("{}: it cannot be read as a certificate. --tls-cert takes a PEM file with the "
                    "certificate and its chain.",
                    options.certificate));
  }
  if (context.use_private_key_file(options.key, asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(context.native_handle()) != 1) {
    throw CannotListen(fmt::format(
        "{}: it cannot be read as this certificate's key. --tls-key takes a PEM file with no passphrase.",
        options.key));
  }
  return context;
}

Tcp::endpoint resolve(asio::io_context& context, const HttpOptions& options) {
  const Authority authority = split_authority(options.listen);
  const bool is_port = !authority.port.empty() && authority.port.size() <= 5 &&
                       authority.port.find_first_not_of("0123456789") == std::string::npos &&
                       std::stoi(authority.port) <= 65535;
  if (authority.host.empty() || !is_port)
    throw CannotListen(
        fmt::format("--listen takes HOST:PORT, such as 127.0.0.1:7433, not {}.", options.listen));
  error_code error;
  const auto found =
      Tcp::resolver(context).resolve(authority.host == "localhost" ? "127.0.0.1" : authority.host,
                                     authority.port, Tcp::resolver::passive, error);
  if (error)
    throw CannotListen(fmt::format("Cannot listen on {}: {}. Give one of this machine's addresses.",
                                   options.listen, error.message()));
  Tcp::endpoint endpoint = *found.begin();
  if (!endpoint.address().is_loopback() && options.certificate.empty() && !options.allow_plain) {
    throw CannotListen(fmt::format(
        "On {}, tokens and texts would cross the network in the clear. Pass --tls-cert and --tls-key; or "
        "--allow-plain-http, if something else encrypts them.",
        options.listen));
  }
  return endpoint;
}

}  // namespace

struct HttpServer::Parts {
  Parts(EventLoop& given_loop, Executor& heavy, Api& api, const HttpOptions& options)
      : loop(given_loop),
        endpoint(resolve(loop.context(), options)),
        hosts(options.hosts),
        site{{api, loop, heavy, [this](const std::string& host) { return is_our_host(host); }},
             options.client_timeout,
             load_tls(options)} {
    hosts.push_back(options.listen);
  }

  // A name can be pointed at this server by anyone, but an address is what it is.
  bool is_our_host(const std::string& host) {
    error_code is_no_address;
    asio::ip::make_address(host, is_no_address);
    if (is_loopback(host) || (!is_no_address && !endpoint.address().is_loopback())) return true;
    if (std::ranges::any_of(hosts,
                            [&](const std::string& ours) { return split_authority(ours).host == host; }))
      return true;
    return site.tls && !host.empty() && !host.starts_with('.') &&
           X509_check_host(SSL_CTX_get0_certificate(site.tls->native_handle()), host.data(), host.size(), 0,
                           nullptr) == 1;
  }

  void for_each_connection(const std::function<void(HttpConnection&)>& act) const {
    for (const auto& connection : std::vector(site.connections.begin(), site.connections.end()))
      act(*connection);
  }

  EventLoop& loop;
  Tcp::endpoint endpoint;
  std::vector<std::string> hosts;
  HttpSite site;
  Doorway<Tcp> doorway{loop.context(), [this](Tcp::socket socket) { serve_http(std::move(socket), site); }};
};

HttpServer::HttpServer(EventLoop& loop, Executor& heavy, Api& api, const HttpOptions& options)
    : parts_(std::make_unique<Parts>(loop, heavy, api, options)) {
  try {
    parts_->doorway.acceptor() = Tcp::acceptor(loop.context(), parts_->endpoint);
  } catch (const boost::system::system_error& error) {
    throw CannotListen(fmt::format("Cannot listen on {}: {}. Choose another address or port with --listen.",
                                   options.listen, error.code().message()));
  }
  parts_->endpoint = parts_->doorway.acceptor().local_endpoint();
  loop.run_and_wait([&] {
    api.on_revoked.emplace_back([this](const std::string& name) {
      parts_->loop.post([this, name] {
        parts_->for_each_connection([&](HttpConnection& connection) { connection.refuse_caller(name); });
      });
    });
  });
}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  const auto address = parts_->endpoint.address();
  return fmt::format("{}://{}:{}", parts_->site.tls ? "https" : "http",
                     address.is_v6() ? "[" + address.to_string() + "]" : address.to_string(),
                     parts_->endpoint.port());
}

void HttpServer::start() {
  parts_->loop.run_and_wait([this] { parts_->doorway.accept(); });
}

void HttpServer::drain(Millis patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (bool drained = false; !drained; std::this_thread::sleep_for(drained ? 0ms : 10ms)) {
    parts_->loop.run_and_wait([&] {
      parts_->doorway.close();
      parts_->for_each_connection(std::chrono::steady_clock::now() < end ? &HttpConnection::close_when_idle
                                                                         : &HttpConnection::close);
      drained = parts_->site.connections.empty();
    });
  }
}

}  // namespace bailiff::api
