#include "gates/renames.hpp"

#include <deque>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace bailiff::gates {

Renames renames_between(const std::vector<KnownItem>& known, const std::vector<PresentText>& present,
                        const std::function<bool(const std::string&)>& has_file) {
  // As the store does it: the one that is there, or else the last to have had the name.
  std::unordered_map<std::string_view, const KnownItem*> holders;
  for (const KnownItem& item : known) {
    const KnownItem*& holder = holders[item.name];
    if (holder == nullptr || holder->is_gone || !item.is_gone) holder = &item;
  }
  std::unordered_map<std::string_view, std::string_view> hashes;
  for (const PresentText& text : present) hashes.emplace(text.name, text.hash);
  const auto stays = [&](const KnownItem& item) {
    const auto hash = hashes.find(item.name);
    return hash != hashes.end() && hash->second == item.text_hash && holders.at(item.name) == &item;
  };

  // By their texts, and of those the gone ones last.
  std::unordered_map<std::string_view, std::deque<const KnownItem*>> adrift;
  for (const bool is_gone : {false, true}) {
    for (const KnownItem& item : known) {
      if (item.is_gone == is_gone && !stays(item) &&
          (is_gone || item.was_looked_for || hashes.contains(item.name) || !has_file(item.file)))
        adrift[item.text_hash].push_back(&item);
    }
  }

  Renames renames{std::vector<Renames::Past>(present.size())};
  std::unordered_set<const KnownItem*> moved;
  std::set<std::string_view> files_left;
  for (std::size_t i = 0; i < present.size(); ++i) {
    const auto holder = holders.find(present[i].name);
    const auto same = adrift.find(present[i].hash);
    if (same == adrift.end() || same->second.empty() || (holder != holders.end() && stays(*holder->second)))
      continue;
    const KnownItem* item = same->second.front();
    same->second.pop_front();
    moved.insert(item);
    files_left.insert(item->file);
    renames.pasts[i].formerly = item->name;
  }
  for (std::size_t i = 0; i < present.size(); ++i) {
    const auto holder = holders.find(present[i].name);
    renames.pasts[i].is_new =
        !renames.pasts[i].formerly && holder != holders.end() && moved.contains(holder->second);
  }
  for (const KnownItem& item : known) {
    if (item.is_gone || moved.contains(&item) || hashes.contains(item.name)) continue;
    if (item.was_looked_for || (files_left.contains(item.file) && !has_file(item.file)))
      renames.gone.push_back(item.name);
  }
  return renames;
}

}  // namespace bailiff::gates
