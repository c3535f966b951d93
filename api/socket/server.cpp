#include "api/socket/server.hpp"

#include <set>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "api/doorway.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff::api {
namespace {

namespace asio = boost::asio;
using Protocol = asio::local::stream_protocol;
using boost::system::error_code;

/// With room for what surrounds the body.
constexpr std::size_t max_line_bytes = max_request_bytes + 65536;

Caller caller_in(const json::Value& message) {
  const auto process = json::optional_string_at(message, "process");
  if (!process) return local_caller(json::strings_of(json::member(message, "grants")));
  return local_process(*process, named<Scope>(json::string_at(message, "role")).value_or(Scope::work),
                       json::string_at(message, "transport"));
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Registry = std::set<std::shared_ptr<Connection>>;

  Connection(Protocol::socket socket, Executor& loop, Api& api, Registry& registry)
      : socket_(std::move(socket)), loop_(loop), api_(api), registry_(registry) {}

  void start(const json::Object& greeting) {
    registry_.insert(shared_from_this());
    send(greeting);
    read_request();
  }

  void close() {
    *hang_up_ = true;
    error_code ignored;
    std::ignore = socket_.close(ignored);
    registry_.erase(shared_from_this());
  }

 private:
  void read_request() {
    asio::async_read_until(socket_, asio::dynamic_buffer(received_, max_line_bytes), '\n',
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
                    caller_in(*message), hang_up_};
    api_.call(std::move(request), loop_,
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
  Executor& loop_;
  Api& api_;
  Registry& registry_;
  HangUp hang_up_ = std::make_shared<std::atomic<bool>>(false);
  std::string received_;
  std::string unsent_;
  std::string sending_;
};

}  // namespace

struct SocketServer::Parts {
  void serve(Protocol::socket socket) {
    std::make_shared<Connection>(std::move(socket), loop, api, connections)->start(greeting);
  }

  EventLoop& loop;
  Api& api;
  json::Object greeting;
  Connection::Registry connections;
  std::atomic<bool> has_had_a_visitor = false;
  Doorway<Protocol> doorway{loop.context(), [this](Protocol::socket socket) {
                              has_had_a_visitor = true;
                              serve(std::move(socket));
                            }};
};

SocketServer::SocketServer(EventLoop& loop, Api& api, const json::Object& greeting)
    : parts_(new Parts{loop, api, greeting}) {}
SocketServer::~SocketServer() = default;

void SocketServer::accept_from(Descriptor listener) {
  parts_->loop.run_and_wait([&] {
    parts_->doorway.acceptor().assign(Protocol(), listener.release());
    parts_->doorway.accept();
  });
}

void SocketServer::serve(Descriptor connection) {
  parts_->loop.run_and_wait(
      [&] { parts_->serve(Protocol::socket(parts_->loop.context(), Protocol(), connection.release())); });
}

bool SocketServer::has_had_a_visitor() const {
  return parts_->has_had_a_visitor;
}

void SocketServer::close() {
  parts_->loop.run_and_wait([this] {
    parts_->doorway.close();
    while (!parts_->connections.empty()) (*parts_->connections.begin())->close();
  });
}

}  // namespace bailiff::api
