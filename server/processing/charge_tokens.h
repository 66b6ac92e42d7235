#pragma once

// Gives operations the processor's own tokens, in place of saved methods and payers, and keeps
// users to their own customers.

#include "processing/operation_jobs.h"

namespace oncepay {

// Sets the `refusal` of a charge that must not be begun.
absl::Status LoadTokens(Session& session, const std::vector<OperationJob*>& jobs);
// Adds what only the saved method knows to the job's report.
void CompleteReport(OperationJob& job);
// Within the transaction that records their reports.
absl::Status RecordTokens(Session& session, const std::vector<OperationJob*>& jobs);

}  // namespace oncepay
