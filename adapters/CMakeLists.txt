bailiff_layer(adapters
  SOURCES adapter.cpp command.cpp function.cpp human.cpp program.cpp prompt.cpp secrets.cpp
          agents/agent.cpp agents/claude.cpp agents/codex.cpp
          batches/anthropic_desk.cpp batches/conversation.cpp batches/openai_desk.cpp
          models/anthropic.cpp models/chat.cpp models/endpoint.cpp models/model_adapter.cpp models/model_reply.cpp
          models/openai.cpp models/output_schema.cpp models/responses.cpp
          services/causes.cpp services/complaint.cpp services/github.cpp services/http_failure.cpp
          services/outlet.cpp services/service.cpp
  PUBLIC bailiff_messages
  PRIVATE bailiff_rules)
