#include "runtime/client.hpp"

#include <array>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "json/parse.hpp"
#include "json/write.hpp"

namespace bailiff {
namespace {

/// Enough to fill a group commit, and few enough that the holder's mailboxes stay short.
constexpr std::size_t window = 64;
constexpr std::size_t max_unsent_bytes = std::size_t{1} << 20;
constexpr Millis tick_interval = 100ms;
constexpr Millis pause_between_connects = 10ms;
constexpr Millis pause_after_refusal = 200ms;
constexpr std::size_t max_refusals = 20;
constexpr Millis patience_in_silence = 3s;

}  // namespace

Client::Client(Tenancy tenancy, const std::vector<std::string>& grants, Hooks hooks)
    : tenancy_(std::move(tenancy)),
      grants_(json::array_of(grants)),
      hooks_(std::move(hooks)),
      folder_(tenancy_.folder) {}

void Client::send(std::string_view operation, const json::Value& body, Callback then) {
  const std::int64_t id = ++last_id_;
  std::string line = fmt::format(R"({{"id":{},"op":"{}","grants":{},"body":{}}})"
                                 "\n",
                                 id, operation, json::write(grants_), json::write(body));
  pending_.emplace(id, Pending{std::move(line), std::move(then), json::integer_at(body, "wait_ms") > 0});
  queued_.insert(id);
}

api::Response Client::call(std::string_view operation, const json::Value& body) {
  api::Response answer;
  send(operation, body, [&](api::Response response) { answer = std::move(response); });
  finish();
  return answer;
}

json::Object Client::keyed(std::string_view operation, json::Object body) {
  if (api::find_operation(operation)->access == api::Access::write) body["request_key"] = random_.hex(32);
  return body;
}

void Client::linger_on_leaving(Millis patience) {
  if (holder_) holder_->linger_on_leaving(patience);
}

void Client::finish() {
  while (!pending_.empty()) {
    hooks_.tick();
    if (!greeted_) mention_delay();
    if (!socket_) connect();
    if (!socket_) continue;
    if (greeted_) fill_window();
    exchange();
  }
}

void Client::connect() {
  if (!holder_) {
    if (Descriptor lock = folder_.try_lock())
      holder_ = std::make_unique<Holder>(folder_, std::move(lock), tenancy_);
  }
  socket_ = holder_ ? holder_->connect() : folder_.connect();
  if (!socket_) std::this_thread::sleep_for(pause_between_connects);
}

void Client::mention_delay() {
  const Instant now = clock_.now().steady;
  if (!seeking_since_) seeking_since_ = now;
  if (now - *seeking_since_ < patience_in_silence || std::exchange(delay_mentioned_, true)) return;
  hooks_.notice(fmt::format("Waiting for {}, which holds {}.", folder_.holder(), folder_.path().string()));
}

bool Client::accepts(const json::Value& greeting) {
  if (json::integer_at(greeting, "protocol") != api::socket_protocol) return false;
  if (tenancy_.dispatch == Dispatch::none) return true;
  // A holder such as `list` starts no attempt, and will soon leave the folder to us.
  if (json::member(greeting, "starts_attempts") != true) return false;
  if (json::string_at(greeting, "routes_hash") != tenancy_.config.routes_hash) {
    const std::string config = json::string_at(greeting, "config");
    hooks_.notice(fmt::format(
        "The data folder is held by {}, whose routes ({}) differ from this command's. Its routes are used "
        "while it runs.",
        folder_.holder(), config.empty() ? "it has no config" : "as it read them from " + config));
  }
  return true;
}

void Client::fill_window() {
  if (clock_.now().steady < not_before_) return;
  while (!queued_.empty() && in_window_ < window && unsent_.size() < max_unsent_bytes) {
    const Pending& next = pending_.at(queued_.extract(queued_.begin()).value());
    unsent_ += next.line;
    in_window_ += next.waits ? 0 : 1;
  }
}

void Client::exchange() {
  pollfd watched{socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  if (poll(&watched, 1, tick_interval.count()) <= 0) return;
  if ((watched.revents & POLLOUT) != 0) {
    const auto count = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (count > 0) unsent_.erase(0, count);
  }
  std::array<char, 65536> chunk{};
  const auto count = recv(socket_.get(), chunk.data(), chunk.size(), 0);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) return disconnect();
  for (std::string_view rest(chunk.data(), count); socket_ && !rest.empty();) {
    const auto end = rest.find('\n');
    received_ += rest.substr(0, end);
    if (end == std::string_view::npos) break;
    rest.remove_prefix(end + 1);
    take_line(std::exchange(received_, {}));
  }
}

void Client::take_line(std::string_view line) {
  auto message = json::parse(line, json::max_wrapped_depth);
  if (!greeted_) {
    greeted_ = message && accepts(*message);
    if (!greeted_) return disconnect();
    seeking_since_.reset();
    return;
  }
  if (!message) throw std::runtime_error("the store gave an answer that cannot be read; run `bailiff check`");
  const auto found = pending_.find(json::integer_at(*message, "id"));
  if (found == pending_.end()) return;
  Pending& call = found->second;
  in_window_ -= call.waits ? 0 : 1;
  api::Response response{static_cast<int>(json::integer_at(*message, "status")),
                         std::move(message->as_object()["body"])};
  if (response.status == http_status(Code::store_unavailable) && ++call.refusals <= max_refusals) {
    queued_.insert(found->first);
    not_before_ = clock_.now().steady + pause_after_refusal;
    return;
  }
  pending_.extract(found).mapped().then(std::move(response));
}

void Client::disconnect() {
  socket_.close();
  greeted_ = false;
  received_.clear();
  unsent_.clear();
  in_window_ = 0;
  for (const auto& [id, call] : pending_) queued_.insert(id);
  std::this_thread::sleep_for(pause_between_connects);
}

}  // namespace bailiff
