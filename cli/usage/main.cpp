#include "cli/output/terminal.hpp"
#include "cli/usage/command_line.hpp"
#include "gates/bad_input.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

Exit execute(int argc, char** argv) {
  try {
    const Exit exit = CommandLine().execute(argc, argv);
    flush_output();
    return exit;
  } catch (const Failure& failure) {
    complain(failure.what());
    return failure.exit();
  } catch (const gates::BadInput& mistakes) {
    for (const std::string& line : text::split(mistakes.what(), '\n')) complain(line);
    return Exit::bad_input;
  } catch (const std::exception& error) {
    complain(error.what());
    return Exit::unfinished;
  }
}

}  // namespace
}  // namespace bailiff::cli

int main(int argc, char** argv) {
  return static_cast<int>(bailiff::cli::execute(argc, argv));
}
