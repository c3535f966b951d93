#include <array>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "json/parse.hpp"
#include "json/write.hpp"
#include "runtime/links/link.hpp"

namespace bailiff {
namespace {

/// Enough to fill a group commit, and few enough that the holder's mailboxes stay short. Long polls are not
/// counted.
constexpr std::size_t window = 64;
constexpr std::size_t max_unsent_bytes = std::size_t{1} << 20;
constexpr Millis longest_wait = 100ms;
constexpr Millis pause_between_connects = 10ms;
constexpr Millis patience_in_silence = 3s;
constexpr Millis patience_with_own_calls = 20s;

class FolderLink final : public Link {
 public:
  FolderLink(RuntimeOptions runtime_options, const LocalIdentity& identity,
             std::function<void(const std::string&)> notice)
      : runtime_options_(std::move(runtime_options)),
        identity_(fmt::format(R"("grants":{},"process":{},"role":"{}","transport":"{}")",
                              json::write(json::array_of(identity.grants)),
                              json::write(json::string_or_null(identity.name)), name_of(identity.role),
                              identity.transport)),
        notice_(std::move(notice)),
        folder_(runtime_options_.folder) {}

  [[nodiscard]] bool has_room() const override {
    return greeted_ && working_.size() < window && unsent_.size() < max_unsent_bytes;
  }

  void send(std::int64_t id, const api::Operation& operation, const json::Value& body,
            bool /*others_wait*/) override {
    const std::string text = json::write(body);
    if (text.size() > api::max_request_bytes)
      return arrivals_.push_back({id, api::refusal(api::request_too_large())});
    unsent_ += fmt::format(R"({{"id":{},"op":"{}",{},"body":{}}})"
                           "\n",
                           id, operation.name, identity_, text);
    (json::integer_at(body, "wait_ms") > 0 ? waiting_ : working_).insert(id);
  }

  std::vector<Arrival> receive() override {
    if (!greeted_) mention_delay();
    if (holder_) give_way();
    if (!socket_) connect();
    if (socket_) exchange();
    return std::exchange(arrivals_, {});
  }

  [[nodiscard]] bool is_in_the_way() const override {
    return holder_ && (holder_->has_had_a_visitor() || folder_.has_server());
  }

  void linger_on_leaving(Millis patience) override {
    if (holder_) holder_->linger_on_leaving(patience);
  }

 private:
  void connect() {
    if (!holder_ && !folder_.has_server()) {
      if (Descriptor lock = folder_.try_lock())
        holder_ = std::make_unique<Holder>(folder_, std::move(lock), runtime_options_);
    }
    socket_ = holder_ ? holder_->connect() : folder_.connect();
    if (!socket_) std::this_thread::sleep_for(pause_between_connects);
  }

  // Only a server can take answers over HTTP, so it has the folder if it wants it. This command goes on
  // through it.
  void give_way() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_look_) return;
    next_look_ = now + longest_wait;
    if (!folder_.has_server()) return;
    holder_->linger_on_leaving(patience_with_own_calls);
    holder_.reset();
  }

  void mention_delay() {
    const auto now = std::chrono::steady_clock::now();
    seeking_since_ = seeking_since_.value_or(now);
    if (now - *seeking_since_ < patience_in_silence || std::exchange(delay_mentioned_, true)) return;
    notice_(fmt::format("Waiting for {}, which holds {}.", folder_.holder(), folder_.path().string()));
  }

  bool accepts(const json::Value& greeting) {
    if (json::integer_at(greeting, "protocol") != api::socket_protocol) return false;
    if (runtime_options_.dispatch == Dispatch::none) return true;
    // A holder such as `list` starts no attempt, and will soon leave the folder to us.
    if (json::member(greeting, "starts_attempts") != true) return false;
    if (json::string_at(greeting, "config_hash") != runtime_options_.config.hash) {
      const std::string config = json::string_at(greeting, "config");
      if (runtime_options_.keeps_to_its_routes && has_other_destinations(greeting)) {
        throw OtherRoutes(fmt::format(
            "The data folder is held by {}, which would send the texts over a route that this command's "
            "config does not have{}. Start that again so that it reads this config, or reach it with "
            "--server to use its routes.",
            folder_.holder(), config.empty() ? "" : " (it read its own from " + config + ")"));
      }
      notice_(fmt::format(
          "The data folder is held by {}, whose routes or consumers ({}) differ from this command's. Its "
          "routes are used while it runs.",
          folder_.holder(), config.empty() ? "it has no config" : "as it read them from " + config));
    }
    return true;
  }

  /// A command with no routes of its own relies on the holder's.
  [[nodiscard]] bool has_other_destinations(const json::Value& greeting) const {
    const std::vector<Hash> own = runtime_options_.config.destinations();
    return !own.empty() &&
           std::ranges::any_of(json::strings_of(json::member(greeting, "destinations")),
                               [&](const Hash& one) { return std::ranges::count(own, one) == 0; });
  }

  void exchange() {
    pollfd watched{socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
    if (poll(&watched, 1, longest_wait.count()) <= 0) return;
    if ((watched.revents & POLLOUT) != 0) {
      const auto count = ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (count > 0) unsent_.erase(0, count);
    }
    const auto count = recv(socket_.get(), chunk_.data(), chunk_.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) return disconnect();
    for (std::string_view rest(chunk_.data(), count); socket_ && !rest.empty();) {
      const auto end = rest.find('\n');
      received_ += rest.substr(0, end);
      if (end == std::string_view::npos) break;
      rest.remove_prefix(end + 1);
      take_line(std::exchange(received_, {}));
    }
  }

  void take_line(std::string_view line) {
    auto message = json::parse(line, json::max_wrapped_depth);
    if (!greeted_) {
      greeted_ = message && accepts(*message);
      return greeted_ ? seeking_since_.reset() : disconnect();
    }
    if (!message)
      throw std::runtime_error("the store gave an answer that cannot be read; run `bailiff check`");
    const std::int64_t id = json::integer_at(*message, "id");
    working_.erase(id);
    waiting_.erase(id);
    arrivals_.push_back({id, api::Response{static_cast<int>(json::integer_at(*message, "status")),
                                           std::move(message->as_object()["body"])}});
  }

  void disconnect() {
    socket_.close();
    greeted_ = false;
    received_.clear();
    unsent_.clear();
    waiting_.merge(working_);
    for (const std::int64_t id : std::exchange(waiting_, {})) arrivals_.push_back({id});
    std::this_thread::sleep_for(pause_between_connects);
  }

  RuntimeOptions runtime_options_;
  std::string identity_;
  std::function<void(const std::string&)> notice_;
  DataFolder folder_;
  std::unique_ptr<Holder> holder_;

  Descriptor socket_;
  bool greeted_ = false;
  std::optional<std::chrono::steady_clock::time_point> seeking_since_;
  bool delay_mentioned_ = false;
  std::chrono::steady_clock::time_point next_look_;
  std::array<char, 65536> chunk_{};
  std::string received_;
  std::string unsent_;
  std::set<std::int64_t> working_;
  std::set<std::int64_t> waiting_;
  std::vector<Arrival> arrivals_;
};

}  // namespace

std::unique_ptr<Link> link_to_folder(RuntimeOptions runtime_options, const LocalIdentity& identity,
                                     std::function<void(const std::string&)> notice) {
  return std::make_unique<FolderLink>(std::move(runtime_options), identity, std::move(notice));
}

}  // namespace bailiff
