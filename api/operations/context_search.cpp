#include "api/operations/context_search.hpp"

#include <algorithm>
#include <cstring>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "persistence/store.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t questions_per_step = 8;
/// A shorter text may be in another by chance, and so counts only as the whole of it.
constexpr std::size_t shortest_contained_bytes = 160;

struct Trace {
  std::set<std::string> names;
  std::set<Hash> texts;
  /// In order.
  std::vector<HandoffKey> own;
  ItemTraces found;
};

Trace read_trace(Store& store, const std::string& resource_id, const std::set<std::string>& names) {
  Trace trace{names};
  std::set<HandoffKey> own;
  std::set<HandoffKey> swept;
  for (const std::string& meant : names) {
    Lineage lineage = store.lineage(meant, {});
    for (const std::string& name : lineage.names) {
      for (const HandoffKey key :
           store.gather(&Store::list, {.resource_id = name, .without_seats = true, .limit = INT64_MAX})) {
        // The sweep reports one that is damaged.
        bool is_own = true;
        damage_in([&] { is_own = lineage.has(store.handoff(key)); });
        if (is_own || name == meant) own.insert(key);
        if (name == resource_id) swept.insert(key);
      }
    }
    trace.texts.merge(lineage.texts);
  }
  trace.own.assign(own.begin(), own.end());
  std::ranges::set_difference(own, swept, std::back_inserter(trace.found.under_other_names));
  return trace;
}

class ContextSearch : public std::enable_shared_from_this<ContextSearch> {
 public:
  ContextSearch(Exchange exchange, Trace trace, std::function<void(ItemTraces)> then)
      : exchange_(std::move(exchange)), trace_(std::move(trace)), then_(std::move(then)) {}

  void learn_texts(std::size_t next) {
    if (next == trace_.own.size()) return search_items_after(0);
    exchange_.read([key = trace_.own[next]](Store& store) { return store.texts(key, Parts::all); },
                   [self = shared_from_this(), next](const std::shared_ptr<const Texts>& texts) {
                     const json::Value question = read_part(texts->question);
                     const json::Value& text = json::member(json::member(question, "input"), "text");
                     if (text.is_string()) self->trace_.texts.insert(json::hash(text));
                     if (json::string_of(text).size() >= shortest_contained_bytes)
                       self->texts_.emplace(json::string_of(text));
                     self->learn_texts(next + 1);
                   });
  }

 private:
  struct Step {
    std::vector<std::pair<HandoffKey, std::shared_ptr<const Texts>>> questions;
    std::optional<HandoffKey> resume_after;
  };

  // A version that was only ever sent as context is known by nothing but its name.
  void search_items_after(std::int64_t last) {
    const auto read = [last, names = trace_.names](Store& store) {
      const auto is_meant = [&](const std::string& name) { return names.contains(name); };
      const Listed listed = store.list_items({.with_gone = true, .after = last});
      std::pair step(std::set<HandoffKey>(), listed.resume_after);
      for (const std::int64_t item : listed.keys) {
        for (const JournalEntry& entry : store.journal_of({SubjectKind::item, item})) {
          if (std::ranges::none_of(json::strings_of(json::member(entry.facts, "contexts")), is_meant))
            continue;
          if (const auto key = store.find(json::string_at(entry.facts, "handoff_id")))
            step.first.insert(*key);
        }
      }
      return step;
    };
    exchange_.read(
        read, [self = shared_from_this()](std::pair<std::set<HandoffKey>, std::optional<std::int64_t>> step) {
          self->named_.merge(step.first);
          step.second ? self->search_items_after(*step.second) : self->learn_versions();
        });
  }

  // Once its text is known, so are the appeals and other judges that were shown it.
  void learn_versions() {
    if (named_.empty()) return search_after(0);
    exchange_.read(
        [key = named_.extract(named_.begin()).value()](Store& store) { return store.texts(key, Parts::all); },
        [self = shared_from_this()](const std::shared_ptr<const Texts>& texts) {
          self->questions_.insert(hash_of(texts->question));
          self->learn_versions();
        });
  }

  void search_after(HandoffKey last) {
    const auto read = [last](Store& store) {
      const Listed listed = store.list({.without_seats = true,
                                        .without_pruned = true,
                                        .only_with_context = true,
                                        .after = last,
                                        .limit = questions_per_step});
      Step step{.resume_after = listed.resume_after};
      for (const HandoffKey key : listed.keys) step.questions.emplace_back(key, store.texts(key, Parts::all));
      return step;
    };
    exchange_.read(read, [self = shared_from_this()](const Step& step) {
      for (const auto& [key, texts] : step.questions) {
        if (!std::ranges::binary_search(self->trace_.own, key) &&
            (self->questions_.contains(hash_of(texts->question)) ||
             self->has_copy(read_part(texts->question))))
          self->trace_.found.as_context.push_back(key);
      }
      step.resume_after ? self->search_after(*step.resume_after) : self->then_(std::move(self->trace_.found));
    });
  }

  [[nodiscard]] bool has_copy(const json::Value& question) const {
    return std::ranges::any_of(json::members(json::member(question, "input")), [this](const auto& member) {
      const std::string_view context = json::string_of(member.value());
      const auto is_in_it = [&](const std::string& text) {
        return memmem(context.data(), context.size(), text.data(), text.size()) != nullptr;
      };
      return member.key() != "text" && !context.empty() &&
             (trace_.texts.contains(json::hash(member.value())) || std::ranges::any_of(texts_, is_in_it));
    });
  }

  Exchange exchange_;
  Trace trace_;
  std::function<void(ItemTraces)> then_;
  std::set<std::string> texts_;
  /// The handoffs whose items name it as their context, and the hashes of their questions.
  std::set<HandoffKey> named_;
  std::set<Hash> questions_;
};

}  // namespace

void find_traces(const Exchange& exchange, const std::string& resource_id, const std::set<std::string>& names,
                 std::function<void(ItemTraces)> then) {
  exchange.read([resource_id, names](Store& store) { return read_trace(store, resource_id, names); },
                [exchange, then = std::move(then)](Trace trace) {
                  std::make_shared<ContextSearch>(exchange, std::move(trace), then)->learn_texts(0);
                });
}

}  // namespace bailiff::api
