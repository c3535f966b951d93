#pragma once

#include "api/operation.hpp"

namespace bailiff::api {

struct Request {
  std::string operation;
  json::Value body;
  Caller caller;
  HangUp hang_up;
};

/// The table of operations, in front of the actors. Every transport calls this and nothing else.
class Api {
 public:
  Api(ControlPlane& plane, Executor& executor) : plane_(plane), executor_(executor) {}

  /// Call it on the executor. `respond` is called once, there too. A reply that reports a change comes only
  /// after that change is synced to disk.
  void call(Request request, std::function<void(Response)> respond) const;

 private:
  ControlPlane& plane_;
  Executor& executor_;
};

}  // namespace bailiff::api
