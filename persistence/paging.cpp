#include "persistence/paging.hpp"

namespace bailiff {

Listed read_page(std::span<const Way> ways, Stretch stretch, std::int64_t last) {
  if (stretch.backwards && (stretch.after == 0 || stretch.after > last)) stretch.after = last + 1;
  if (!stretch.backwards && stretch.after >= last) return {};
  const std::int64_t sign = stretch.backwards ? -1 : 1;
  const std::int64_t from = stretch.after + sign;
  const std::int64_t end = stretch.backwards ? 1 : last;
  const auto reach_of = [&](const Way& way) {
    if (way.stop) return way.stop(from, end).value_or(end);
    return sign * std::min(sign * stretch.after + most_rows_examined, sign * end);
  };

  const Way* best = &ways.front();
  std::int64_t reach = reach_of(*best);
  for (const Way& way : ways.subspan(1)) {
    if (reach == end) break;
    if (const std::int64_t own = reach_of(way); sign * own > sign * reach) {
      best = &way;
      reach = own;
    }
  }
  Listed page{best->keys(from, reach)};
  if (reach != end) page.resume_after = reach;
  if (!page.keys.empty() && std::ssize(page.keys) == stretch.limit) page.resume_after = page.keys.back();
  return page;
}

}  // namespace bailiff
