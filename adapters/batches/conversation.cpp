#include "adapters/batches/conversation.hpp"

#include <fmt/core.h>

#include "adapters/models/model_reply.hpp"
#include "adapters/services/http_failure.hpp"

namespace bailiff {
namespace {

/// For a request that carries no texts.
constexpr Millis time_to_ask = 30s;
/// For one that does.
constexpr Millis time_to_transfer = 15min;

/// A line that is longer than a reply may be is cut short, and so does not parse.
class LineCutter {
 public:
  explicit LineCutter(std::function<void(std::string)> take) : take_(std::move(take)) {}

  void add(std::string_view piece) {
    for (;;) {
      const std::size_t end = piece.find('\n');
      line_ += piece.substr(0, std::min(end, 2 * max_reply_bytes - line_.size()));
      if (end == std::string_view::npos) return;
      if (!line_.empty()) take_(std::exchange(line_, {}));
      piece.remove_prefix(end + 1);
    }
  }

 private:
  std::function<void(std::string)> take_;
  std::string line_;
};

}  // namespace

void Conversation::get(const std::string& path, Next next, bool may_be_gone) {
  ask(request_for("GET", path), may_be_gone, std::move(next));
}

void Conversation::post(const std::string& path, std::string body, Next next,
                        const std::string& content_type) {
  HttpRequest request = request_for("POST", path);
  if (!body.empty()) request.timeout = time_to_transfer;
  request.body = std::move(body);
  if (!content_type.empty()) request.headers.front() = "Content-Type: " + content_type;
  ask(std::move(request), false, std::move(next));
}

void Conversation::remove(const std::string& path, Next next) {
  send(request_for("DELETE", path), true,
       [next = std::move(next)](Conversation& self, const HttpResult&) { next(self, nullptr); });
}

void Conversation::get_lines(const std::string& path, Next take_line, Next next, bool may_be_gone) {
  const auto cutter =
      std::make_shared<LineCutter>([this, take_line = std::move(take_line)](std::string line) {
        take_line(*this, read_envelope(adapter_.endpoint().without_secrets(std::move(line), true)));
      });
  HttpRequest request = request_for("GET", path);
  request.timeout = time_to_transfer;
  request.take_piece = [cutter](std::string_view piece) { cutter->add(piece); };
  send(std::move(request), may_be_gone,
       [cutter, next = std::move(next)](Conversation& self, const HttpResult& result) {
         if (result.succeeded()) cutter->add(result.body + "\n");
         next(self, result.succeeded());
       });
}

void Conversation::end_with_id(const json::Value& reply, std::string& into) {
  into = label_at(reply, "id").value_or("");
  if (into.empty()) {
    news.failure = malformed_reply("the batch API");
    news.may_have_happened = true;
  }
  end();
}

HttpRequest Conversation::request_for(const char* method, const std::string& path) const {
  HttpRequest request = adapter_.endpoint().request_for(path, adapter_.headers());
  request.method = method;
  request.timeout = time_to_ask;
  return request;
}

void Conversation::send(HttpRequest request, bool may_be_gone,
                        std::function<void(Conversation&, HttpResult)> next) {
  if (!may_act(warrant_.tenure)) return;
  adapter_.endpoint().send(
      std::move(request), warrant_.stop,
      [self = shared_from_this(), may_be_gone, next = std::move(next)](HttpResult result) {
        const bool is_gone = result.end == HttpEnd::answered && result.status == 404;
        if (result.succeeded() || (is_gone && may_be_gone)) return next(*self, std::move(result));
        const bool was_refused = result.end == HttpEnd::answered && result.status < 500 &&
                                 result.status != 408 && result.status != 409;
        self->news = {.failure = failure_of(result, self->adapter_.route()),
                      .may_have_happened = result.may_have_arrived() && !was_refused,
                      .is_unknown = is_gone};
        if (result.status == 413) self->news.progress = BatchNews::Progress::overflowed;
        self->end();
      });
}

void Conversation::ask(HttpRequest request, bool may_be_gone, Next next) {
  send(std::move(request), may_be_gone,
       [next = std::move(next)](Conversation& self, const HttpResult& result) {
         if (!result.succeeded()) return next(self, nullptr);
         const json::Value reply = read_envelope(result.body);
         if (reply.is_object()) return next(self, reply);
         self.news = {.failure = malformed_reply("the batch API"), .may_have_happened = true};
         self.end();
       });
}

Failure never_ran(std::string_view why) {
  return {.blame = Blame::terms,
          .code = "batch_ended",
          .detail = fmt::format("Its batch ended as {} before its turn came.", why),
          .is_free = true};
}

std::set<std::string> attempts_in(const Batch& batch) {
  std::set<std::string> ids;
  for (const BatchEntry& entry : batch.entries) ids.insert(entry.attempt_id);
  return ids;
}

Failure left_out() {
  return {.code = "malformed_reply",
          .detail = "Its batch has ended, and has no answer to it that can be read."};
}

}  // namespace bailiff
