#include "api/bulk.hpp"
#include "api/operations/handlers.hpp"
#include "json/write.hpp"

namespace bailiff::api {
namespace {

/// Once the replies come to this, the calls that are left are refused.
constexpr std::size_t max_reply_bytes = std::size_t{64} << 20;
/// Of calls whose reply may hold a whole question or result.
constexpr std::size_t max_large_at_once = 16;

/// Its calls take effect in order, except that neighbours of one operation go together and so share a commit.
class Batch : public std::enable_shared_from_this<Batch> {
 public:
  explicit Batch(Exchange exchange)
      : exchange_(std::move(exchange)),
        calls_(exchange_.body.at("operations").as_array()),
        results_(calls_.size()) {}

  void run_next_group() {
    if (next_ == calls_.size()) {
      json::Object reply;
      reply["results"] = std::move(results_);
      hold_.reset();
      return exchange_.respond({200, std::move(reply)});
    }
    const std::size_t first = next_;
    const std::string name = json::string_at(calls_[first], "op");
    const Operation* operation = find_operation(name);
    const Bulk bulk = operation != nullptr ? bulk_of(*operation) : Bulk::none;
    const std::size_t most = most_at_once(bulk);
    // Many batches of results run at once, to share commits, so what they have gathered counts as unsent.
    takes_room_ = bulk == Bulk::result && !is_local(exchange_.caller);
    const auto joins = [&](std::size_t index) {
      return index - first < most && json::string_at(calls_[index], "op") == name && !moves_session(index);
    };
    ++next_;
    while (next_ < calls_.size() && joins(next_)) ++next_;
    unanswered_ = next_ - first;
    for (std::size_t i = first; i < next_; ++i) run(i, name);
  }

 private:
  [[nodiscard]] std::size_t most_at_once(Bulk bulk) const {
    if (bulk == Bulk::none) return calls_.size();
    return bulk == Bulk::page ? 1 : max_large_at_once;
  }

  /// Such a call may expect the version that the one before it makes.
  [[nodiscard]] bool moves_session(std::size_t index) const {
    const json::Value& body = json::member(calls_[index], "body");
    return !json::member(body, "checkpoint").is_null() || json::find(body, "expected_version") != nullptr;
  }

  void run(std::size_t index, const std::string& name) {
    json::Value body = std::move(calls_[index].as_object()["body"]);
    const auto note = [self = shared_from_this(), index](Response response) {
      self->note(index, std::move(response));
    };
    if (name == "batch")
      return note(refusal(field_problem(Code::invalid_request, "/op", "cannot be batch inside a batch")));
    if (json::integer_at(body, "wait_ms") > 0)
      return note(refusal(
          field_problem(Code::invalid_request, "/wait_ms", "must be 0 in a batch, where nothing waits")));
    if (reply_bytes_ > max_reply_bytes)
      return note(
          refusal({Code::too_large,
                   "The batch's replies have come to 64 MiB, so this call was not made. Send it again."}));
    if (takes_room_ && exchange_.api.reply_room().is_full()) return note(refusal(overloaded()));
    exchange_.api.perform(
        {name, body.is_null() ? json::Object() : std::move(body), exchange_.caller, exchange_.hang_up},
        exchange_.executor, note);
  }

  void note(std::size_t index, Response response) {
    reply_bytes_ += json::written_size(response.body);
    if (takes_room_) hold_ = exchange_.api.reply_room().hold(reply_bytes_);
    json::Object& result = results_[index].emplace_object();
    result["status"] = response.status;
    result["body"] = std::move(response.body);
    if (--unanswered_ == 0) exchange_.executor.post([self = shared_from_this()] { self->run_next_group(); });
  }

  Exchange exchange_;
  json::Array& calls_;
  json::Array results_;
  std::size_t next_ = 0;
  std::size_t unanswered_ = 0;
  std::size_t reply_bytes_ = 0;
  bool takes_room_ = false;
  ReplyRoom::Hold hold_;
};

}  // namespace

void batch(Exchange& exchange) {
  std::make_shared<Batch>(std::move(exchange))->run_next_group();
}

}  // namespace bailiff::api
