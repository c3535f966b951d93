#include "cluster/tls_wire.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>
#include <netinet/tcp.h>

#include "api/http/request.hpp"
#include "cluster/certificates.hpp"
#include "cluster/frame_codec.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::cluster {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Local = asio::local::stream_protocol;
using boost::system::error_code;

constexpr Millis time_to_prove = 5s;
/// For the last frame to get out.
constexpr Millis linger_time = 250ms;
/// For CAF to notice that an earlier stream to the same process has closed.
constexpr Millis time_to_forget = 100ms;
constexpr Millis pause_between_complaints = 1s;
constexpr std::size_t chunk_bytes = 65536;

/// Each side's first words inside TLS: this, its protocol, and its process, padded with spaces. Every version
/// must keep to that, so that it can say why it refuses another.
constexpr std::string_view password = "bailiff-cluster";
constexpr std::size_t greeting_bytes = 64;

/// Nothing else ends a standby's connection when its machine vanishes.
void keep_alive(Tcp::socket& socket) {
  error_code ignored;
  std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
  std::ignore = socket.set_option(asio::socket_base::keep_alive(true), ignored);
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 10), {TCP_KEEPINTVL, 5}, {TCP_USER_TIMEOUT, 30'000}})
    setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
}

class Connection final : public TlsWire, public std::enable_shared_from_this<Connection> {
  /// A handler that goes on with `then`, unless the connection has failed or closed meanwhile.
  template <class Then>
  auto step(Then then) {
    return [self = shared_from_this(), then = std::move(then)](error_code error, const auto&... results) {
      if (!self->is_closed_) error ? self->fail(error) : then(results...);
    };
  }

 public:
  Connection(Tcp::socket socket, WireSite& site, WireListener listener, std::string address, bool has_dialled)
      : site_(site),
        context_(site.context),
        listener_(std::move(listener)),
        peer_{.address = std::move(address)},
        has_dialled_(has_dialled),
        tls_(std::move(socket), site.tls),
        inner_(context_),
        resolver_(context_),
        timer_(context_) {}

  void start() {
    site_.wires.push_back(shared_from_this());
    after(time_to_prove, [this] { drop("It does not answer."); });
    if (!has_dialled_) return shake_hands();
    const api::Authority authority = api::split_authority(peer_.address);
    resolver_.async_resolve(
        authority.host, authority.port, step([this](const Tcp::resolver::results_type& found) {
          asio::async_connect(tls_.next_layer(), found, step([this](const auto&) { shake_hands(); }));
        }));
  }

  void send(const Frame& frame) override {
    asio::post(context_, [self = shared_from_this(), bytes = encode(frame)]() mutable {
      if (self->is_closing_) return;
      self->envoy_ ? self->envoy_->send(std::move(bytes)) : self->unsent_.push_back(std::move(bytes));
    });
  }

  void close() override {
    asio::post(context_, [self = shared_from_this()] {
      if (std::exchange(self->is_closing_, true)) return;
      self->after(self->envoy_ ? linger_time : 0ms, [self] { self->drop("It was closed from this side."); });
    });
  }

  [[nodiscard]] const Member& peer() const override { return peer_; }
  [[nodiscard]] const std::string& peer_process() const override { return peer_process_; }

  void drop(const std::string& why) override {
    if (std::exchange(is_closed_, true)) return;
    const auto self = shared_from_this();
    is_closing_ = true;
    timer_.cancel();
    resolver_.cancel();
    error_code ignored;
    std::ignore = tls_.next_layer().close(ignored);
    std::ignore = inner_.close(ignored);
    envoy_.reset();
    site_.wires.remove(self);
    const WireListener listener = std::exchange(listener_, nullptr);
    if (has_dialled_ || !peer_process_.empty()) listener({self, std::nullopt, why, needs_mending_});
  }

 private:
  void after(Millis delay, std::function<void()> then) {
    timer_.expires_after(delay);
    timer_.async_wait([self = shared_from_this(), then = std::move(then)](error_code error) {
      if (!error) then();
    });
  }

  void shake_hands() {
    keep_alive(tls_.next_layer());
    tls_.async_handshake(has_dialled_ ? asio::ssl::stream_base::client : asio::ssl::stream_base::server,
                         step([this] { greet(); }));
  }

  void greet() {
    greeting_ = fmt::format("{:<{}}", fmt::format("{} {} {}", password, cluster_protocol, site_.process),
                            greeting_bytes);
    asio::async_write(tls_, asio::buffer(greeting_), step([this](std::size_t) {
                        asio::async_read(tls_, asio::buffer(greeting_),
                                         step([this](std::size_t) { meet(); }));
                      }));
  }

  void meet() {
    const X509* certificate = SSL_get0_peer_certificate(tls_.native_handle());
    const auto member = certificate != nullptr ? member_in(*certificate) : std::nullopt;
    const auto words = text::split(text::trimmed(greeting_), ' ');
    if (!member || (has_dialled_ && member->kind != MemberKind::server) || words.size() < 3 ||
        words[0] != password)
      return refuse("It is not a member that `bailiff cluster init` has made, or does not speak as one.");
    if (words[1] != std::to_string(cluster_protocol)) {
      return refuse(
          fmt::format("It speaks version {} of the cluster protocol, and this bailiff version {}. Run the "
                      "same release on every server and node.",
                      text::printable(text::repaired(words[1])), cluster_protocol));
    }
    if (words[2] == site_.process)
      return refuse("That is this server's own address. Give each server its own with --cluster-address.");
    if (!has_dialled_) peer_ = {member->name, member->kind, peer_.address};

    std::string process = member->name + " " + words[2];
    const auto earlier = std::ranges::find(site_.wires, process, &TlsWire::peer_process);
    const bool replaces = earlier != site_.wires.end();
    if (replaces) std::shared_ptr(*earlier)->drop("It has connected again.");
    peer_process_ = std::move(process);
    if (!is_closing_) after(replaces ? time_to_forget : 0ms, [this] { hand_to_caf(); });
  }

  void hand_to_caf() {
    if (is_closing_) return;
    Local::socket far(context_);
    error_code error;
    if (asio::local::connect_pair(inner_, far, error)) return fail(error);
    envoy_ = site_.caf.attach(Descriptor(far.release()), peer_process_, has_dialled_,
                              [&context = context_, weak = weak_from_this()](std::string_view bytes) {
                                asio::post(context, [weak, frame = decode(bytes)]() mutable {
                                  if (const auto self = weak.lock()) self->deliver(std::move(frame));
                                });
                              });
    for (std::string& bytes : std::exchange(unsent_, {})) envoy_->send(std::move(bytes));
    if (!has_dialled_) {
      after(time_to_prove, [this] {
        if (!has_spoken_) drop("It says nothing.");
      });
    }
    inbound_.resize(chunk_bytes);
    outbound_.resize(chunk_bytes);
    pump_in();
    pump_out();
  }

  void pump_in() {
    tls_.async_read_some(asio::buffer(inbound_), step([this](std::size_t size) {
                           auto passed = envoy_->screen({inbound_.data(), size});
                           if (!passed) return refuse("It does not keep to the cluster's protocol.");
                           screened_ = std::move(*passed);
                           asio::async_write(inner_, asio::buffer(screened_),
                                             step([this](std::size_t) { pump_in(); }));
                         }));
  }

  void pump_out() {
    inner_.async_read_some(asio::buffer(outbound_), step([this](std::size_t size) {
                             asio::async_write(tls_, asio::buffer(outbound_, size),
                                               step([this](std::size_t) { pump_out(); }));
                           }));
  }

  void deliver(std::optional<Frame> frame) {
    if (is_closing_) return;
    has_spoken_ = true;
    frame ? listener_({shared_from_this(), std::move(frame)}) : drop("It sent a frame that cannot be read.");
  }

  void fail(error_code error) {
    if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) {
      // What came just before the end, such as a refusal, is still on its way through CAF.
      return after(envoy_ ? time_to_forget : 0ms, [this] { drop("It closed the connection."); });
    }
    if (envoy_ || error.category() != asio::error::get_ssl_category()) return drop(error.message() + ".");
    refuse(why_tls_failed(ERR_GET_REASON(static_cast<unsigned>(error.value())), error));
  }

  std::string why_tls_failed(int reason, error_code error) {
    constexpr std::string_view remedy =
        "All members need certificates from one `bailiff cluster init` folder.";
    if (const auto verdict = SSL_get_verify_result(tls_.native_handle()); verdict != X509_V_OK)
      return fmt::format("Its certificate is not trusted: {}. {}", X509_verify_cert_error_string(verdict),
                         remedy);
    if (reason == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE)
      return fmt::format("It showed no certificate. {}", remedy);
    if (reason >= SSL_AD_REASON_OFFSET)
      return fmt::format("It refused our certificate: {}. {}", ERR_reason_error_string(error.value()),
                         remedy);
    return "It does not speak the cluster's TLS. A cluster port is not an HTTP port: see --cluster-listen.";
  }

  void refuse(const std::string& why) {
    needs_mending_ = true;
    if (const auto now = std::chrono::steady_clock::now(); !has_dialled_ && now >= site_.quiet_until) {
      site_.quiet_until = now + pause_between_complaints;
      log::write(log::Level::warn, "a cluster connection was refused",
                 {{"address", peer_.address}, {"cause", why}});
    }
    drop(why);
  }

  WireSite& site_;
  asio::io_context& context_;
  WireListener listener_;
  Member peer_;
  std::string peer_process_;
  bool has_dialled_;

  asio::ssl::stream<Tcp::socket> tls_;
  /// Our end of the stream that CAF has.
  Local::socket inner_;
  Tcp::resolver resolver_;
  asio::steady_timer timer_;
  std::string greeting_;
  std::vector<char> inbound_;
  std::string screened_;
  std::vector<char> outbound_;

  std::unique_ptr<CafNode::Envoy> envoy_;
  std::vector<std::string> unsent_;
  bool has_spoken_ = false;
  bool needs_mending_ = false;
  bool is_closing_ = false;
  bool is_closed_ = false;
};

}  // namespace

void accept_wire(Tcp::socket socket, WireSite& site, WireListener listener) {
  error_code has_gone;
  const Tcp::endpoint from = socket.remote_endpoint(has_gone);
  if (has_gone) return;
  std::make_shared<Connection>(std::move(socket), site, std::move(listener), from.address().to_string(),
                               false)
      ->start();
}

std::shared_ptr<Wire> dial_wire(const std::string& address, WireSite& site, WireListener listener) {
  auto wire =
      std::make_shared<Connection>(Tcp::socket(site.context), site, std::move(listener), address, true);
  asio::post(site.context, [wire] { wire->start(); });
  return wire;
}

}  // namespace bailiff::cluster
