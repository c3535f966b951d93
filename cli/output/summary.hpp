#pragma once

#include <map>

#include "cli/output/row.hpp"
#include "gates/measure/trust.hpp"

namespace bailiff::cli {

/// What `run` and `status` tell a person: what needs attention, then the passes, and last the totals. It
/// keeps only what it will print.
class Summary {
 public:
  explicit Summary(Leniency accepts) : accepts_(accepts) {}

  /// Those with something to tell are added in order. `place` orders the passes.
  void add(std::size_t place, Row row, const json::Value& standing, gates::Label label);
  [[nodiscard]] bool is_empty() const { return count_ == 0; }

  /// All but the remarks and the totals.
  void print() const;
  /// On labels, spot checks and --min-pass.
  [[nodiscard]] std::vector<std::string> remarks() const;
  /// Beside JSON they go to stderr.
  void print_remarks(bool as_json) const;
  /// Such as "2 passed, 1 rejected. 3 asked now, 0 answered before."
  [[nodiscard]] std::string totals(bool is_of_a_run) const;
  /// The totals and the remarks.
  [[nodiscard]] std::vector<std::string> sentences() const;

  [[nodiscard]] Exit exit() const;

 private:
  struct Mention {
    std::string name;
    std::string gate;
    std::string more;
  };

  /// The first few of some items.
  struct Mentions {
    std::vector<Mention> first;
    std::size_t count = 0;

    void add(const Row& row, std::string more, std::size_t most);
  };

  [[nodiscard]] std::vector<std::string> words_for(const Mentions& some) const;
  void print_concern(const Concern& concern, const Mentions& about) const;
  void print_advice() const;

  Leniency accepts_;
  gates::Trust trust_;
  std::int64_t count_ = 0;
  std::int64_t accepted_ = 0;
  Exit exit_ = Exit::ok;
  std::map<Standing, std::int64_t> standings_;
  std::map<Answered, std::int64_t> answered_;
  std::set<std::string> gates_;
  std::vector<std::pair<Concern, Mentions>> rejects_;
  std::int64_t folded_ = 0;
  /// A hundred chapters that wait for one reason get one paragraph.
  std::map<Concern, Mentions> concerns_;
  std::vector<const Concern*> order_of_concerns_;
  Mentions flips_;
  std::map<std::size_t, Mention> passes_;
  std::int64_t clean_passes_ = 0;
  bool has_flagged_ = false;
  bool can_be_retried_ = false;
  bool awaits_acceptance_ = false;
  /// The first item with a concern, and its handoff.
  std::optional<Mention> story_;
};

}  // namespace bailiff::cli
