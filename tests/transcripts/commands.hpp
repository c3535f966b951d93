#pragma once

#include "tests/support/stage.hpp"

namespace bailiff::test {

/// Carries out the commands of a transcript. A handoff is named by its resource, and then any #SEAT or
/// #appeal.
///
///     submit NAME [class=C] [panel=C,C] [tie_break=C] [votes_needed=N] [max_attempts=N] [independent]
///     submit NAME rungs=C+C:VERDICT,C     a ladder; without :VERDICT, a rung may give either
///     submit NAME item [class=C] [aside=measure|spot_check]
///     stands NAME                   says where the item stands
///     take CLASS                    claims, as the worker `by=`; by default, the one with its class's name
///     answer WORKER VERDICT [model=M]
///     vote CLASS VERDICT            both of those
///     fail CLASS                    claims, and fails
///     cancel NAME | retry NAME [class=C] | appeal NAME [class=C] [reason=R] | consume NAME CONSUMER
///     why NAME                      says what it waits for
///     forget NAME | crash
///     export NAME [limit=N]         makes a bundle, and says what it holds
///     check [set=POINTER:JSON] [drop=POINTER] [rehash]    checks a copy of that bundle
class Commands {
 public:
  /// What it has to say, if anything.
  std::string run(std::string_view line);
  /// A line for each handoff that stands otherwise than when this was last asked.
  std::string changes();
  bool is_sound() { return stage_.is_sound(); }

 private:
  struct Words;

  json::Value call(const std::string& operation, json::Object body, const std::string& by = "");
  json::Value listed();
  json::Object about(const std::string& name);
  json::Object lease_of(const std::string& worker);
  void submit(const Words& words);
  bool take(const Words& words, const std::string& worker);
  void answer(const Words& words, const std::string& worker);
  void export_bundle(const Words& words);
  void check_bundle(const Words& words);
  void say(std::string_view line) { said_.append(line).append("\n"); }

  Stage stage_{no_routes};
  std::string said_;
  std::map<std::string, json::Value> leases_;
  std::map<std::string, std::string> shown_;
  json::Value bundle_;
};

}  // namespace bailiff::test
