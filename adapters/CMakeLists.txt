bailiff_layer(adapters
  SOURCES adapter.cpp command.cpp function.cpp human.cpp program.cpp prompt.cpp secrets.cpp
          agents/agent.cpp agents/claude.cpp agents/codex.cpp
          models/anthropic.cpp models/endpoint.cpp models/model_reply.cpp models/openai.cpp models/output_schema.cpp
          services/github.cpp services/http_failure.cpp services/outlet.cpp services/service.cpp
  PUBLIC bailiff_messages
  PRIVATE bailiff_rules)
