// Explores every ordering of what can happen to one payment with up to three attempts. See
// docs/guarantees.md.

#include <iostream>
#include <span>

#include "orderings/ledger.h"
#include "orderings/search.h"

int main(int argc, char** argv) try {
  const std::span arguments(argv, argc);
  const std::string_view flag = argc > 1 ? arguments[1] : "";
  const bool captures_before_commit = flag == "--capture-before-commit";
  size_t states = 0;
  for (const char* processors : {"R", "W", "WR", "WW", "RRR", "RWR"}) {
    for (const bool is_manual : {false, true})
      states += oncepay::test::Explore(
          {.processors = processors, .is_manual = is_manual, .is_page = true});
  }
  std::cout << "Hosted pages: " << states << " states\n" << std::flush;
  for (const std::string processors :
       {"W", "RR", "RW", "WR", "WW", "RRR", "RRW", "RWR", "RWW", "WRR", "WRW", "WWR", "WWW"}) {
    size_t own = 0;
    for (const bool is_manual : {false, true}) {
      for (const bool hides_our_ids : {false, true}) {
        if (hides_our_ids && (processors.size() == 3 || processors == "RR")) continue;
        own += oncepay::test::Explore({processors, is_manual, hides_our_ids, captures_before_commit,
                                       processors.size() == 3 && flag != "--long"});
      }
    }
    std::cout << processors << ": " << own << " states\n" << std::flush;
    states += own;
  }
  std::cout << "No violation in " << states << " states.\n";
  return 0;
} catch (const std::exception& violation) {
  std::cout << "VIOLATED: " << violation.what() << '\n';
  return 1;
}
