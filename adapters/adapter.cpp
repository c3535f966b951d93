#include "adapters/adapter.hpp"

#include "adapters/adapters.hpp"
#include "adapters/command.hpp"
#include "adapters/secrets.hpp"
#include "platform/ensure.hpp"

namespace bailiff {

std::unique_ptr<Adapter> make_adapter(const Route& route, Processes& processes, Http& http,
                                      const Variables& variables) {
  switch (route.kind) {
    case RouteKind::command: return std::make_unique<CommandAdapter>(route, processes, variables);
    case RouteKind::openai:
      return (route.api == OpenAiApi::chat ? make_chat_adapter
                                           : make_responses_adapter)({route, http, variables});
    case RouteKind::anthropic: return make_anthropic_adapter({route, http, variables});
    case RouteKind::claude: return make_claude_adapter(route, processes, variables);
    case RouteKind::codex: return make_codex_adapter(route, processes, variables);
    case RouteKind::service: return make_service_adapter({route, http, variables});
    case RouteKind::github: return make_github_adapter({route, http, variables});
    case RouteKind::human: return make_human_adapter();
    case RouteKind::function: return make_function_adapter(route);
  }
  broken_invariant("every kind of route has an adapter");
}

std::optional<std::string> obstacle_to(const Route& route, const Variables& variables, bool listens) {
  for (const Header& header : route.headers) {
    if (auto obstacle = why_no_header(header, variables)) return obstacle;
  }
  if (route.kind == RouteKind::service) return why_cannot_sign(route.secret_env, variables);
  if (auto obstacle = why_no_key(route.secret_env, variables)) return obstacle;
  if (route.kind == RouteKind::github && !listens)
    return "A workflow answers over HTTP, so this judge works only under `bailiff serve`.";
  return std::nullopt;
}

}  // namespace bailiff
