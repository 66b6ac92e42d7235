#pragma once

// One payment as the database holds it, changed only by the server's own pure functions.

#include <deque>
#include <stdexcept>

#include "domain/observe.h"

namespace oncepay::test {

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};
inline void Require(bool holds, const char* rule) {
  if (!holds) throw Violation(rule);
}

struct Ledger {
  std::optional<Operation> OperationOf(int attempt) const {
    return OperationIn(records.operations, AttemptId(records.payment, attempt));
  }
  pb::PaymentStatus status() const { return records.payment.status(); }

  PaymentRecords records;
  // How many operations each attempt has had, which names the next.
  std::array<int, 3> operations_made{};
};

// Numbers each ledger that comes up, and remembers what each step makes of it.
class Ledgers {
 public:
  // A step is one of these, or else a word's number.
  enum Step : int8_t { kSilence = -1, kTimeOut = -2, kCancel = -3, kCapture = -4, kLease = -8 };
  struct Result {
    int ledger;
    // The word must come again later.
    bool is_early = false;
  };

  // The first ledger is number 0. A readable account prepares its charges, as Stripe does.
  Ledgers(std::vector<bool> are_readable, bool is_manual, bool is_page);

  const Ledger& operator[](int number) const { return all_[number]; }
  int AddWord(const Observation& word);
  // kLease plus an attempt's index leases its operation. A word that `is_late` comes after the
  // time-out.
  Result Take(int ledger, int step, bool is_late = false);

  // The first ledger of a decided payment that was like this one in its status and in that attempt.
  int LikeFor(int ledger, int attempt);

 private:
  Result Work(Ledger ledger, int step, bool is_late);
  int NumberOf(const Ledger& ledger);

  std::optional<Routing> patient_;
  std::optional<Routing> impatient_;
  std::deque<Ledger> all_;
  absl::flat_hash_map<std::string, int> numbers_;
  absl::flat_hash_map<std::string, int> likes_;
  std::vector<Observation> words_;
  absl::flat_hash_map<std::tuple<int, int, bool>, Result> results_;
};

}  // namespace oncepay::test
