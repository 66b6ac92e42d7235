#pragma once

#include <ostream>

#include "adapters/adapter.h"
#include "base/crypto.h"

namespace oncepay {

// For `oncepayd processor check`: takes payments through an adapter with no database, and prints a
// line for each step. Every method blocks.
class Rehearsal {
 protected:
  static constexpr const char* kDescription = "oncepayd processor check";

  Rehearsal(const Adapter& adapter, ProcessorCredentials credentials, std::ostream& out)
      : adapter_(adapter), credentials_(std::move(credentials)), out_(out) {}

  const Adapter& adapter() const { return adapter_; }
  static pb::Payment NewPayment(std::string_view method);
  Context NewContext();

  // Sends an operation, which must end so. The payment gets its reference.
  absl::Status Rehearse(std::string_view step, OperationKind kind, pb::Payment& payment,
                        Outcome::State expected, std::string_view failure_code = "",
                        int64_t amount = 1000);
  // Makes a hosted page that would save a card, with a charge and without, and closes each unpaid.
  absl::Status RehearsePages(Outcome::State closed);
  // What the last charge was paid with.
  const SeenMethod& method() const { return method_; }
  template <typename Result>
  static absl::Status Expect(const Result& result, bool is_right, std::string_view otherwise) {
    return !result.ok() || is_right ? result.status() : absl::UnknownError(otherwise);
  }
  void Print(std::string_view step, std::string_view result, std::string_view detail);
  absl::Status Say(std::string_view step, const absl::Status& status, std::string_view id = "");

 private:
  absl::StatusOr<Outcome> Send(Operation operation, const pb::Payment& payment);

  const Adapter& adapter_;
  const ProcessorCredentials credentials_;
  HttpClient http_;
  // Well under the limit of a test account.
  Throttle throttle_{{10, 10}};
  Health health_;
  const std::string customer_name_ = NewId(kCustomerNamePrefix);
  SeenMethod method_;
  std::ostream& out_;
};

}  // namespace oncepay
