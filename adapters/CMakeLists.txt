bailiff_layer(adapters
  SOURCES adapter.cpp agent.cpp anthropic.cpp claude.cpp codex.cpp command.cpp endpoint.cpp function.cpp github.cpp
          http_failure.cpp human.cpp model_reply.cpp openai.cpp outlet.cpp output_schema.cpp program.cpp prompt.cpp secrets.cpp
          service.cpp
  PUBLIC bailiff_messages)
