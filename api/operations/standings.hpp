#pragma once

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/store.hpp"
#include "rules/standing/findings.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::api {

/// Standings as the store gives them. Their quotes are looked for afterwards, which would hold up commits.
class Standings {
 public:
  json::Object& add(Store& store, const Item& item, const Docket& docket) {
    rules::StandingView shown = rules::standing_view(item, docket);
    if (!shown.quotes.empty()) {
      auto texts = store.texts(shown.quoted, Parts::all);
      bytes_ += texts->question.size() + json::written_size(shown.quotes);
      quoting_.push_back({views_.size(), std::move(shown.quotes), std::move(texts), item});
    }
    return views_.emplace_back(std::move(shown.view)).get_object();
  }

  void count_bytes(const json::Value& added) { bytes_ += json::written_size(added); }
  [[nodiscard]] bool is_full() const { return bytes_ > most_question_bytes; }

  [[nodiscard]] json::Array with_findings() && {
    for (const Quoting& one : quoting_) {
      views_[one.place].get_object()["findings"] =
          rules::findings_from(one.quotes, json::member(read_part(one.texts->question), "input"), one.item);
    }
    return std::move(views_);
  }

  std::optional<std::int64_t> resume_after;
  std::optional<Problem> problem;

 private:
  /// A page ends early once the questions that its findings are in come to this.
  static constexpr std::size_t most_question_bytes = std::size_t{4} << 20;

  struct Quoting {
    std::size_t place = 0;
    json::Array quotes;
    std::shared_ptr<const Texts> texts;
    Item item;
  };

  json::Array views_;
  std::vector<Quoting> quoting_;
  std::size_t bytes_ = 0;
};

}  // namespace bailiff::api
