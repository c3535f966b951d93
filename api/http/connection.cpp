#include "api/http/connection.hpp"

#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff::api {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

constexpr std::size_t max_head_bytes = 16384;
constexpr std::size_t max_read_ahead_bytes = 65536;
constexpr std::size_t max_connections = 20000;
/// For all bodies together. A small one, such as a heartbeat's, is always let in.
constexpr std::size_t max_body_bytes = std::size_t{128} << 20;
/// A body that is yet to prove who sent it, as a webhook's must, gets room only while there is plenty.
constexpr std::size_t max_body_bytes_for_strangers = max_body_bytes / 4;
constexpr std::size_t small_body_bytes = 4096;
constexpr Millis idle_timeout = 120s;
constexpr Millis linger_time = 5s;
constexpr int timeouts_per_body = 3;
constexpr auto never = std::chrono::steady_clock::time_point::max();

/// A read is pending in every phase, so that a client who leaves during a long poll is noticed at once.
class Connection final : public HttpConnection, public std::enable_shared_from_this<Connection> {
 public:
  Connection(asio::ip::tcp::socket socket, HttpSite& site)
      : socket_(std::move(socket)), site_(site), timer_(socket_.get_executor()) {}

  void start() {
    site_.connections.insert(shared_from_this());
    error_code ignored;
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    enter(Phase::idle, site_.client_timeout);
    if (!site_.tls) return read();
    tls_.emplace(socket_, *site_.tls)
        .async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
          error ? self->close() : self->read();
        });
  }

  void close() override {
    const auto self = shared_from_this();
    *hang_up_ = true;
    enter(Phase::closed);
    give_back_room();
    reply_hold_.reset();
    error_code ignored;
    std::ignore = socket_.close(ignored);
    site_.connections.erase(self);
  }

  void close_when_idle() override {
    is_last_ = true;
    if (phase_ == Phase::idle || phase_ == Phase::lingering) close();
  }

  void refuse_caller(const std::string& name) override {
    // Any other call that is being handled was made before the revocation, and may have taken effect.
    if (caller_ != name || (phase_ != Phase::body && !(phase_ == Phase::handling && may_wait_))) return;
    hang_up();
    is_last_ = true;
    send(http_refusal(unauthenticated()));
  }

 private:
  enum class Phase { idle, head, admitting, body, handling, replying, lingering, closed };

  // Setting a timer costs a system call, so one that rings too soon is left to ring, and is set again then.
  void enter(Phase phase, Millis time_allowed = 0ms) {
    phase_ = phase;
    deadline_ = time_allowed == 0ms ? never : std::chrono::steady_clock::now() + time_allowed;
    if (phase == Phase::closed) timer_.cancel();
    if (deadline_ < rings_at_) set_timer();
  }

  void set_timer() {
    timer_.expires_at(rings_at_ = deadline_);
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (error) return;
      self->rings_at_ = never;
      if (self->deadline_ <= std::chrono::steady_clock::now()) return self->time_out();
      if (self->deadline_ != never) self->set_timer();
    });
  }

  void time_out() {
    if (phase_ != Phase::head && phase_ != Phase::body) return close();
    refuse(
        {Code::request_timeout, "The request came too slowly, and nothing was done with it. Send it again."});
  }

  void read() {
    if (reading_ || *hang_up_ || received_.size() >= max_read_ahead_bytes) return;
    reading_ = true;
    auto then = [self = shared_from_this()](error_code error, std::size_t size) {
      self->reading_ = false;
      if (error) return self->note_hang_up();
      self->received_.append(self->chunk_.data(), size);
      self->advance();
    };
    tls_ ? tls_->async_read_some(asio::buffer(chunk_), std::move(then))
         : socket_.async_read_some(asio::buffer(chunk_), std::move(then));
  }

  // A client that has only closed its sending side still gets its reply, but no lease and no wait.
  void note_hang_up() {
    hang_up();
    const bool owes_reply =
        phase_ == Phase::admitting || phase_ == Phase::handling || phase_ == Phase::replying;
    if (!owes_reply) return close();
    is_last_ = true;
    if (phase_ == Phase::handling) enter(phase_, linger_time);
  }

  void hang_up() {
    *hang_up_ = true;
    if (phase_ == Phase::handling && may_wait_) site_.front.forget_abandoned();
  }

  void advance() {
    if (phase_ == Phase::idle && !received_.empty()) {
      parser_.emplace();
      parser_->header_limit(max_head_bytes);
      parser_->body_limit(max_request_bytes);
      enter(Phase::head, site_.client_timeout);
    }
    if (phase_ == Phase::head && parse() && parser_->is_header_done()) admit();
    if (phase_ == Phase::body && parse() && make_room(parser_->get().body().size()) && parser_->is_done())
      handle();
    if (phase_ == Phase::lingering) received_.clear();
    if (phase_ == Phase::body && *hang_up_) return close();
    if (phase_ != Phase::closed) read();
  }

  /// Takes what it can of what has been received. False if it refused the request.
  bool parse() {
    if (received_.empty() || parser_->is_done()) return true;
    error_code error;
    parser_->eager(phase_ == Phase::body);
    received_.erase(0, parser_->put(asio::buffer(received_), error));
    if (!error || (error == http::error::need_more && received_.size() < max_read_ahead_bytes)) return true;
    if (error == http::error::body_limit) {
      refuse(request_too_large());
    } else if (error == http::error::header_limit) {
      refuse({Code::too_large, "The request's head is larger than 16 KiB. Shorten its URL or its headers."});
    } else {
      refuse({Code::malformed_request,
              "This is not an HTTP/1.1 request. If it was TLS, this server was started without --tls-cert: "
              "use http://."});
    }
    return false;
  }

  void admit() {
    if (site_.connections.size() > max_connections) return refuse(overloaded());
    const auto& request = parser_->get();
    const HttpHead head{std::string(request.method_string()), std::string(request.target()),
                        [&request](std::string_view name) {
                          const auto field = request.find(name);
                          return field != request.end() ? std::optional(std::string(field->value()))
                                                        : std::nullopt;
                        }};
    is_last_ = is_last_ || !request.keep_alive();
    enter(Phase::admitting);
    site_.front.admit(
        head, [self = shared_from_this()](Admission admission) { self->await_body(std::move(admission)); },
        responder());
  }

  void await_body(Admission admission) {
    if (phase_ != Phase::admitting) return;
    caller_ = admission.caller.name;
    may_wait_ = admission.may_wait;
    admission_ = std::move(admission);
    if (!make_room(parser_->content_length().value_or(0))) return;
    enter(Phase::body, timeouts_per_body * site_.client_timeout);
    if (text::ascii_lower(parser_->get()[http::field::expect]) == "100-continue" && !parser_->is_done())
      write("HTTP/1.1 100 Continue\r\n\r\n");
    advance();
  }

  void handle() {
    enter(Phase::handling);
    site_.front.handle(std::move(admission_), std::move(parser_->get().body()), hang_up_, responder());
  }

  HttpFront::Respond responder() {
    return [self = shared_from_this()](const HttpReply& reply) {
      if (self->phase_ == Phase::admitting || self->phase_ == Phase::handling) self->send(reply);
    };
  }

  void refuse(const Problem& problem) {
    is_last_ = true;
    send(http_refusal(problem));
  }

  void send(const HttpReply& reply) {
    give_back_room();
    // What is left of its body could not be told from the next request.
    is_last_ = is_last_ || !parser_->is_done() || *hang_up_;
    const std::string_view reason = http::obsolete_reason(http::int_to_status(reply.status));
    enter(Phase::replying, timeouts_per_body * site_.client_timeout);
    std::string bytes = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: "
        "no-store\r\nX-Content-Type-Options: nosniff\r\n{}{}\r\n",
        reply.status, reason, reply.content_type, reply.body.size(), reply.headers,
        is_last_                         ? "Connection: close\r\n"
        : parser_->get().version() == 10 ? "Connection: keep-alive\r\n"
                                         : "");
    if (parser_->get().method() != http::verb::head) bytes += reply.body;
    reply_hold_ = reply.hold;
    write(std::move(bytes));
  }

  void write(std::string bytes) {
    unsent_ = unsent_.empty() ? std::move(bytes) : unsent_ + bytes;
    if (!sending_.empty()) return;
    sending_ = std::exchange(unsent_, {});
    auto then = [self = shared_from_this()](error_code error, std::size_t) {
      if (error) return self->close();
      // To assign an empty string would keep the buffer for as long as the connection lasts.
      std::string().swap(self->sending_);
      if (!self->unsent_.empty()) return self->write("");
      if (self->phase_ == Phase::replying) self->finish_request();
    };
    tls_ ? asio::async_write(*tls_, asio::buffer(sending_), std::move(then))
         : asio::async_write(socket_, asio::buffer(sending_), std::move(then));
  }

  void finish_request() {
    reply_hold_.reset();
    if (is_last_ && (*hang_up_ || (parser_->is_done() && received_.empty()))) return close();
    // Closing with bytes unread would reset the connection, and the client might never see why it was
    // refused.
    is_last_ ? enter(Phase::lingering, linger_time) : enter(Phase::idle, idle_timeout);
    error_code ignored;
    if (is_last_) std::ignore = socket_.shutdown(asio::socket_base::shutdown_send, ignored);
    advance();
  }

  /// For a body of a stated length at once, and for a chunked one as it arrives. False if it refused the
  /// request.
  bool make_room(std::size_t size) {
    if (size <= std::max(room_, small_body_bytes)) return true;
    if (size > admission_.max_body_bytes) {
      refuse({Code::too_large,
              fmt::format("This path takes a body of at most {} MiB.", admission_.max_body_bytes >> 20)});
      return false;
    }
    if (site_.body_bytes - room_ + size > (caller_.empty() ? max_body_bytes_for_strangers : max_body_bytes)) {
      refuse(overloaded());
      return false;
    }
    site_.body_bytes += size - std::exchange(room_, size);
    return true;
  }

  void give_back_room() { site_.body_bytes -= std::exchange(room_, 0); }

  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls_;
  HttpSite& site_;
  asio::steady_timer timer_;
  Phase phase_ = Phase::idle;
  std::chrono::steady_clock::time_point deadline_ = never;
  std::chrono::steady_clock::time_point rings_at_ = never;
  HangUp hang_up_ = std::make_shared<std::atomic<bool>>(false);

  std::array<char, 8192> chunk_{};
  std::string received_;
  bool reading_ = false;
  std::string unsent_;
  std::string sending_;
  ReplyRoom::Hold reply_hold_;

  std::optional<http::request_parser<http::string_body>> parser_;
  Admission admission_;
  std::string caller_;
  bool may_wait_ = false;
  std::size_t room_ = 0;
  bool is_last_ = false;
};

}  // namespace

void serve_http(asio::ip::tcp::socket socket, HttpSite& site) {
  std::make_shared<Connection>(std::move(socket), site)->start();
}

}  // namespace bailiff::api
