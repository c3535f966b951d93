#include "api/operations/handlers.hpp"
#include "persistence/store_audit.hpp"

namespace bailiff::api {
namespace {

void carry_on(const Exchange& exchange, const std::shared_ptr<StoreAudit>& audit) {
  if (audit->is_over()) return exchange.respond({200, audit->report()});
  auto then =
      exchange.continuing<std::monostate>([exchange, audit](std::monostate) { carry_on(exchange, audit); });
  if (then.is_abandoned()) return;
  exchange.send(Inspect{[audit](Store& store) { audit->step(store); }, std::move(then)});
}

}  // namespace

void check(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  carry_on(exchange, std::make_shared<StoreAudit>());
}

}  // namespace bailiff::api
