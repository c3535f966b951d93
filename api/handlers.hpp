#pragma once

#include "api/operation.hpp"

// The table in operations.cpp says what each of these does.
namespace bailiff::api {

void submit(Exchange& exchange);
void get_handoff(Exchange& exchange);
void list_handoffs(Exchange& exchange);
void cancel(Exchange& exchange);
void retry(Exchange& exchange);
void consume(Exchange& exchange);
void check(Exchange& exchange);

}  // namespace bailiff::api
