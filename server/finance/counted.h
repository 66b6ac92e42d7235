#pragma once

// Which payments count in a report.

#include "absl/strings/str_cat.h"
#include "finance/finance_sql.h"
#include "postgres/session.h"

namespace oncepay {

inline absl::StatusOr<bool> LeavesOutSandbox(Session& session) {
  return session.QueryOne(finance_sql::kLeavesOutSandbox, {},
                          [](const Row& row) { return row.Bool("leaves_out_sandbox"); });
}

// Whether the payment of a row counts. With an account, it needs the parameter `account`.
inline std::string Counts(bool leaves_out_sandbox, const std::string& account) {
  return absl::StrCat(leaves_out_sandbox ? finance_sql::kIsNotSandbox : "true", " AND ",
                      account.empty() ? "true" : finance_sql::kIsAtAccount);
}

}  // namespace oncepay
