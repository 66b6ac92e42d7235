#pragma once

#include <cstddef>
#include <string>

namespace oncepay::test {

struct Scenario {
  // A letter for each way to pay: R for a processor that is readable, and W for one that is not.
  std::string processors;
  bool is_manual = false;
  bool hides_our_ids = false;
  // A planted bug: a replica captures an approval, and would only then commit its choice.
  bool captures_before_commit = false;
  // What follows the end of an attempt is put off until the payment is decided.
  bool defers_ended = false;
  // It is paid on a hosted page, and there is a letter for each attempt. A first account that is
  // readable has the last of them too.
  bool is_page = false;
};

// Visits every state that one payment can reach, and returns how many there are. Throws a
// Violation.
size_t Explore(const Scenario& scenario);

}  // namespace oncepay::test
