#include "cli/import_report.h"

#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/output.h"
#include "oncepay/currency.h"

namespace oncepay::cli {
namespace {

void Say(const PaymentRow& row, std::string_view message) {
  std::cerr << absl::StrCat("line ", row.line, ": ", ForTerminal(message), "\n");
}

}  // namespace

absl::Status ImportReport::OpenResults() {
  if (options_.results.empty()) return absl::OkStatus();
  if (std::error_code absent; std::filesystem::equivalent(options_.path, options_.results, absent))
    return absl::InvalidArgumentError("--results would overwrite the file to import");
  results_.open(options_.results);
  results_ << ToCsv(
                  {"line", "key", "result", "payment_id", "status", "amount", "currency", "detail"})
           << '\n';
  if (results_.flush()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::ErrnoToStatus(errno, "cannot write " + options_.results).message());
}

void ImportReport::Write(const PaymentRow& row, std::string_view result, const pb::Payment& payment,
                         std::string_view detail) {
  if (!results_.is_open()) return;
  results_ << ToCsv({absl::StrCat(row.line), TextCell(row.key), std::string(result), payment.id(),
                     payment.status() == pb::PAYMENT_STATUS_UNSPECIFIED ? ""
                                                                        : NameOf(payment.status()),
                     payment.amount() == 0 ? "" : AmountCell(payment.amount(), payment.currency()),
                     payment.currency(), TextCell(std::string(detail))})
           << '\n'
           << std::flush;
}

void ImportReport::Ignored(std::string_view heading) {
  std::cerr << "The column \"" << ForTerminal(heading) << "\" is ignored.\n";
}

void ImportReport::Refused(const PaymentRow& row, const absl::Status& cause) {
  ++refused_;
  Say(row, cause.message());
  Write(row, "refused", {}, cause.message());
}

void ImportReport::Skipped(const PaymentRow& row) {
  Say(row, "this is a total of the rows above, and is left out");
  Write(row, "total", {}, "");
}

void ImportReport::Unknown(const PaymentRow& row, const absl::Status& cause) {
  Write(row, "unknown", {}, cause.message());
}

void ImportReport::Accepted(const PaymentRow& row, const pb::Payment& payment, bool is_new) {
  ++(is_new ? created_ : existing_);
  if (is_new) totals_[payment.currency()] += payment.amount();
  if (options_.wait) {
    ++outcomes_[absl::AsciiStrToLower(NameOf(payment.status()))];
    if (payment.status() == pb::PAYMENT_STATUS_FAILED)
      Say(row, absl::StrCat(payment.id(), " failed with ", payment.failure_code()));
  } else if (payment.status() == pb::PAYMENT_STATUS_PROCESSING) {
    ++under_way_;
  }
  const bool is_pending = options_.dry_run || payment.status() == pb::PAYMENT_STATUS_PENDING;
  const std::string why_pending =
      is_pending ? WhyNobodyIsCharged(std::get<Item>(row.content).request()) : "";
  if (!why_pending.empty()) Say(row, why_pending);
  Write(row,
        options_.dry_run ? "readable"
        : is_new         ? "created"
                         : "existing",
        payment, payment.failure_code() + why_pending);
}

void ImportReport::PrintJson() const {
  std::cout << absl::StrCat("{\"", options_.dry_run ? "readable" : "created", "\":", created_,
                            ",\"existing\":", existing_, ",\"refused\":", refused_);
  if (under_way_ > 0) std::cout << ",\"under_way\":" << under_way_;
  for (const auto& [status, count] : outcomes_) std::cout << ",\"" << status << "\":" << count;
  std::cout << "}\n";
}

void ImportReport::PrintText() const {
  const std::string totals = absl::StrJoin(totals_, ", ", [](std::string* out, const auto& total) {
    *out += total.second > INT64_MAX ? "too many " + total.first
                                     : FormatMoney(static_cast<int64_t>(total.second), total.first);
  });
  std::cout << created_ << (options_.dry_run ? " readable" : " created")
            << (totals.empty() ? "" : " (" + ForTerminal(totals) + ")") << ", "
            << (options_.dry_run ? "" : absl::StrCat(existing_, " already there, ")) << refused_
            << " refused\n";
  if (under_way_ > 0) {
    std::cout
        << "Charges under way: " << under_way_
        << ". They may yet be declined; run this again with --wait to count their outcomes.\n";
  }
  if (outcomes_.empty()) return;
  std::cout << absl::StrJoin(outcomes_, ", ", [](std::string* out, const auto& outcome) {
    absl::StrAppend(out, outcome.second, " ", outcome.first);
  }) << '\n';
}

absl::Status ImportReport::Finish() {
  options_.json ? PrintJson() : PrintText();
  if (results_.is_open() && !results_)
    return absl::DataLossError("--results could not be written in full; a rerun is safe");
  if (outcomes_.contains("processing"))
    return absl::DeadlineExceededError(
        "Gave up waiting for some charges. Run this again to go on.");
  if (refused_ > 0)
    return absl::AbortedError(
        "Some rows were refused. A rerun is safe while each row keeps its key.");
  return outcomes_.contains("failed") ? absl::AbortedError("Some charges failed.")
                                      : absl::OkStatus();
}

}  // namespace oncepay::cli
