#pragma once

#include "adapters/models/endpoint.hpp"

namespace bailiff {

// The adapters themselves are private to their files.

/// Chat completions, as OpenAI and most local servers and gateways speak them.
[[nodiscard]] std::unique_ptr<Adapter> make_chat_adapter(Endpoint endpoint);

/// OpenAI's Responses.
[[nodiscard]] std::unique_ptr<Adapter> make_responses_adapter(Endpoint endpoint);

/// Anthropic's Messages.
[[nodiscard]] std::unique_ptr<Adapter> make_anthropic_adapter(Endpoint endpoint);

// Each call of these two is one run of the agent's program, with no tools, in an empty folder and a fresh
// home.
[[nodiscard]] std::unique_ptr<Adapter> make_claude_adapter(const Route& route, Processes& processes,
                                                           const Variables& variables);
[[nodiscard]] std::unique_ptr<Adapter> make_codex_adapter(const Route& route, Processes& processes,
                                                          const Variables& variables);

/// A signed POST of the packet, which is answered at once or with 202.
[[nodiscard]] std::unique_ptr<Adapter> make_service_adapter(Endpoint endpoint);

/// A `repository_dispatch` that names the attempt. A workflow fetches the packet, and answers.
[[nodiscard]] std::unique_ptr<Adapter> make_github_adapter(Endpoint endpoint);

/// Calls the route's function, each time on a thread of its own.
[[nodiscard]] std::unique_ptr<Adapter> make_function_adapter(const Route& route);

/// It sends nothing: an attempt that it has taken is in the web page's inbox.
[[nodiscard]] std::unique_ptr<Adapter> make_human_adapter();

}  // namespace bailiff
