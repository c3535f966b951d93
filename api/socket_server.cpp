#include "api/socket_server.hpp"

#include <set>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff::api {
namespace {

namespace asio = boost::asio;
using Protocol = asio::local::stream_protocol;
using boost::system::error_code;

constexpr std::size_t max_request_bytes = std::size_t{16} << 20;
constexpr Millis pause_after_failed_accept = 100ms;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Registry = std::set<std::shared_ptr<Connection>>;

  Connection(Protocol::socket socket, const Api& api, Registry& registry)
      : socket_(std::move(socket)), api_(api), registry_(registry) {}

  void start(const json::Object& greeting) {
    registry_.insert(shared_from_this());
    send(greeting);
    read_request();
  }

  void close() {
    *hang_up_ = true;
    error_code ignored;
    (void)socket_.close(ignored);
    registry_.erase(shared_from_this());
  }

 private:
  void read_request() {
    asio::async_read_until(socket_, asio::dynamic_buffer(received_, max_request_bytes), '\n',
                           [self = shared_from_this()](error_code error, std::size_t size) {
                             if (error || *self->hang_up_) return self->close();
                             self->handle(std::string_view(self->received_).substr(0, size));
                             self->received_.erase(0, size);
                             self->read_request();
                           });
  }

  void handle(std::string_view line) {
    auto message = json::parse(line, json::max_wrapped_depth);
    if (!message || !message->is_object()) return close();
    Request request{json::string_at(*message, "op"), std::move(message->get_object()["body"]),
                    local_caller(json::strings_of(json::member(*message, "grants"))), hang_up_};
    api_.call(std::move(request),
              [self = shared_from_this(), id = json::integer_at(*message, "id")](Response response) {
                json::Object answer{{"id", id}, {"status", response.status}};
                answer["body"] = std::move(response.body);
                self->send(answer);
              });
  }

  void send(const json::Object& message) {
    if (*hang_up_) return;
    unsent_.append(json::write(message)).append("\n");
    flush();
  }

  void flush() {
    if (!sending_.empty() || unsent_.empty()) return;
    sending_ = std::exchange(unsent_, {});
    asio::async_write(socket_, asio::buffer(sending_),
                      [self = shared_from_this()](error_code error, std::size_t) {
                        if (error) return self->close();
                        self->sending_.clear();
                        self->flush();
                      });
  }

  Protocol::socket socket_;
  const Api& api_;
  Registry& registry_;
  HangUp hang_up_ = std::make_shared<std::atomic<bool>>(false);
  std::string received_;
  std::string unsent_;
  std::string sending_;
};

}  // namespace

struct SocketServer::Loop final : Executor {
  Loop(ControlPlane& plane, json::Object given_greeting)
      : api(plane, *this), greeting(std::move(given_greeting)) {}

  void post(std::function<void()> job) override { asio::post(context, std::move(job)); }

  void serve(Protocol::socket socket) {
    std::make_shared<Connection>(std::move(socket), api, connections)->start(greeting);
  }

  void accept() {
    acceptor.async_accept([this](error_code error, Protocol::socket socket) {
      if (!acceptor.is_open()) return;
      if (!error) serve(std::move(socket));
      pause.expires_after(error ? pause_after_failed_accept : 0ms);
      pause.async_wait([this](error_code) { accept(); });
    });
  }

  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work = make_work_guard(context);
  Protocol::acceptor acceptor{context};
  asio::steady_timer pause{context};
  Api api;
  json::Object greeting;
  Connection::Registry connections;
  std::thread thread{[this] { context.run(); }};
};

SocketServer::SocketServer(ControlPlane& plane, const json::Object& greeting)
    : loop_(std::make_unique<Loop>(plane, greeting)) {}

SocketServer::~SocketServer() {
  close();
}

void SocketServer::accept_from(Descriptor listener) {
  loop_->post([this, number = listener.release()] {
    loop_->acceptor.assign(Protocol(), number);
    loop_->accept();
  });
}

void SocketServer::serve(Descriptor connection) {
  loop_->post([this, number = connection.release()] {
    loop_->serve(Protocol::socket(loop_->context, Protocol(), number));
  });
}

void SocketServer::close() {
  if (!loop_->thread.joinable()) return;
  loop_->post([this] {
    error_code ignored;
    (void)loop_->acceptor.close(ignored);
    while (!loop_->connections.empty()) (*loop_->connections.begin())->close();
    loop_->context.stop();
  });
  loop_->thread.join();
}

}  // namespace bailiff::api
