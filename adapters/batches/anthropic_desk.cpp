#include "adapters/batches/conversation.hpp"
#include "adapters/services/http_failure.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

/// To the second, after which times are written in several ways.
std::string second_of(const json::Value& batch) {
  return json::string_at(batch, "created_at").substr(0, 19);
}

std::int64_t size_of_listed(const json::Value& batch) {
  std::int64_t sum = 0;
  for (const auto& count : json::members(json::member(batch, "request_counts")))
    sum += count.value().is_int64() ? std::clamp<std::int64_t>(count.value().get_int64(), 0, INT32_MAX) : 0;
  return sum;
}

bool has_ended(const json::Value& batch) {
  return json::member(batch, "processing_status") == "ended";
}

/// A batch has no name of ours, and shows its requests' ids only in its results. So the clue is the newest
/// batch from before the order, and ours is among those since then that have its size.
class AnthropicDesk final : public BatchDesk {
 public:
  explicit AnthropicDesk(const ModelAdapter& adapter) : adapter_(adapter) {}

  [[nodiscard]] std::string line_for(const std::string& attempt_id, json::Value request) const override {
    return json::write(json::Object{{"custom_id", attempt_id}, {"params", std::move(request)}});
  }

  void prepare(const Batch& /*batch*/, BatchLines /*lines*/, std::stop_token stop, Then then) const override {
    Conversation::begin(adapter_, std::move(stop), std::move(then))
        ->get(batches() + "?limit=1", [](Conversation& talk, const json::Value& page) {
          if (const json::Value* newest = json::resolve(page, "/data/0"))
            talk.news.clue = text::head(second_of(*newest) + " " + json::string_at(*newest, "id"), 200);
          talk.end();
        });
  }

  void order(const Batch& /*batch*/, BatchLines lines, std::stop_token stop, Then then) const override {
    Conversation::begin(adapter_, std::move(stop), std::move(then))
        ->post(batches(), R"({"requests":[)" + text::joined(*lines, ",") + "]}",
               [](Conversation& talk, const json::Value& made) {
                 talk.end_with_id(made, talk.news.provider_id);
               });
  }

  void search(const Batch& batch, std::set<std::string> others, std::stop_token stop,
              Then then) const override {
    const std::size_t gap = std::min(batch.clue.find(' '), batch.clue.size());
    const auto hunt =
        std::make_shared<Hunt>(Hunt{.since = batch.clue.substr(0, gap), .others = std::move(others)});
    hunt->others.insert(std::string(text::trimmed(batch.clue.substr(gap))));
    for (const BatchEntry& entry : batch.entries) hunt->attempts.insert(entry.attempt_id);
    list_after(*Conversation::begin(adapter_, std::move(stop), std::move(then)), hunt, "");
  }

  void collect(const Batch& batch, std::stop_token stop, Then then) const override {
    const std::string path = path_of(batch.provider_id);
    Conversation::begin(adapter_, std::move(stop), std::move(then))
        ->get(path, [this, path](Conversation& talk, const json::Value& seen) {
          if (!has_ended(seen)) return talk.end();
          talk.news.progress = BatchNews::Progress::ended;
          talk.news.for_the_rest = left_out();
          // Its results_url is not followed, as the key would go with it.
          talk.get_lines(
              path + "/results",
              [this](Conversation& same, const json::Value& line) {
                same.news.outcomes.emplace(json::string_at(line, "custom_id"),
                                           outcome_in(json::member(line, "result")));
              },
              [](Conversation& same, const json::Value&) { same.end(); });
        });
  }

  void cancel(const Batch& batch, std::stop_token stop, Then then) const override {
    Conversation::begin(adapter_, std::move(stop), std::move(then))
        ->post(path_of(batch.provider_id) + "/cancel", "",
               [](Conversation& talk, const json::Value&) { talk.end(); });
  }

  void clear(const Batch& batch, std::stop_token stop, Then then) const override {
    if (batch.provider_id.empty()) return then({});
    Conversation::begin(adapter_, std::move(stop), std::move(then))
        ->remove(path_of(batch.provider_id), [](Conversation& talk, const json::Value&) { talk.end(); });
  }

 private:
  struct Hunt {
    std::string since;
    std::set<std::string> others;
    std::set<std::string> attempts;
    /// The candidates whose results can be read.
    std::vector<std::string> ended;
  };

  [[nodiscard]] std::string batches() const { return adapter_.path() + "/batches"; }
  [[nodiscard]] std::string path_of(const std::string& id) const {
    return batches() + "/" + text::percent_encoded(id);
  }

  void list_after(Conversation& talk, const std::shared_ptr<Hunt>& hunt, const std::string& after) const {
    const std::string query =
        "?limit=100" + (after.empty() ? "" : "&after_id=" + text::percent_encoded(after));
    talk.get(batches() + query, [this, hunt, after](Conversation& same, const json::Value& page) {
      std::string last = after;
      for (const json::Value& listed : json::elements(json::member(page, "data"))) {
        if (second_of(listed) < hunt->since) return try_next(same, hunt);
        last = json::string_at(listed, "id");
        if (hunt->others.contains(last) || size_of_listed(listed) != std::ssize(hunt->attempts)) continue;
        has_ended(listed) ? hunt->ended.push_back(last) : void(same.news.has_candidate = true);
      }
      json::member(page, "has_more") == true && last != after ? list_after(same, hunt, last)
                                                              : try_next(same, hunt);
    });
  }

  void try_next(Conversation& talk, const std::shared_ptr<Hunt>& hunt) const {
    if (hunt->ended.empty() || !talk.news.provider_id.empty()) return talk.end();
    const std::string id = hunt->ended.back();
    hunt->ended.pop_back();
    talk.get_lines(
        path_of(id) + "/results",
        [hunt, id](Conversation& same, const json::Value& line) {
          if (hunt->attempts.contains(json::string_at(line, "custom_id"))) same.news.provider_id = id;
        },
        [this, hunt, id](Conversation& same, const json::Value&) {
          if (same.news.provider_id.empty()) same.news.strangers.insert(id);
          try_next(same, hunt);
        },
        true);
  }

  [[nodiscard]] Outcome outcome_in(const json::Value& result) const {
    const json::Value& type = json::member(result, "type");
    if (type == "succeeded")
      return adapter_.outcome_in({.status = 200, .body = json::write(json::member(result, "message"))});
    if (type == "canceled" || type == "expired")
      return never_ran(type == "expired" ? "expired" : "cancelled");
    if (type != "errored") return left_out();
    Failure failure = failure_within(json::member(json::member(result, "error"), "error"), adapter_.route());
    failure.is_free = true;
    return failure;
  }

  const ModelAdapter& adapter_;
};

}  // namespace

std::unique_ptr<BatchDesk> make_anthropic_desk(const ModelAdapter& adapter) {
  return std::make_unique<AnthropicDesk>(adapter);
}

}  // namespace bailiff
