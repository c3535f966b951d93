#include "adapters/command.hpp"
#include "platform/ensure.hpp"

namespace bailiff {

std::unique_ptr<Adapter> make_adapter(const Route& route, Processes& processes, const Variables& variables) {
  switch (route.kind) {
    case RouteKind::command: return std::make_unique<CommandAdapter>(route, processes, variables);
  }
  broken_invariant("every kind of route has an adapter");
}

}  // namespace bailiff
