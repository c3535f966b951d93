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

  void prepare(const Batch& /*batch*/, BatchLines /*lines*/, Warrant warrant, Then then) const override {
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->get(batches() + "?limit=1", [](Conversation& talk, const json::Value& page) {
          if (const json::Value* newest = json::resolve(page, "/data/0"))
            talk.news.clue = text::head(second_of(*newest) + " " + json::string_at(*newest, "id"), 200);
          talk.end();
        });
  }

  void order(const Batch& /*batch*/, BatchLines lines, Warrant warrant, Then then) const override {
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->post(batches(), R"({"requests":[)" + text::joined(*lines, ",") + "]}",
               [](Conversation& talk, const json::Value& made) {
                 talk.end_with_id(made, talk.news.provider_id);
               });
  }

  void search(const Batch& batch, std::set<std::string> others, Warrant warrant, Then then) const override {
    const std::size_t gap = std::min(batch.clue.find(' '), batch.clue.size());
    const auto hunt =
        std::make_shared<Hunt>(Hunt{.since = batch.clue.substr(0, gap), .others = std::move(others)});
    hunt->others.insert(std::string(text::trimmed(batch.clue.substr(gap))));
    hunt->attempts = attempts_in(batch);
    list_after(*Conversation::begin(adapter_, std::move(warrant), std::move(then)), hunt, "");
  }

  void collect(const Batch& batch, Warrant warrant, Then then) const override {
    const std::string path = path_of(batch.provider_id);
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->get(path, [this, path, ids = attempts_in(batch)](Conversation& talk, const json::Value& seen) {
          if (!has_ended(seen)) return talk.end();
          talk.news.progress = BatchNews::Progress::ended;
          talk.news.for_the_rest = left_out();
          // Its results_url is not followed, as the key would go with it.
          talk.get_lines(
              path + "/results",
              [this, ids](Conversation& same, const json::Value& line) {
                if (const std::string id = json::string_at(line, "custom_id"); ids.contains(id))
                  same.news.outcomes.emplace(id, outcome_in(json::member(line, "result")));
              },
              [count = ids.size()](Conversation& same, const json::Value&) {
                same.news.lacks_some = same.news.outcomes.size() < count;
                same.end();
              });
        });
  }

  void cancel(const Batch& batch, Warrant warrant, Then then) const override {
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->post(path_of(batch.provider_id) + "/cancel", "",
               [](Conversation& talk, const json::Value&) { talk.end(); });
  }

  void clear(const Batch& batch, Warrant warrant, Then then) const override {
    if (batch.provider_id.empty()) return then({});
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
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

  // One whose results cannot be read stays a candidate.
  void try_next(Conversation& talk, const std::shared_ptr<Hunt>& hunt) const {
    if (hunt->ended.empty() || !talk.news.provider_id.empty()) return talk.end();
    const std::string id = hunt->ended.back();
    hunt->ended.pop_back();
    talk.get_lines(
        path_of(id) + "/results",
        [hunt, id](Conversation& same, const json::Value& line) {
          const auto request = json::optional_string_at(line, "custom_id");
          if (request)
            hunt->attempts.contains(*request) ? void(same.news.provider_id = id)
                                              : void(same.news.strangers.insert(id));
        },
        [this, hunt, id](Conversation& same, const json::Value& was_there) {
          if (was_there == false) same.news.strangers.insert(id);
          if (!same.news.strangers.contains(id)) same.news.has_candidate = true;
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
