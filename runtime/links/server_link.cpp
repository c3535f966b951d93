#include <fmt/core.h>

#include "api/http/request.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/http.hpp"
#include "runtime/links/link.hpp"

namespace bailiff {
namespace {

/// Each call in flight takes a connection.
constexpr std::size_t most_connections = 32;
constexpr std::int64_t shared_wait_ms = 1000;
constexpr Millis longest_pause = 100ms;
/// An audit of a large store is one call.
constexpr Millis time_for_audit = 24h;
constexpr Millis time_for_call = 60s;
/// With several servers, one that has said nothing for this long is asked if it lives, and given twice as
/// long.
constexpr Millis longest_silence = 1s;
/// No call has it.
constexpr std::int64_t probe_id = 0;
constexpr std::size_t max_reply_bytes = std::size_t{1} << 30;

class ServerLink final : public Link {
 public:
  explicit ServerLink(ServerAddress address) : address_(std::move(address)) {
    for (std::string& url : address_.urls) url.erase(url.find_last_not_of('/') + 1);
  }

  [[nodiscard]] bool has_room() const override { return in_flight_ < most_connections; }

  void send(std::int64_t id, const api::Operation& operation, const json::Value& body,
            bool others_wait) override {
    json::Object input = body.as_object();
    const std::int64_t wait_ms = json::integer_at(body, "wait_ms");
    if (others_wait && wait_ms > shared_wait_ms) input["wait_ms"] = shared_wait_ms;
    if (operation.takes_query()) input.erase("request_key");
    HttpRequest request{
        .method = std::string(operation.method),
        .url = address_.urls[current_] + api::target_for(operation, input),
        .headers = {"Authorization: Bearer " + address_.token, "Content-Type: application/json"},
        .timeout = operation.name == "check" ? time_for_audit : time_for_call + Millis(wait_ms),
        .max_reply_bytes = max_reply_bytes,
        .ca_file = address_.ca_file};
    if (!operation.takes_query()) request.body = json::write(input);
    if (in_flight_++ == 0) heard_at_ = Steady::now();
    begin(id, std::move(request));
  }

  std::vector<Arrival> receive() override {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, longest_pause, [this] { return !results_.empty(); });
    const auto results = std::exchange(results_, {});
    lock.unlock();
    std::vector<Arrival> arrivals;
    arrivals.reserve(results.size());
    for (const auto& [id, server, result] : results) {
      if (server == current_) heard_at_ = Steady::now();
      if (id == probe_id) {
        is_probing_ = false;
        if (server != current_ || result.end == HttpEnd::answered) continue;
        std::exchange(stops_[current_], {}).request_stop();
        turn_to_next();
        continue;
      }
      --in_flight_;
      api::Response response = response_in(result, address_.urls[server]);
      if (server == current_ && response.status == http_status(Code::store_unavailable)) turn_to_next();
      arrivals.push_back({id, std::move(response)});
    }
    probe_if_silent();
    return arrivals;
  }

 private:
  using Steady = std::chrono::steady_clock;

  void begin(std::int64_t id, HttpRequest request) {
    http_.send(std::move(request), stops_[current_].get_token(),
               [this, id, server = current_](HttpResult result) {
                 const std::lock_guard lock(mutex_);
                 results_.push_back({id, server, std::move(result)});
                 arrived_.notify_one();
               });
  }

  void turn_to_next() { current_ = (current_ + 1) % address_.urls.size(); }

  // A frozen server takes calls and answers none, and a lease would be lost before they timed out.
  void probe_if_silent() {
    if (address_.urls.size() == 1 || in_flight_ == 0 || is_probing_ ||
        Steady::now() - heard_at_ < longest_silence)
      return;
    is_probing_ = true;
    begin(probe_id, {.method = "GET",
                     .url = address_.urls[current_] + "/healthz",
                     .timeout = 2 * longest_silence,
                     .max_reply_bytes = max_reply_bytes,
                     .ca_file = address_.ca_file});
  }

  struct Result {
    std::int64_t id = 0;
    std::size_t server = 0;
    HttpResult http;
  };

  [[nodiscard]] static api::Response response_in(const HttpResult& result, const std::string& url) {
    if (result.end == HttpEnd::untrusted) {
      return api::refusal({Code::forbidden, fmt::format("The certificate of {} is not trusted: {}. If it is "
                                                        "your own, name it or its issuer with --ca-file.",
                                                        url, result.error)});
    }
    auto body = json::parse(result.body, json::max_wrapped_depth);
    if (result.end == HttpEnd::answered && body && body->is_object() &&
        (result.status < 300 || json::find(*body, "code") != nullptr))
      return {result.status, std::move(*body)};
    if (result.end == HttpEnd::answered && result.status < 500) {
      return api::refusal({Code::not_found,
                           fmt::format("{} answered with status {}, and not as bailiff does. Check --server.",
                                       url, result.status)});
    }
    const std::string why = result.error.empty() ? fmt::format("status {}", result.status) : result.error;
    return api::refusal(
        {Code::store_unavailable,
         fmt::format(
             "The server at {} cannot be reached: {}. Check --server, and that `bailiff serve` is running.",
             url, why)});
  }

  ServerAddress address_;
  std::size_t current_ = 0;
  std::size_t in_flight_ = 0;
  /// For each server, what ends the calls that it has.
  std::vector<std::stop_source> stops_{address_.urls.size()};
  Steady::time_point heard_at_;
  bool is_probing_ = false;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Result> results_;
  /// Last, because its thread uses the rest until it is destroyed.
  SystemHttp http_;
};

}  // namespace

std::unique_ptr<Link> link_to_server(ServerAddress address) {
  return std::make_unique<ServerLink>(std::move(address));
}

}  // namespace bailiff
