#include "rules/routing/ready_line.hpp"

#include <fmt/core.h>

#include "rules/authority/authority.hpp"
#include "rules/routing/roster.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {

TEST_CASE("bookmarks never change which handoff a worker is given") {
  check_property(60, [](std::uint64_t seed, bool independent, bool are_seats) {
    Dice dice(seed);
    const auto name = [&] { return fmt::format("{}", dice.below(3)); };
    const auto prefix = [&] { return dice.below(2) == 0 ? name() : std::string(); };
    std::map<rules::Rank, rules::Origin> waiting;
    rules::ReadyLine line;
    for (HandoffKey key = 1; key <= 300; ++key) {
      const rules::Rank rank{static_cast<std::int64_t>(dice.below(3)), key};
      const std::vector<Asker> voters(are_seats ? dice.below(2) : 0, {name(), name()});
      const rules::Parties parties{{{name(), name()}}, independent, voters};
      line.insert(rank, waiting[rank] = {name(), std::make_shared<const rules::Parties>(parties)});

      const Claimant worker{{.name = name(), .limits = {{}, prefix(), prefix()}}, name()};
      const auto first = std::ranges::find_if(waiting, [&](const auto& entry) {
        const rules::Origin& origin = entry.second;
        return rules::reaches(worker.caller.limits, origin.resource_id, origin.parties->askers) &&
               !(independent && rules::is_among(worker, origin.parties->askers)) &&
               !rules::is_among(worker, origin.parties->voters);
      });
      const auto expected = first != waiting.end() ? std::optional(first->first) : std::nullopt;
      RC_ASSERT(line.first_for(worker, independent || are_seats) == expected);
      if (!expected || dice.below(2) == 0) continue;
      line.erase(*expected);
      waiting.erase(first);
    }
  });
}

}  // namespace bailiff::test
