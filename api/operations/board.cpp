// The operations behind the page's first screen.

#include <cstring>

#include <fmt/core.h>

#include "api/boards.hpp"
#include "api/operations/handlers.hpp"
#include "api/operations/standings.hpp"

namespace bailiff::api {
namespace {

/// A call keeps to one projection, or many callers would push each other's out of the cache half made.
struct Goal {
  std::shared_ptr<Projection> projection;
  std::int64_t sequence = 0;
};

/// Calls `read` once the boards have all that was committed before this call.
template <class T>
void with_boards(const Exchange& exchange, const std::function<T(Store&, const Projection&)>& read,
                 const std::function<void(T)>& then, const Goal& goal = {}) {
  struct Step {
    Goal goal;
    std::optional<T> found;
  };
  exchange.read(
      [boards = exchange.api.boards(), limits = exchange.caller.limits, read, goal](Store& store) {
        Step step{goal.projection ? goal : Goal{boards->for_caller(limits), store.journal_head().sequence}};
        Projection& projection = *step.goal.projection;
        if (projection.catch_up(store, step.goal.sequence)) step.found = read(store, projection);
        return step;
      },
      [exchange, read, then](Step step) {
        if (step.found) return then(std::move(*step.found));
        if (exchange.hang_up && *exchange.hang_up) return exchange.respond(refusal(interrupted()));
        with_boards(exchange, read, then, step.goal);
      });
}

rules::BoardQuery query_in(const Exchange& exchange) {
  const json::Value& body = exchange.body;
  return {.standing = named<Standing>(json::string_at(body, "standing")),
          .only_flipped = json::member(body, "flipped") == true,
          .name_part = NamePart(json::string_at(body, "name_part")),
          .in_book_order = json::member(body, "order") == "book",
          .offset = json::integer_at(body, "offset"),
          .limit = exchange.limit()};
}

struct BoardPage {
  json::Object summary;
  Standings items;
};

BoardPage page_of(Store& store, const rules::Board& board, const rules::BoardQuery& query,
                  const Limits& limits) {
  BoardPage page{board.summary()};
  const rules::Board::Selection selection = board.select(query);
  std::int64_t next = query.offset;
  for (const auto& [key, place] : selection.page) {
    if (page.items.is_full()) break;
    const Item item = store.item(key);
    json::Object& view = page.items.add(store, item, store.docket_of(item, limits));
    const bool is_flipped = rules::is_flipped(view);
    view.insert({{"place", place}, {"is_flipped", is_flipped}});
    ++next;
  }
  page.summary["matches"] = selection.matches;
  page.summary["next_offset"] = next < selection.matches ? json::Value(next) : json::Value();
  return page;
}

}  // namespace

void list_gates(Exchange& exchange) {
  with_boards<json::Array>(
      exchange,
      [](Store& /*store*/, const Projection& projection) {
        json::Array gates;
        for (const auto& [name, board] : projection.boards())
          gates.emplace_back(board.totals()).get_object()["task_or_gate"] = name;
        return gates;
      },
      [respond = exchange.respond](json::Array gates) {
        std::sort(gates.begin(), gates.end(), [](const json::Value& a, const json::Value& b) {
          return strverscmp(a.at("task_or_gate").get_string().c_str(),
                            b.at("task_or_gate").get_string().c_str()) < 0;
        });
        json::Object reply;
        reply["gates"] = std::move(gates);
        respond({200, std::move(reply)});
      });
}

void get_board(Exchange& exchange) {
  const std::string gate = json::string_at(exchange.body, "task_or_gate");
  with_boards<std::optional<BoardPage>>(
      exchange,
      [gate, query = query_in(exchange)](Store& store,
                                         const Projection& projection) -> std::optional<BoardPage> {
        const auto board = projection.boards().find(gate);
        if (board == projection.boards().end()) return std::nullopt;
        return page_of(store, board->second, query, projection.limits());
      },
      [respond = exchange.respond, gate](std::optional<BoardPage> page) {
        if (!page)
          return respond(refusal(
              {Code::not_found,
               fmt::format("No item has been asked at the gate '{}'. `bailiff run` asks them.", gate)}));
        page->summary["task_or_gate"] = gate;
        page->summary["items"] = std::move(page->items).with_findings();
        respond({200, std::move(page->summary)});
      });
}

}  // namespace bailiff::api
