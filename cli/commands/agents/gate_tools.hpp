#pragma once

#include "api/mcp/mcp.hpp"
#include "cli/commands.hpp"
#include "platform/crypto.hpp"
#include "platform/processes.hpp"

namespace bailiff::cli {

/// The tools `judge` and `status`. Each is `bailiff run` or `bailiff status` on one of the operator's gates,
/// so an agent and the command line never ask one text twice. Each function throws Failure or
/// gates::BadInput.
class GateTools {
 public:
  /// Reads the gates, so that their mistakes stop it before an agent comes.
  GateTools(Options options, const McpOptions& how);

  [[nodiscard]] const api::mcp::Toolbox& toolbox() const { return toolbox_; }

  /// The command that answers this call.
  [[nodiscard]] ProcessSpec command_for(const api::mcp::ToolCall& call) const;

  /// What an agent needs of that command's output, which is never its own text.
  [[nodiscard]] static api::Response reply_to(const api::mcp::ToolCall& call, const ProcessResult& result);

 private:
  [[nodiscard]] const std::string& file_of(const json::Value& arguments) const;
  [[nodiscard]] std::string path_of_item(const std::string& gate_file, const std::string& name) const;
  void check_nothing_has_changed() const;

  Options options_;
  std::vector<std::string> budget_;
  /// By the stem of the file's name.
  std::map<std::string, std::string> files_;
  /// The gate files and the config, as they were at the start.
  std::map<std::string, Hash> pinned_;
  api::mcp::Toolbox toolbox_;
};

}  // namespace bailiff::cli
